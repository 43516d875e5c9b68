// Package dialect reads the plan formats that planning tools write into one
// model, and edits those files in place. A format is recognised by its content.
package dialect

import (
	"path"
	"slices"
	"strings"

	"planlane/engine/plan"
)

// The formats, as plan.Plan.Dialect names them.
const (
	Thunderkit = "thunderkit"
	Steps      = "steps"
	Tasks      = "tasks"
	Waves      = "waves"
	Speckit    = "speckit"
	GSD        = "gsd"
	Kiro       = "kiro"
	Taskmaster = "taskmaster"
)

// Wants returns the paths whose content Read needs and tree does not hold yet.
// Loading them can show that more are needed, so callers repeat until it is empty.
func Wants(tree *plan.Tree, name string) []string {
	var wanted []string
	at := locate(tree, name)
	for _, file := range slices.Concat(at.phase, at.summaries, []string{at.json, at.markdown, at.companion()}, recordedPaths(tree, at.json)) {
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
			r.refuse(tooLong, 1, cause)
		}
		return r
	}
	r := start()
	if len(at.phase) > 0 {
		r.readGSD(at)
		return r.finish()
	}
	if at.json != "" {
		r.readJSON(at)
	}
	// A PLAN.md is not hidden by a plan.json that is something else.
	if r.plan.Dialect == "" && at.markdown != "" {
		r = start()
		r.readMarkdown(at.markdown)
	}
	if r.plan.Dialect != "" && at.name == at.json && r.plan.Dialect != Thunderkit && r.plan.Dialect != Taskmaster {
		r.plan.Path = at.markdown
	}
	return r.finish()
}

// location is the files that a path may stand for.
type location struct {
	name           string
	json, markdown string
	// phase holds the plan files of a gsd folder, and summaries those that say how each went.
	phase, summaries []string
}

func locate(tree *plan.Tree, name string) location {
	name = path.Clean(name)
	at := location{name: name}
	folder, base := path.Dir(name), path.Base(name)
	switch {
	case tree.Kinds[name] == 0:
		return locatePhase(tree, name)
	case tree.Kinds[name] != plan.File:
	case isPhasePlan(name):
		return locatePhase(tree, folder)
	case strings.EqualFold(path.Ext(base), ".json"):
		at.json = name
		if base == jsonName {
			at.markdown = sibling(tree, name, summaryName)
		}
	default:
		at.markdown = name
		if base == summaryName {
			at.json = sibling(tree, name, jsonName)
		}
	}
	return at
}

func locatePhase(tree *plan.Tree, folder string) location {
	at := location{name: folder}
	prefix := strings.TrimPrefix(folder+"/", "./")
	for name := range tree.Kinds {
		if base, inside := strings.CutPrefix(name, prefix); !inside || strings.Contains(base, "/") || tree.Kinds[name] != plan.File {
			continue
		}
		if isPhasePlan(name) {
			at.phase = append(at.phase, name)
		} else if isPhaseSummary(name) {
			at.summaries = append(at.summaries, name)
		}
	}
	slices.SortFunc(at.phase, compareNaturally)
	slices.Sort(at.summaries)
	return at
}

func sibling(tree *plan.Tree, name, base string) string {
	if name = path.Join(path.Dir(name), base); tree.Kinds[name] == plan.File {
		return name
	}
	return ""
}
