package install_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"planlane/action"
	"planlane/catalog/config"
	"planlane/cmd/planlane/internal/install"
)

type files = map[string]string

func folder(t *testing.T, content files) install.Folder {
	root := install.Folder(t.TempDir())
	for name, text := range content {
		require.NoError(t, root.Write(name, []byte(text)))
	}
	return root
}

const nodeWithTests = `{"scripts": {"test": "vitest run"}}`

var stacks = map[string]struct {
	files                          files
	setup, verify, network, inStep string
}{
	"nothing":  {files{"README.md": ""}, "", "", "", "name: planlane-work"},
	"go":       {files{"go.mod": "\ufeffmodule x\r\n\r\ngo 1.24.2\r\n"}, "go mod download", "go test ./...", "go", `go-version: "1.24"`},
	"vendored": {files{"go.mod": "module x\n", "vendor/modules.txt": ""}, "", "go test ./...", "go", `go-version: "stable"`},
	"npm":      {files{"package.json": nodeWithTests, "package-lock.json": "", ".nvmrc": "v22.1\n"}, "npm ci", "npm test", "npm", `node-version: "22.1"`},
	"no tests": {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "npm install --no-package-lock", "", "npm", `"lts/*"`},
	"pnpm":     {files{"package.json": `{"packageManager": "pnpm@9.1.0+sha512.ab"}`, "pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "", "npm", `--global pnpm@9.1.0"`},
	"yarn":     {files{"package.json": nodeWithTests, "yarn.lock": ""}, "yarn install --frozen-lockfile", "yarn test", "npm", `--global yarn@1"`},
	"yarn 4":   {files{"package.json": `{"packageManager": "yarn@4.5.0"}`, "yarn.lock": ""}, `YARN_HTTPS_PROXY="$HTTPS_PROXY" yarn install --immutable`, "", "npm", "cli-dist@4.5.0"},
	"bun":      {files{"package.json": nodeWithTests, "bun.lock": ""}, "bun install --frozen-lockfile", "bun run test", "npm", "bun@latest"},
	"pip": {
		files{"requirements.txt": "flask\n", "requirements-dev.txt": "pytest\n", "pyproject.toml": "[tool.ruff]\n", ".python-version": "3.12.4\n"},
		"python -m pip install --user -r requirements.txt -r requirements-dev.txt pytest", "python -m pytest", "pypi", `python-version: "3.12"`,
	},
	"package": {files{"pyproject.toml": "[project]\n", "tests/test_a.py": ""}, "python -m pip install --user -e .", "python -m unittest discover -s tests", "pypi", `"3.x"`},
	"uv":      {files{"pyproject.toml": `dev = ["pytest"]`, "uv.lock": ""}, "uv sync --locked", "uv run python -m pytest", "pypi", "pip install uv"},
	"poetry":  {files{"pyproject.toml": "", "poetry.lock": ""}, "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install", "", "pypi", "pip install poetry"},
	"rust": {
		files{"Cargo.toml": "", "Cargo.lock": "", "rust-toolchain.toml": "[toolchain]\nprofile = \"minimal\"\nchannel = \"1.85.0\" # pinned\n"},
		"cargo fetch --locked", "cargo test", "crates", "rustup default 1.85.0",
	},
	"two, with versions that are not": {
		files{"Cargo.toml": "", "rust-toolchain": "stable; echo\n", "package.json": `{"packageManager": "pnpm@$(echo)"`, "pnpm-lock.yaml": "", ".nvmrc": "${{ secrets.KEY }}"},
		"pnpm install --frozen-lockfile; cargo fetch", "cargo test", "npm; crates", `rustup default stable"`,
	},
}

func TestEachStackGetsItsCommandsAndToolchain(t *testing.T) {
	written := t.TempDir()
	for name, c := range stacks {
		t.Run(name, func(t *testing.T) {
			stack := install.Detect(folder(t, c.files))

			text, err := install.NewConfig(install.Models{}, stack)
			require.NoError(t, err)
			cfg, err := config.Load(text, nil)
			require.NoError(t, err)
			workflows, err := action.Workflows(action.WorkflowOptions{Uses: "acme/planlane@v1", Setup: stack.Steps})
			require.NoError(t, err)

			assert.Equal(t, []string{c.setup, c.verify, c.network}, []string{strings.Join(cfg.Setup, "; "), strings.Join(cfg.Verify, "; "), strings.Join(cfg.Network, "; ")})
			assert.Contains(t, string(workflows[action.WorkWorkflowPath]), c.inStep)
			require.NoError(t, os.WriteFile(filepath.Join(written, name+".yml"), workflows[action.WorkWorkflowPath], 0o600))
		})
	}
	t.Run("actionlint", func(t *testing.T) {
		if _, err := exec.LookPath("actionlint"); err != nil && os.Getenv("CI") == "" {
			t.Skip("needs actionlint")
		}
		names, err := filepath.Glob(filepath.Join(written, "*.yml"))
		require.NoError(t, err)
		output, err := exec.Command("actionlint", append([]string{"-ignore", `unexpected key "cache-mode"`}, names...)...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	})
}

func TestOtherModelsLeaveTheRestOfAConfigAlone(t *testing.T) {
	const classes = "classes:\n  executors: [sol]\n"
	for before, after := range (files{
		"":                                 "\n" + classes,
		"# Ours.\nfrozen_paths: [LICENSE]": "# Ours.\nfrozen_paths: [LICENSE]\n" + classes,
		"classes: {executors: opus48}\n\n# Two people.\napprove: {count: 2}\n":              classes + "\n# Two people.\napprove: {count: 2}\n",
		"merge: approved\r\nclasses:\r\n  executors:\r\n\r\n  - opus48\r\n  reviewers: all": "merge: approved\r\nclasses:\r\n  executors: [sol]\r\n  reviewers: all\r\n",
	}) {
		edited, err := install.WithModels([]byte(before), install.Models{Executors: []string{"sol"}})

		require.NoError(t, err)
		assert.Equal(t, after, string(edited))
	}
	for _, layout := range []string{"{merge: approved}", "\"classes\": {executors: opus48}\n", "  merge: approved\n"} {
		_, err := install.WithModels([]byte(layout), install.Models{Executors: []string{"sol"}})

		require.ErrorContains(t, err, "stay as they are", layout)
	}
}

func TestTheWorkflowsShowTheChoicesThatMadeThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(name string, values ...string) string { return rapid.SampledFrom(values).Draw(t, name) }
		chosen := action.WorkflowOptions{
			Uses: pick("uses", "acme/planlane@v1", "acme/tools/planlane@0123abc"), AppSlug: pick("app", "", "lanes", "123"),
			Binary: pick("binary", "", `/opt/my "tools"/planlane`), Environment: pick("environment", "", "model: keys"), RunsOn: pick("runner", "ubuntu-latest", "big"),
			Secrets: strings.Fields(pick("secrets", "A_KEY", "A_KEY B_KEY")),
		}
		chosen.LandingApp = chosen.AppSlug == "" && rapid.Bool().Draw(t, "landing")
		workflows, err := action.Workflows(chosen)
		require.NoError(t, err)

		assert.Equal(t, chosen, install.Files(workflows).Options())
		assert.Equal(t, chosen.AppSlug == "", install.Files(workflows).RunsLoop())
		assert.Subset(t, install.Paths, slices.Collect(maps.Keys(workflows)))
	})
}
