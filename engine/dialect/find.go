package dialect

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"planlane/engine/plan"
)

// defaultGlobs are the places where planning tools keep their plans.
var defaultGlobs = []string{
	"**/PLAN.md",
	"**/plan.json",
	"**/plan-[0-9]*.md",
	"**/docs/plans/**/*.md",
	"**/docs/superpowers/plans/**/*.md",
	"**/.sisyphus/plans/*.md",
	"**/.omo/plans/*.md",
	"**/specs/*/tasks.md",
	"**/.planning/phases/*/*.md",
	"**/.taskmaster/tasks/tasks.json",
}

// Find returns, sorted, the plans in tree that paths belong to or bear on. It
// looks only at names, so Read may still say that one is not a plan. With no
// globs it uses defaultGlobs.
func Find(tree *plan.Tree, paths, globs []string) []string {
	f := finder{tree: tree, globs: globs}
	var found []string
	for _, name := range paths {
		found = append(found, f.plansOf(name)...)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// MayBelong reports, from a path's name alone, whether Find could return a plan for it.
func MayBelong(name string, globs []string) bool {
	return isPlanType(name) && (matches(name, globs) || slices.ContainsFunc(relatives(name), func(other string) bool { return matches(other, globs) }))
}

func isPlanType(name string) bool {
	extension := path.Ext(name)
	return strings.EqualFold(extension, ".md") || strings.EqualFold(extension, ".json") || strings.EqualFold(extension, ".markdown")
}

// relatives returns the files of the thunderkit plan that a path would be part of.
func relatives(name string) []string {
	folder, base := path.Dir(name), path.Base(name)
	switch {
	case base == summaryName, base == jsonName:
		return []string{path.Join(folder, jsonName), path.Join(folder, summaryName)}
	case base == briefName, path.Base(folder) == thunderkitFolder:
		return []string{path.Join(folder, jsonName)}
	case isNativeArtifact(name):
		return []string{path.Join(thunderkitFolder, jsonName)}
	}
	return nil
}

// matches also accepts a glob that names the file's folder.
func matches(name string, globs []string) bool {
	if len(globs) == 0 {
		globs = defaultGlobs
	}
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.TrimPrefix(glob, "./")
		return doublestar.MatchUnvalidated(glob, name) || !isPlanType(glob) && doublestar.MatchUnvalidated(strings.TrimSuffix(glob, "/"), path.Dir(name))
	})
}

type finder struct {
	tree  *plan.Tree
	globs []string
	// phases holds the folders that have gsd plan files, once it is needed.
	phases map[string]bool
}

func (f *finder) plansOf(name string) []string {
	if !MayBelong(name, f.globs) {
		return nil
	}
	if isPhasePlan(name) || isPhaseSummary(name) {
		if folder := path.Dir(name); f.isPhase(folder) {
			return []string{folder}
		}
		return nil
	}
	var found []string
	related := relatives(name)
	if at := slices.IndexFunc(related, func(other string) bool { return f.tree.Kinds[other] == plan.File }); at >= 0 {
		found = related[at : at+1]
	}
	// A phase's other files are research and notes.
	isOwnPlan := (related == nil || isNativeArtifact(name) || found == nil) && !strings.Contains(name, phasesFolder)
	if isOwnPlan && f.tree.Kinds[name] == plan.File && matches(name, f.globs) {
		found = append(found, name)
	}
	return found
}

func (f *finder) isPhase(folder string) bool {
	if f.phases == nil {
		f.phases = map[string]bool{}
		for name, kind := range f.tree.Kinds {
			if kind == plan.File && isPhasePlan(name) {
				f.phases[path.Dir(name)] = true
			}
		}
	}
	return f.phases[folder]
}
