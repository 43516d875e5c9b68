package stack

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

var (
	nodeVersion = regexp.MustCompile(`(?m)^(?:node(?:js)?\s+)?v?(\d[\d.]*|lts/[\w*]+)\s*$`)
	// boundedRange matches an `engines.node` that the current release may not meet.
	boundedRange   = regexp.MustCompile(`^([\d.x^~| ]+|[\d.x>= ]+<[\d.x= ]+)$`)
	packageManager = regexp.MustCompile(`^(npm|pnpm|yarn|bun)@(\d[\w.-]*)`)
	pnpmLockFormat = regexp.MustCompile(`(?m)^lockfileVersion: ['"]?(\d+)`)
)

var nodeLockFiles = []string{"pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "package-lock.json", "npm-shrinkwrap.json"}

// pnpmForLock is a release of pnpm that installs from each format of lock file.
var pnpmForLock = map[string]string{"5": "7", "6": "8", "9": "10"}

type nodePackage struct {
	Name, PackageManager          string
	Scripts                       struct{ Test, Pretest, Build string }
	Engines                       struct{ Node string }
	Dependencies, DevDependencies map[string]string
	Workspaces                    json.RawMessage
}

func (r *repository) nodePackage(folder string) nodePackage {
	var p nodePackage
	// A manifest that does not parse still shows a project.
	_ = json.Unmarshal([]byte(r.text(folder, "package.json")), &p)
	return p
}

// hasTests is false for the script that `npm init` writes.
func (p nodePackage) hasTests() bool {
	return p.Scripts.Test != "" && !strings.Contains(p.Scripts.Test, "no test specified")
}

func (p nodePackage) dependencies() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(p.Dependencies)), maps.Keys(p.DevDependencies))
}

// workspaceGlobs reads the list of members in each of its three forms.
func (r *repository) workspaceGlobs(folder string) []string {
	var list []string
	var object struct{ Packages []string }
	workspaces := r.nodePackage(folder).Workspaces
	_ = json.Unmarshal(workspaces, &list)
	_ = json.Unmarshal(workspaces, &object)
	_ = yaml.Unmarshal([]byte(r.text(folder, "pnpm-workspace.yaml")), &object)
	return append(list, object.Packages...)
}

// matchesGlobs lets a glob that starts with "!" take a folder out again.
func matchesGlobs(globs []string, folder string) bool {
	included := false
	for _, glob := range globs {
		glob, excludes := strings.CutPrefix(glob, "!")
		if doublestar.MatchUnvalidated(path.Clean(glob), folder) {
			if excludes {
				return false
			}
			included = true
		}
	}
	return included
}

// nodeManager is how one package manager is installed and run.
type nodeManager struct {
	toolchain
	install string
	// runInEach is followed by the name of a script, and runs it in each member of a workspace that has it.
	runInEach string
}

func isModernYarn(version string) bool { return version != "1" && !strings.HasPrefix(version, "1.") }

// nodeManager goes by the manifest's `packageManager`, and else by the lock file.
func (r *repository) nodeManager(folder string, p nodePackage) nodeManager {
	var m nodeManager
	switch pinned := packageManager.FindStringSubmatch(p.PackageManager); {
	case pinned != nil:
		m.toolchain = toolchain{pinned[1], pinned[2]}
	case r.has(folder, "pnpm-lock.yaml", "pnpm-workspace.yaml"):
		m.toolchain = toolchain{"pnpm", pnpmForLock[find(pnpmLockFormat, r.text(folder, "pnpm-lock.yaml"))]}
	case r.has(folder, ".yarnrc.yml"):
		m.toolchain = toolchain{"yarn", "latest"}
	case r.has(folder, "yarn.lock"):
		m.toolchain = toolchain{"yarn", "1"}
	case r.has(folder, "bun.lock", "bun.lockb"):
		m.program = "bun"
	default:
		m.program = "npm"
	}

	// Yarn 1 fails on a member that lacks the script, and npm reads the same list of members.
	m.runInEach = "npm run --workspaces --if-present"
	frozen := m.program + " install --frozen-lockfile"
	unlocked := m.program + " install --no-lockfile"
	switch {
	case m.program == "npm":
		frozen = "npm ci"
		unlocked = "npm install --no-package-lock"
	case m.program == "pnpm":
		m.runInEach = "pnpm --recursive run"
	case m.program == "bun":
		unlocked = "bun install --no-save"
		m.runInEach = "bun run --filter '*'"
	case isModernYarn(m.version):
		frozen = "yarn install --immutable"
		unlocked = "yarn install --no-immutable"
		m.runInEach = "yarn workspaces foreach --all --topological-dev run"
	}
	m.install = unlocked
	if r.has(folder, nodeLockFiles...) {
		m.install = frozen
	}
	return m
}

func detectNode(r *repository, folders []string) []Project {
	var projects []Project
	isWorkspace := func(folder string) bool { return len(r.workspaceGlobs(folder)) > 0 }
	for _, g := range r.groups(folders, isWorkspace, nodeLockFiles...) {
		globs := r.workspaceGlobs(g.folder)
		g.members = slices.DeleteFunc(g.members, func(member string) bool { return !matchesGlobs(globs, g.relative(member)) })
		root := r.nodePackage(g.folder)
		hasDependencies := len(root.dependencies())+len(g.members) > 0
		// Many a package.json below the root only says that its folder holds modules.
		if g.folder != "." && !hasDependencies && !root.hasTests() {
			continue
		}

		manager := r.nodeManager(g.folder, root)
		version := cmp.Or(r.version(g.folder, nodeVersion, ".nvmrc", ".node-version", ".tool-versions"), find(boundedRange, root.Engines.Node))
		project := Project{
			Folder: g.folder, Tool: g.tool(manager.program), Network: []string{"npm"},
			Setup: []string{in(g.folder, manager.install)}, toolchains: []toolchain{{"node", version}},
		}
		if manager.program != "npm" {
			project.toolchains = append(project.toolchains, manager.toolchain)
		}
		if hasDependencies {
			project.NeedSetup = []string{manager.program, "npx"}
		}
		if test := r.nodeTest(g, root, manager); test != "" {
			project.Verify = []string{in(g.folder, test)}
		}
		projects = append(projects, project)
	}
	return projects
}

// nodeTest prefers the root's own script to those of the members.
func (r *repository) nodeTest(g *group, root nodePackage, manager nodeManager) string {
	var members []nodePackage
	for _, folder := range g.members {
		members = append(members, r.nodePackage(folder))
	}
	var test string
	switch {
	case root.hasTests() && manager.program == "bun":
		// `bun test` is Bun's own runner, and not the script.
		test = "bun run test"
	case root.hasTests():
		test = manager.program + " test"
	case slices.ContainsFunc(members, nodePackage.hasTests):
		test = manager.runInEach + " test"
	default:
		return ""
	}
	// The build is part of the check, and not of the set-up, because it must follow a lane's edits.
	switch buildsItself := strings.Contains(root.Scripts.Pretest+root.Scripts.Test, "build"); {
	case buildsItself || !needsBuild(members):
		return test
	case root.Scripts.Build != "":
		return manager.program + " run build && " + test
	}
	return manager.runInEach + " build && " + test
}

// needsBuild reports whether a member depends on another that has to be built.
func needsBuild(members []nodePackage) bool {
	built := map[string]bool{}
	for _, member := range members {
		built[member.Name] = member.Scripts.Build != ""
	}
	return slices.ContainsFunc(members, func(member nodePackage) bool {
		return slices.ContainsFunc(member.dependencies(), func(name string) bool { return built[name] })
	})
}
