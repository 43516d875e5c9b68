package stack

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	pythonVersion = regexp.MustCompile(`(?m)^(?:python\s+)?(3\.\d+)`)
	// lowestOfBounded matches a `requires-python` that the current release may not meet.
	lowestOfBounded = regexp.MustCompile(`^(?:>=\s*(3\.\d+)[\d.]*\s*,\s*<=?\s*3\.|==\s*(3\.\d+))`)
	pythonTest      = regexp.MustCompile(`(^|/)(test[^/]*|[^/]*_test)\.py$`)
	namesPytest     = regexp.MustCompile(`\bpytest\b`)
	// pytestItself matches none of its plugins, such as pytest-cov.
	pytestItself = regexp.MustCompile(`\bpytest[^\w-]`)
)

var requirementFiles = []string{"requirements.txt", "requirements-dev.txt", "requirements-test.txt", "dev-requirements.txt", "test-requirements.txt"}

// pyproject holds lists of dependencies as any, since their entries take many forms and are only searched for a name.
type pyproject struct {
	BuildSystem *struct{} `toml:"build-system"`
	Project     *struct {
		RequiresPython string         `toml:"requires-python"`
		Extras         map[string]any `toml:"optional-dependencies"`
	}
	Groups map[string]any `toml:"dependency-groups"`
	Tool   struct {
		UV     struct{ Workspace *struct{} }
		Poetry *struct{ Group map[string]any }
	}
}

func (r *repository) pyproject(folder string) pyproject {
	var p pyproject
	r.readTOML(folder, "pyproject.toml", &p)
	return p
}

// withPytest names the first of these lists of dependencies that has pytest, or else a plugin that brings it, or is "".
func withPytest(lists map[string]any) string {
	for _, pattern := range []*regexp.Regexp{pytestItself, namesPytest} {
		for _, name := range slices.Sorted(maps.Keys(lists)) {
			if pattern.MatchString(fmt.Sprint(lists[name])) {
				return name
			}
		}
	}
	return ""
}

func (p pyproject) testExtra() string {
	if p.Project == nil {
		return ""
	}
	return withPytest(p.Project.Extras)
}

func (p pyproject) version() string {
	if p.Project == nil {
		return ""
	}
	if match := lowestOfBounded.FindStringSubmatch(p.Project.RequiresPython); match != nil {
		return match[1] + match[2]
	}
	return ""
}

// option is empty if the value is.
func option(flag, value string) string {
	if value == "" {
		return ""
	}
	return " " + flag + " " + quote(value)
}

func detectPython(r *repository, folders []string) []Project {
	var projects []Project
	isWorkspace := func(folder string) bool { return r.pyproject(folder).Tool.UV.Workspace != nil }
	groups := r.groups(folders, isWorkspace, "uv.lock", "poetry.lock")
	owners := folderSet{}
	for _, folder := range folders {
		owners[folder] = true
	}
	for _, g := range groups {
		manifest := r.pyproject(g.folder)
		version := cmp.Or(r.version(g.folder, pythonVersion, ".python-version", ".tool-versions"), manifest.version())
		project := Project{Folder: g.folder, Network: []string{"pypi"}, NeedSetup: []string{"pytest"}, toolchains: []toolchain{{"python", version}}}
		var install, python string
		switch {
		case r.has(g.folder, "uv.lock") || manifest.Tool.UV.Workspace != nil:
			project.Tool = g.tool("uv")
			project.toolchains = append(project.toolchains, toolchain{program: "uv"})
			install = r.uvSync(g, manifest)
			python = "uv run python"
		case r.has(g.folder, "poetry.lock") || manifest.Tool.Poetry != nil:
			project.Tool = "Poetry"
			project.NeedSetup = append(project.NeedSetup, "poetry")
			project.toolchains = append(project.toolchains, toolchain{program: "poetry"})
			install = poetryInstall(manifest)
			python = "poetry run python"
		default:
			project.Tool = "pip"
			install, python = r.pipInstall(g.folder, manifest, len(groups) > 1)
		}
		if install != "" {
			project.Setup = []string{in(g.folder, install)}
		}
		for _, folder := range append([]string{g.folder}, g.members...) {
			if runner := r.pythonRunner(folder, g.folder, owners); runner != "" {
				project.Verify = append(project.Verify, in(folder, python+" -m "+runner))
				if folder == g.folder {
					// From there, the runner finds the members' tests too.
					break
				}
			}
		}
		// Many a pyproject.toml only configures tools.
		if len(project.Setup)+len(project.Verify) > 0 {
			projects = append(projects, project)
		}
	}
	return projects
}

func (r *repository) uvSync(g *group, manifest pyproject) string {
	command := "uv sync"
	if r.has(g.folder, "uv.lock") {
		command += " --locked"
	}
	if len(g.members) > 0 {
		command += " --all-packages"
	}
	switch group := withPytest(manifest.Groups); group {
	case "dev":
		return command
	case "":
		return command + option("--extra", manifest.testExtra())
	default:
		return command + option("--group", group)
	}
}

func poetryInstall(manifest pyproject) string {
	group := withPytest(manifest.Groups)
	if poetry := manifest.Tool.Poetry; poetry != nil {
		group = cmp.Or(withPytest(poetry.Group), group)
	}
	return "poetry install" + cmp.Or(option("--with", group), option("--extras", manifest.testExtra()))
}

// pipInstall also returns the Python that has the packages. Several projects may pin other versions, so each then gets an environment.
func (r *repository) pipInstall(folder string, manifest pyproject, isOneOfSeveral bool) (install, python string) {
	var what string
	for _, name := range requirementFiles {
		if r.has(folder, name) {
			what += " -r " + name
		}
	}
	if extra := manifest.testExtra(); extra != "" {
		what += option("-e", ".["+extra+"]")
	} else if r.has(folder, "setup.py") || manifest.Project != nil || manifest.BuildSystem != nil {
		what += " -e ."
		// Only a recent pip knows groups, so they are for a project that has no other list.
		if !r.has(folder, requirementFiles...) {
			what += option("--group", withPytest(manifest.Groups))
		}
	}
	if what == "" && !slices.ContainsFunc(r.below(folder), pythonTest.MatchString) {
		return "", "python"
	}
	if r.usesPytest(folder) {
		what += " pytest"
	}
	switch {
	case what == "":
		return "", "python"
	case isOneOfSeveral:
		return "python -m venv .venv && .venv/bin/pip install" + what, ".venv/bin/python"
	}
	return "python -m pip install --user" + what, "python"
}

func (r *repository) usesPytest(folder string) bool {
	settings := r.text(folder, append([]string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini"}, requirementFiles...)...)
	return r.has(folder, "pytest.ini", "conftest.py", "tests/conftest.py") || namesPytest.MatchString(settings)
}

// pythonRunner is the module that runs a folder's own tests, with its arguments. It is "" if there are none, as both runners would then fail.
func (r *repository) pythonRunner(folder, workspace string, owners folderSet) string {
	at := slices.IndexFunc(r.below(folder), func(name string) bool {
		return pythonTest.MatchString(name) && owners.around(path.Dir(name)) == folder
	})
	switch {
	case at < 0:
		return ""
	case r.usesPytest(folder) || r.usesPytest(workspace):
		return "pytest"
	case r.has(folder, "manage.py"):
		return "manage test"
	}
	// unittest looks only in packages, unless it is started in the tests' folder.
	first := strings.TrimPrefix(r.below(folder)[at], folder+"/")
	if top, _, isBelow := strings.Cut(first, "/"); isBelow && !r.has(folder, top+"/__init__.py") {
		return "unittest discover" + option("-s", path.Dir(first))
	}
	return "unittest discover"
}
