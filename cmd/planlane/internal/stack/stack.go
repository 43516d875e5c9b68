// Package stack finds the projects in a repository, and works out how to install and test each.
package stack

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"planlane/action"
	"planlane/engine/plan"
)

// Stack is what a repository's lanes need.
type Stack struct {
	Projects []Project
	// Unknown are the manifests of build tools that Planlane has no commands for.
	Unknown []string
	// PassedOver are the folders of tests, examples and other people's code that hold manifests.
	PassedOver []string

	hasSubmodules bool
}

// Project is one package, or one workspace with all its members.
type Project struct {
	// Folder starts at the repository's root, which is ".".
	Folder string
	// Tool is what builds it, such as "pnpm workspace".
	Tool string
	// Setup and Verify are run from the repository's root.
	Setup, Verify []string
	Network       []string
	// NeedSetup are the programs that find its dependencies only after Setup.
	NeedSetup []string

	toolchains []toolchain
}

// Name is the project's tool, and its folder unless that is the root.
func (p Project) Name() string {
	if p.Folder == "." {
		return p.Tool
	}
	return p.Tool + " in " + p.Folder
}

// ecosystem is a language's manifests, and the way to read its projects.
type ecosystem struct {
	manifests []string
	// detect is given the folders that have a manifest, each before those below it.
	detect func(r *repository, folders []string) []Project
}

var ecosystems = []ecosystem{
	{[]string{"go.mod", "go.work"}, detectGo},
	{[]string{"package.json", "pnpm-workspace.yaml"}, detectNode},
	{[]string{"pyproject.toml", "setup.py", "requirements.txt"}, detectPython},
	{[]string{"Cargo.toml"}, detectRust},
	{[]string{"pom.xml", "settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"}, detectJava},
}

// unknownManifests are only named to the user.
var unknownManifests = []string{
	"*.cabal", "*.csproj", "*.fsproj", "*.sln", "*.slnx", "CMakeLists.txt", "Gemfile", "MODULE.bazel", "Package.swift", "Pipfile", "build.sbt",
	"build.zig", "composer.json", "deno.json", "deno.jsonc", "deps.edn", "meson.build", "mix.exs", "project.clj", "pubspec.yaml",
}

// Detect reads the manifests among the tree's files. It runs nothing.
func Detect(files fs.FS, tree *plan.Tree) Stack {
	r := newRepository(files, tree)
	s := Stack{hasSubmodules: strings.Contains(r.text(".", ".gitmodules"), "[submodule")}
	for _, e := range ecosystems {
		var folders []string
		for _, manifest := range s.ownManifests(r, e.manifests) {
			folders = append(folders, path.Dir(manifest))
		}
		s.Projects = append(s.Projects, e.detect(r, plan.Distinct(folders))...)
	}
	outermost := folderSet{}
	for _, manifest := range s.ownManifests(r, unknownManifests) {
		if outermost.around(path.Dir(manifest)) == "" {
			outermost[path.Dir(manifest)] = true
			s.Unknown = append(s.Unknown, manifest)
		}
	}
	slices.Sort(s.PassedOver)
	s.PassedOver = slices.Compact(s.PassedOver)
	return s
}

// ownManifests lists the files with these names, the shallowest first, and notes those that it passes over.
func (s *Stack) ownManifests(r *repository, patterns []string) []string {
	var own []string
	for _, name := range r.named(patterns) {
		if folder := sideFolder(path.Dir(name)); folder != "" {
			s.PassedOver = append(s.PassedOver, folder)
		} else {
			own = append(own, name)
		}
	}
	slices.SortFunc(own, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	return own
}

// Setup is the config's `setup:`.
func (s Stack) Setup() []string {
	setup := s.gather(func(p Project) []string { return p.Setup })
	if s.hasSubmodules {
		return append([]string{"git submodule update --init --recursive"}, setup...)
	}
	return setup
}

// Verify is the config's `verify:`.
func (s Stack) Verify() []string { return s.gather(func(p Project) []string { return p.Verify }) }

// Network is the config's `network:`.
func (s Stack) Network() []string {
	network := s.gather(func(p Project) []string { return p.Network })
	if s.hasSubmodules {
		return append(network, "github")
	}
	return network
}

func (s Stack) gather(of func(Project) []string) []string {
	var all []string
	for _, project := range s.Projects {
		all = append(all, of(project)...)
	}
	return plan.Distinct(all)
}

// Steps install each toolchain once, in the newest version that a project asks for. They run
// outside the jail and before the checkout, so they name versions outright.
func (s Stack) Steps() []action.SetupStep {
	var chosen []toolchain
	for _, project := range s.Projects {
		for _, wanted := range project.toolchains {
			at := slices.IndexFunc(chosen, func(t toolchain) bool { return t.program == wanted.program })
			if at < 0 {
				chosen = append(chosen, wanted)
			} else if wanted.newerThan(chosen[at]) {
				chosen[at] = wanted
			}
		}
	}
	var steps []action.SetupStep
	for _, t := range chosen {
		steps = append(steps, t.step())
	}
	return steps
}

// in returns a command that runs in a folder.
func in(folder, command string) string {
	if folder == "." {
		return command
	}
	if strings.HasPrefix(folder, "-") {
		folder = "./" + folder
	}
	return "cd " + quote(folder) + " && " + command
}

func quote(word string) string {
	// Only a NUL cannot be quoted.
	quoted, _ := syntax.Quote(word, syntax.LangBash)
	return quoted
}
