package stack_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"planlane/action"
	"planlane/catalog/config"
	"planlane/cmd/planlane/internal/install"
	"planlane/cmd/planlane/internal/stack"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

type files = map[string]string

func detect(content files) stack.Stack {
	disk := fstest.MapFS{}
	tree := &plan.Tree{Kinds: map[string]plan.Kind{}}
	for name, text := range content {
		disk[name] = &fstest.MapFile{Data: []byte(text)}
		tree.Kinds[name] = plan.File
	}
	return stack.Detect(disk, tree)
}

const nodeWithTests = `{"scripts": {"test": "vitest run"}}`

var stacks = map[string]struct {
	files                          files
	setup, verify, network, inStep string
}{
	"nothing":  {files{"README.md": ""}, "", "", "", "name: planlane-work"},
	"go":       {files{"go.mod": "module x\n\ngo 1.24.2\n"}, "go mod download", "go test ./...", "go", `go-version: "1.24"`},
	"vendored": {files{"go.mod": "module x\ngo 1.15\n", "vendor/modules.txt": "", "vendor/a/go.mod": ""}, "", "go test ./...", "go", `go-version: "stable"`},
	"go modules": {
		files{"go.mod": "go 1.22\n", "my api/go.mod": "go 1.23\ntoolchain go1.25.1\n", "my api/a.go": "", "tools/go.mod": "", "tools/tools.go": ""},
		"go mod download; cd 'my api' && go mod download", "go test ./...; cd 'my api' && go test ./...", "go", `go-version: "1.25"`,
	},
	"go workspace": {
		files{"go.work": "go 1.22\nuse (\n\t./a // first\n)\n", "a/go.mod": "go 1.24\n", "a/a.go": "", "b/go.mod": "", "b/b.go": ""},
		"go mod download; cd b && GOWORK=off go mod download", "go test $(go list -m -f '{{.Path}}/...'); cd b && GOWORK=off go test ./...", "go", `go-version: "1.24"`,
	},
	"npm":      {files{"package.json": nodeWithTests, "package-lock.json": "", ".nvmrc": "v22.1\n", "lib/package.json": `{"type": "module"}`}, "npm ci", "npm test", "npm", `node-version: "22.1"`},
	"no tests": {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "npm install --no-package-lock", "", "npm", `"lts/*"`},
	"pnpm":     {files{"package.json": `{"packageManager": "pnpm@9.1.0+sha512.ab"}`, "pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "", "npm", `--global pnpm@9.1.0"`},
	"old pnpm": {files{"package.json": "{}", "pnpm-lock.yaml": "lockfileVersion: '6.0'\n"}, "pnpm install --frozen-lockfile", "", "npm", `--global pnpm@8"`},
	"yarn":     {files{"package.json": nodeWithTests, "yarn.lock": ""}, "yarn install --frozen-lockfile", "yarn test", "npm", `--global yarn@1"`},
	"yarn 4":   {files{"package.json": `{"packageManager": "yarn@4.5.0"}`, "yarn.lock": ""}, "yarn install --immutable", "", "npm", "cli-dist@4.5.0"},
	"bun":      {files{"package.json": nodeWithTests, "bun.lock": ""}, "bun install --frozen-lockfile", "bun run test", "npm", "bun@latest"},
	"npm workspace": {
		files{"package.json": `{"workspaces": ["packages/*"], "engines": {"node": "20.x"}}`, "package-lock.json": "", "packages/a/package.json": nodeWithTests},
		"npm ci", "npm run --workspaces --if-present test", "npm", `node-version: "20.x"`,
	},
	"pnpm workspace that must be built": {
		files{
			"js/package.json": "{}", "js/pnpm-lock.yaml": "", "js/pnpm-workspace.yaml": "packages:\n  - 'libs/**'\n", ".tool-versions": "python 3.12.1\nnodejs 22.3.0\n",
			"js/libs/core/package.json": `{"name": "core", "scripts": {"build": "tsc"}}`,
			"js/libs/ui/package.json":   `{"dependencies": {"core": "workspace:*"}, "scripts": {"test": "vitest"}}`,
		},
		"cd js && pnpm install --frozen-lockfile", "cd js && pnpm --recursive run build && pnpm --recursive run test", "npm", `node-version: "22.3.0"`,
	},
	"pip": {
		files{"requirements.txt": "flask\n", "requirements-dev.txt": "pytest\n", "pyproject.toml": "[tool.ruff]\n", ".python-version": "3.12.4\n", "test_app.py": ""},
		"python -m pip install --user -r requirements.txt -r requirements-dev.txt pytest", "python -m pytest", "pypi", `python-version: "3.12"`,
	},
	"package": {files{"pyproject.toml": "[project]\n", "tests/test_a.py": ""}, "python -m pip install --user -e .", "python -m unittest discover -s tests", "pypi", `"3.x"`},
	"two of pip": {
		files{"a/requirements.txt": "", "a/manage.py": "", "a/shop/tests.py": "", "b/requirements.txt": ""},
		"cd a && python -m venv .venv && .venv/bin/pip install -r requirements.txt; cd b && python -m venv .venv && .venv/bin/pip install -r requirements.txt",
		"cd a && .venv/bin/python -m manage test", "pypi", `"3.x"`,
	},
	"uv": {
		files{"pyproject.toml": "[project]\nrequires-python = '>=3.11,<3.13'\n[project.optional-dependencies]\ntest = ['pytest>=8']\n", "uv.lock": "", "tests/test_a.py": ""},
		"uv sync --locked --extra test", "uv run python -m pytest", "pypi", `python-version: "3.11"`,
	},
	"uv workspace": {
		files{"pyproject.toml": "[tool.uv.workspace]\nmembers = ['api']\n", "uv.lock": "", "api/pyproject.toml": `dev = ["pytest"]`, "api/tests/test_a.py": ""},
		"uv sync --locked --all-packages", "cd api && uv run python -m pytest", "pypi", "pip install uv",
	},
	"poetry": {
		files{"pyproject.toml": "[tool.poetry.group.ci.dependencies]\npytest-cov = '*'\n[tool.poetry.group.qa.dependencies]\npytest = '^8'\n", "poetry.lock": "", "a_test.py": ""},
		"poetry install --with qa", "poetry run python -m pytest", "pypi", "pip install poetry",
	},
	"rust": {
		files{"Cargo.toml": "[workspace]\n", "a/Cargo.toml": "", "Cargo.lock": "", "rust-toolchain.toml": "[toolchain]\nprofile = \"minimal\"\nchannel = \"1.85.0\" # pinned\n"},
		"cargo fetch --locked", "cargo test --workspace", "crates", "rustup default 1.85.0",
	},
	"maven": {
		files{"pom.xml": "<java.version>17</java.version><module>a</module>", "a/pom.xml": "", "mvnw": "", "build.gradle": ""},
		"", "./mvnw --batch-mode package", "maven", `java-version: "17"`,
	},
	"gradle": {
		files{"api/settings.gradle.kts": "", "api/gradlew": "", "api/core/build.gradle.kts": "", ".java-version": "temurin-25.0.1\n"},
		"", "cd api && ./gradlew --no-daemon test", "gradle", `java-version: "25"`,
	},
	"submodules": {files{".gitmodules": "[submodule \"a\"]\n"}, "git submodule update --init --recursive", "", "github", "name: planlane-work"},
	"two, with versions that are not": {
		files{"Cargo.toml": "", "rust-toolchain": "stable; echo\n", "package.json": `{"packageManager": "pnpm@$(echo)"`, "pnpm-lock.yaml": "", ".nvmrc": "${{ secrets.KEY }}"},
		"pnpm install --frozen-lockfile; cargo fetch", "cargo test", "npm; crates", `rustup default stable"`,
	},
}

func TestEachStackGetsItsCommandsAndToolchain(t *testing.T) {
	written := t.TempDir()
	for name, c := range stacks {
		t.Run(name, func(t *testing.T) {
			found := detect(c.files)

			text, err := install.NewConfig(install.Models{}, found)
			require.NoError(t, err)
			cfg, err := config.Load(text, nil)
			require.NoError(t, err)
			workflows, err := action.Workflows(action.WorkflowOptions{Uses: "acme/planlane@v1", Setup: found.Steps()})
			require.NoError(t, err)

			assert.Equal(t, []string{c.setup, c.verify, c.network}, []string{strings.Join(cfg.Setup, "; "), strings.Join(cfg.Verify, "; "), strings.Join(cfg.Network, "; ")})
			assert.Contains(t, string(workflows[action.WorkWorkflowPath]), c.inStep)
			require.NoError(t, os.WriteFile(filepath.Join(written, name+".yml"), workflows[action.WorkWorkflowPath], 0o600))

			fromWindows := files{}
			for name, text := range c.files {
				fromWindows[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
			}
			assert.Equal(t, found, detect(fromWindows))
		})
	}
	t.Run("actionlint", func(t *testing.T) {
		if _, err := exec.LookPath("actionlint"); err != nil && os.Getenv("CI") == "" {
			t.Skip("needs actionlint")
		}
		names, err := filepath.Glob(filepath.Join(written, "*.yml"))
		require.NoError(t, err)
		output, err := exec.Command("actionlint", append([]string{"-ignore", `unexpected key "(cache-mode|queue)"`}, names...)...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	})
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	found := detect(files{
		"contest/package.json": nodeWithTests, "contest/__fixtures__/a/package.json": nodeWithTests, "examples/a/go.mod": "", "examples/b/Gemfile": "",
		"third_party/z/Cargo.toml": "", "shop/Shop.sln": "", "shop/api/Api.csproj": "", "Api.Tests/pom.xml": "",
	})

	require.Len(t, found.Projects, 1)
	assert.Equal(t, "npm in contest", found.Projects[0].Name())
	assert.Equal(t, []string{"Api.Tests", "contest/__fixtures__", "examples", "third_party"}, found.PassedOver)
	assert.Equal(t, []string{"shop/Shop.sln"}, found.Unknown)
}

func TestAnyFolderNameGivesCommandsThatTheConfigKeeps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		folder := rapid.StringMatching(`[a\-][a $;'"#:*\\é\n{}]{0,8}`).Draw(t, "folder")
		found := detect(files{folder + "/Cargo.toml": "", "b/Cargo.toml": ""})

		text, err := install.NewConfig(install.Models{}, found)
		require.NoError(t, err)
		cfg, err := config.Load(text, nil)
		require.NoError(t, err)

		assert.Equal(t, found.Verify(), cfg.Verify)
		for _, command := range cfg.Verify {
			assert.NoError(t, rules.CheckCommand(command))
		}
	})
}
