// Package dialect reads the plan formats that planning tools write into one
// model, and edits those files in place. A format is recognised by its content.
package dialect

import (
	"slices"

	"planlane/engine/plan"
)

// Wants returns the paths whose content Read needs and tree does not hold yet.
// Loading them can show that more are needed, so callers repeat until it is empty.
func Wants(tree *plan.Tree, name string) []string {
	var wanted []string
	at := locate(tree, name)
	for _, file := range slices.Concat(at.files(), at.records, at.inputs(tree)) {
		if _, loaded := tree.Content[file]; !loaded && tree.Kinds[file] == plan.File {
			wanted = append(wanted, file)
		}
	}
	slices.Sort(wanted)
	return slices.Compact(wanted)
}

// Read reads the plan in a file or folder. It never returns nil: what holds no
// lanes has no Dialect, and what is broken has findings.
func Read(tree *plan.Tree, name string) *plan.Plan {
	return read(tree, name).plan
}

func read(tree *plan.Tree, name string) *reading {
	return readCounting(tree, name, &usage{})
}

// readCounting adds what it reads to used, and refuses the plan that takes that past a limit.
func readCounting(tree *plan.Tree, name string, used *usage) *reading {
	at := locate(tree, name)
	tooLong, cause := used.admitFiles(tree, at)
	start := func() *reading {
		r := newReading(tree, at, used)
		if cause != "" {
			r.refuseOversized(tooLong, 1, cause)
		}
		return r
	}
	r := start()
	switch {
	case at.folderFormat != nil:
		r.setFormat(at.folderFormat)
		at.folderFormat.folder.read(r, at)
	case at.json != "":
		r.readJSON(at)
	}
	// A page is not hidden by a JSON file beside it that is something else.
	if r.format == nil && at.markdown != "" {
		r = start()
		r.readMarkdown(at.markdown)
	}
	return r.finish()
}
