package dialect

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"planlane/engine/plan"
)

// DefaultGlobs are the places where planning tools keep their plans.
var DefaultGlobs = []string{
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
// globs it uses DefaultGlobs.
func Find(tree *plan.Tree, paths, globs []string) []string {
	if len(globs) == 0 {
		globs = DefaultGlobs
	}
	f := finder{tree: tree, globs: globs}
	var found []string
	for _, name := range paths {
		found = append(found, f.plansOf(name)...)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

type finder struct {
	tree  *plan.Tree
	globs []string
	// phases holds the folders that have gsd plan files, once it is needed.
	phases map[string]bool
}

func (f *finder) plansOf(name string) []string {
	extension := strings.ToLower(path.Ext(name))
	if extension != ".md" && extension != ".json" && extension != ".markdown" {
		return nil
	}
	folder, base := path.Dir(name), path.Base(name)
	beside := sibling(f.tree, name, jsonName)
	switch {
	case isPhasePlan(name) || isPhaseSummary(name):
		if f.matches(name) && f.isPhase(folder) {
			return []string{folder}
		}
	case beside != "" && (base == summaryName && f.matches(name) || (base == summaryName || path.Base(folder) == ".thunderkit") && f.matches(beside)):
		return []string{beside}
	case f.tree.Kinds[name] == plan.File && f.matches(name) && (!strings.Contains(name, phasesFolder) || base == summaryName):
		return []string{name}
	}
	return nil
}

// matches also accepts a glob that names the file's folder.
func (f *finder) matches(name string) bool {
	return slices.ContainsFunc(f.globs, func(glob string) bool {
		glob = strings.TrimPrefix(glob, "./")
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(strings.TrimSuffix(glob, "/"), path.Dir(name)) && !strings.HasSuffix(glob, ".md")
	})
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
