package rules

import (
	"fmt"
	"maps"
	"slices"

	"planlane/engine/plan"
	"planlane/engine/plan/scope"
)

// Elsewhere notes the lanes still to do that write a path which another open
// pull request's plan also writes. others maps a pull request's number to the
// Files of its plans. A lane gets one note at most, for the lowest number.
func Elsewhere(report *plan.Report, others map[int][]string) []plan.Finding {
	type use struct {
		pull    int
		written string
	}
	var index scope.Index
	theirs := map[scope.ID]use{}
	for _, pull := range slices.Backward(slices.Sorted(maps.Keys(others))) {
		for _, written := range others[pull] {
			if pattern, err := scope.Parse(written); err == nil {
				theirs[index.Add(pattern)] = use{pull, written}
			}
		}
	}
	if len(theirs) == 0 {
		return nil
	}
	for _, lane := range report.Plan.Lanes {
		for _, pattern := range report.Access.Lanes[lane.ID] {
			index.Add(pattern)
		}
	}
	if err := index.Link(); err != nil {
		return []plan.Finding{{
			Rule: "elsewhere", Severity: plan.Note, Path: report.Plan.Path, Line: 1,
			Message: "this plan was not compared with those of other pull requests: " + err.Error(),
			Next:    "compare them by hand before you merge",
		}}
	}

	reached := maps.Clone(theirs)
	for _, id := range slices.Sorted(maps.Keys(theirs)) {
		for _, other := range index.Neighbours(id) {
			if known, found := reached[other]; !found || theirs[id].pull < known.pull {
				reached[other] = theirs[id]
			}
		}
	}
	var notes []plan.Finding
	for _, lane := range report.Plan.Lanes {
		var first use
		for _, pattern := range report.Access.Lanes[lane.ID] {
			if other, found := reached[index.Add(pattern)]; found && (first.pull == 0 || other.pull < first.pull) {
				first = other
			}
		}
		if first.pull != 0 && !lane.Done && !lane.Unscoped() {
			notes = append(notes, plan.Finding{
				Rule: "elsewhere", Severity: plan.Note, Lanes: []string{lane.ID}, Path: lane.Source, Line: lane.Line,
				Message: fmt.Sprintf("lane %s and the plan of pull request %d can both write %s", lane.ID, first.pull, first.written),
				Next:    "expect a merge conflict, or merge one before you run the other",
			})
		}
	}
	return notes
}
