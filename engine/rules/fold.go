package rules

import (
	"fmt"
	"slices"

	"planlane/engine/plan"
)

// How many findings of one rule and severity are shown in full.
const (
	shownRemarks  = 2
	shownBlockers = 10
	shownErrors   = 100
)

// foldRepeats lets one finding stand for the later ones of its kind, so that
// twenty remarks on one habit do not bury the rest.
func foldRepeats(findings []plan.Finding) []plan.Finding {
	type kind struct {
		rule     string
		severity plan.Severity
		blocks   bool
	}
	var kept []plan.Finding
	counts := map[kind]int{}
	lastKept := map[kind]int{}
	folded := map[int][]plan.Finding{}
	for _, f := range findings {
		k := kind{f.Rule, f.Severity, f.Blocks}
		shown := shownRemarks
		if f.Blocks {
			shown = shownBlockers
		}
		if f.Severity == plan.Error {
			shown = shownErrors
		}
		if counts[k] < shown {
			counts[k]++
			lastKept[k] = len(kept)
			kept = append(kept, f)
		} else {
			folded[lastKept[k]] = append(folded[lastKept[k]], f)
		}
	}
	for at, rest := range folded {
		kept[at] = standFor(kept[at], rest)
	}
	return kept
}

func standFor(f plan.Finding, rest []plan.Finding) plan.Finding {
	lanes := slices.Clone(f.Lanes)
	var places []string
	for _, other := range rest {
		lanes = append(lanes, other.Lanes...)
		if other.Path == f.Path {
			places = append(places, fmt.Sprintf("line %d", other.Line))
		} else {
			places = append(places, fmt.Sprintf("%s:%d", other.Path, other.Line))
		}
	}
	f.Lanes = plan.Distinct(lanes)
	f.Message += fmt.Sprintf(" (and %d more of this rule, at %s)", len(rest), brief(plan.Distinct(places), ", "))
	return f
}
