package dialect

import (
	"path"
	"slices"
	"strings"

	"planlane/engine/plan"
)

// location is the files that a path may stand for.
type location struct {
	name           string
	json, markdown string
	// folderFormat is set where the plan is a folder. sources then hold its work, and records say how that went.
	folderFormat     *format
	sources, records []string
}

func locate(tree *plan.Tree, name string) location {
	name = path.Clean(name)
	at := location{name: name}
	switch {
	case tree.Kinds[name] == 0:
		return locateFolder(tree, name)
	case tree.Kinds[name] != plan.File:
		return at
	case isFolderSource(name):
		return locateFolder(tree, path.Dir(name))
	case isJSON(name):
		at.json = name
	default:
		at.markdown = name
	}
	for _, f := range formats {
		switch {
		case f.json == nil:
		case path.Base(name) == f.json.fileName:
			at.markdown = sibling(tree, name, f.json.overviewName)
		case path.Base(name) == f.json.overviewName:
			at.json = sibling(tree, name, f.json.fileName)
		}
	}
	return at
}

// isFolderSource reports whether a file is, by its name, part of a plan that is a folder.
func isFolderSource(name string) bool {
	return slices.ContainsFunc(formats, func(f *format) bool { return f.folder != nil && f.folder.isSource(name) })
}

func locateFolder(tree *plan.Tree, folder string) location {
	var files []string
	prefix := strings.TrimPrefix(folder+"/", "./")
	for name, kind := range tree.Kinds {
		if base, inside := strings.CutPrefix(name, prefix); inside && !strings.Contains(base, "/") && kind == plan.File {
			files = append(files, name)
		}
	}
	slices.SortFunc(files, compareNaturally)
	for _, f := range formats {
		if f.folder != nil && slices.ContainsFunc(files, f.folder.isSource) {
			return location{name: folder, folderFormat: f, sources: filter(files, f.folder.isSource), records: filter(files, f.folder.isRecord)}
		}
	}
	return location{name: folder}
}

// filter returns the items that pass a test, and leaves the slice as it is.
func filter[T any](items []T, test func(T) bool) []T {
	var passed []T
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		}
	}
	return passed
}

func isJSON(name string) bool { return strings.EqualFold(path.Ext(name), ".json") }

func sibling(tree *plan.Tree, name, base string) string {
	other := path.Join(path.Dir(name), base)
	if tree.Kinds[other] != plan.File {
		return ""
	}
	return other
}

// files returns those that hold the plan's text or its Completion Summary. Some may be "".
func (at location) files() []string {
	return slices.Concat(at.sources, []string{at.json, at.markdown, at.summaryFile()})
}

// inputs returns the further files that the plan's JSON names, once that is loaded.
func (at location) inputs(tree *plan.Tree) []string {
	var inputs []string
	for _, f := range formats {
		if f.json != nil && f.json.inputs != nil {
			inputs = append(inputs, f.json.inputs(at.json, tree.Content[at.json])...)
		}
	}
	return inputs
}

// summaryFile names the file for the Completion Summary of a plan that has no one page of Markdown, or is "".
func (at location) summaryFile() string {
	switch {
	case at.folderFormat != nil:
		return path.Join(at.name, "COMPLETION.md")
	case at.json != "":
		return strings.TrimSuffix(at.json, path.Ext(at.json)) + ".completion.md"
	}
	return ""
}
