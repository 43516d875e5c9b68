package install

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"planlane/action"
)

// Stack is what a project's lanes need.
type Stack struct {
	Names                  []string
	Setup, Verify, Network []string
	// Steps install the toolchains. They run outside the jail, so they name
	// versions outright and read no file of the pull request.
	Steps []action.SetupStep
}

// Detect looks at the manifests in the repository's root.
func Detect(root Folder) Stack {
	var s Stack
	for _, detect := range []func(*Stack, Folder){detectGo, detectNode, detectPython, detectRust} {
		detect(&s, root)
	}
	return s
}

func (s *Stack) add(name, network string, step action.SetupStep) {
	s.Names = append(s.Names, name)
	s.Network = append(s.Network, network)
	s.Steps = append(s.Steps, step)
}

func (s *Stack) installTool(command string) {
	s.Steps = append(s.Steps, action.SetupStep{Run: command})
}

// find returns the first group of the first match, or "".
func find(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func detectGo(s *Stack, root Folder) {
	if !root.has("go.mod") {
		return
	}
	version := cmp.Or(find(`(?m)^go\s+(\d+\.\d+)`, root.text("go.mod")), "stable")
	s.add("Go", "go", action.SetupStep{Uses: "actions/setup-go@v6", With: map[string]string{"go-version": version, "cache": "false", "check-latest": "true"}})
	if !root.has("vendor/modules.txt") {
		s.Setup = append(s.Setup, "go mod download")
	}
	s.Verify = append(s.Verify, "go test ./...")
}

func detectNode(s *Stack, root Folder) {
	if !root.has("package.json") {
		return
	}
	var manifest struct {
		PackageManager string
		Scripts        struct{ Test string }
	}
	// A manifest that does not parse still shows the stack.
	_ = json.Unmarshal([]byte(root.text("package.json")), &manifest)
	version := cmp.Or(find(`(?m)^v?(\d[\d.]*|lts/[\w*]+)\s*$`, root.text(".nvmrc")+"\n"+root.text(".node-version")), "lts/*")
	s.add("Node", "npm", action.SetupStep{Uses: "actions/setup-node@v6", With: map[string]string{"node-version": version, "package-manager-cache": "false"}})

	pinned := func(tool string) string { return find(`^`+tool+`@(\d[\w.-]*)`, manifest.PackageManager) }
	modernYarn := root.has(".yarnrc.yml") || pinned("yarn") != "" && !strings.HasPrefix(pinned("yarn"), "1.")
	install := "npm install --no-package-lock"
	test := "npm test"
	switch {
	case root.has("pnpm-lock.yaml"):
		s.installTool("npm install --global pnpm@" + cmp.Or(pinned("pnpm"), "latest"))
		install = "pnpm install --frozen-lockfile"
		test = "pnpm test"
	case root.has("yarn.lock") && modernYarn:
		s.installTool("npm install --global @yarnpkg/cli-dist@" + cmp.Or(pinned("yarn"), "latest"))
		// From version 2 on, Yarn finds a proxy only in its own settings.
		install = `YARN_HTTPS_PROXY="$HTTPS_PROXY" yarn install --immutable`
		test = "yarn test"
	case root.has("yarn.lock"):
		s.installTool("npm install --global yarn@" + cmp.Or(pinned("yarn"), "1"))
		install = "yarn install --frozen-lockfile"
		test = "yarn test"
	case root.has("bun.lock") || root.has("bun.lockb"):
		s.installTool("npm install --global bun@" + cmp.Or(pinned("bun"), "latest"))
		install = "bun install --frozen-lockfile"
		test = "bun run test"
	case root.has("package-lock.json") || root.has("npm-shrinkwrap.json"):
		install = "npm ci"
	}
	s.Setup = append(s.Setup, install)
	if script := manifest.Scripts.Test; script != "" && !strings.Contains(script, "no test specified") {
		s.Verify = append(s.Verify, test)
	}
}

func detectPython(s *Stack, root Folder) {
	requirements := slices.DeleteFunc([]string{"requirements.txt", "requirements-dev.txt", "requirements-test.txt"}, func(name string) bool { return !root.has(name) })
	if len(requirements) == 0 && !root.has("pyproject.toml") && !root.has("setup.py") {
		return
	}
	version := cmp.Or(find(`(?m)^(3\.\d+)`, root.text(".python-version")), "3.x")
	s.add("Python", "pypi", action.SetupStep{Uses: "actions/setup-python@v6", With: map[string]string{"python-version": version}})

	namesPytest := func(name string) bool { return strings.Contains(root.text(name), "pytest") }
	pytest := slices.ContainsFunc([]string{"pytest.ini", "conftest.py", "tests/conftest.py"}, root.has) ||
		slices.ContainsFunc(append(requirements, "pyproject.toml", "setup.cfg", "tox.ini"), namesPytest)
	var runner string
	switch {
	case root.has("uv.lock"):
		s.installTool("python -m pip install uv")
		s.Setup = append(s.Setup, "uv sync --locked")
		runner = "uv run "
	case root.has("poetry.lock"):
		s.installTool("python -m pip install poetry")
		// A harness has a home of its own, and finds the environment only in the checkout.
		s.Setup = append(s.Setup, "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install")
		runner = "poetry run "
	default:
		s.Setup = append(s.Setup, pipInstall(root, requirements, pytest)...)
	}
	if pytest {
		s.Verify = append(s.Verify, runner+"python -m pytest")
	} else if root.has("tests") {
		s.Verify = append(s.Verify, runner+"python -m unittest discover -s tests")
	}
}

func pipInstall(root Folder, requirements []string, pytest bool) []string {
	var what string
	for _, name := range requirements {
		what += " -r " + name
	}
	// Many a pyproject.toml only configures tools, and cannot be installed.
	if root.has("setup.py") || find(`(?m)^(\[(?:project|build-system)\])`, root.text("pyproject.toml")) != "" {
		what += " -e ."
	}
	if pytest {
		what += " pytest"
	}
	if what == "" {
		return nil
	}
	return []string{"python -m pip install --user" + what}
}

func detectRust(s *Stack, root Folder) {
	if !root.has("Cargo.toml") {
		return
	}
	channel := cmp.Or(find(`(?m)^\s*(?:channel\s*=\s*["'])?(\w[\w.-]*)(?:["'].*|\s*)$`, root.text("rust-toolchain.toml")+"\n"+root.text("rust-toolchain")), "stable")
	s.add("Rust", "crates", action.SetupStep{Run: "rustup toolchain install " + channel + " --no-self-update && rustup default " + channel})
	locked := ""
	if root.has("Cargo.lock") {
		locked = " --locked"
	}
	s.Setup = append(s.Setup, "cargo fetch"+locked)
	s.Verify = append(s.Verify, "cargo test")
}
