package dialect

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"planlane/engine/plan"
)

// formatAt returns the first format in one of whose usual places a file is, or nil.
func formatAt(name string) *format {
	for _, f := range formats {
		if matches(name, f.places) {
			return f
		}
	}
	return nil
}

// Find returns, sorted, the plans in tree that paths belong to or bear on. It
// looks only at names, so Read may still say that one is not a plan. With no
// globs it looks in the usual places, less their archives.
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
	if !isPlanType(name) {
		return false
	}
	related, _ := relatives(name)
	return matches(name, globs) || slices.ContainsFunc(related, func(other string) bool { return matches(other, globs) })
}

func isPlanType(name string) bool {
	extension := path.Ext(name)
	return strings.EqualFold(extension, ".md") || strings.EqualFold(extension, ".json") || strings.EqualFold(extension, ".markdown")
}

// relatives asks each format what jsonReader.relatives says.
func relatives(name string) (files []string, isAlsoAPlan bool) {
	for _, f := range formats {
		if f.json != nil && f.json.relatives != nil && files == nil {
			files, isAlsoAPlan = f.json.relatives(name)
		}
	}
	return files, isAlsoAPlan
}

// matches also accepts a glob that names the file's folder.
func matches(name string, globs []string) bool {
	if len(globs) == 0 {
		f := formatAt(name)
		return f != nil && !doublestar.MatchUnvalidated(f.archives, name)
	}
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.TrimPrefix(glob, "./")
		return doublestar.MatchUnvalidated(glob, name) || !isPlanType(glob) && doublestar.MatchUnvalidated(strings.TrimSuffix(glob, "/"), path.Dir(name))
	})
}

type finder struct {
	tree  *plan.Tree
	globs []string
	// planFolders holds the folders that are plans, once it is needed.
	planFolders map[string]bool
}

func (f *finder) plansOf(name string) []string {
	if !MayBelong(name, f.globs) {
		return nil
	}
	mayBePlan := f.tree.Kinds[name] == plan.File && matches(name, f.globs)
	for _, format := range formats {
		switch reader := format.folder; {
		case reader == nil:
		case reader.isSource(name), reader.isRecord(name):
			return filter([]string{path.Dir(name)}, f.isPlanFolder)
		case reader.isNote(name):
			mayBePlan = false
		}
	}
	related, isAlsoAPlan := relatives(name)
	found := filter(related, func(other string) bool { return f.tree.Kinds[other] == plan.File })
	found = found[:min(len(found), 1)]
	if mayBePlan && (len(found) == 0 || isAlsoAPlan) {
		found = append(found, name)
	}
	return found
}

func (f *finder) isPlanFolder(folder string) bool {
	if f.planFolders == nil {
		f.planFolders = map[string]bool{}
		for name, kind := range f.tree.Kinds {
			if kind == plan.File && isFolderSource(name) {
				f.planFolders[path.Dir(name)] = true
			}
		}
	}
	return f.planFolders[folder]
}
