package dialect

import (
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/plan"
)

// planChecks reads the commands of sections such as "Validation Commands", which are in no lane.
func (a *accountant) planChecks() {
	a.wholePlan.Source = a.name
	for i := 0; i < len(a.Blocks); i++ {
		firstWord, _, _ := strings.Cut(a.Blocks[i].Label, " ")
		if a.Blocks[i].Kind != markdown.Heading || a.inLane[i] || kindOf(firstWord) != verifyField {
			continue
		}
		end := markdown.End(a.Blocks, i)
		if lane := slices.Index(a.inLane[i:end], true); lane >= 0 {
			// Deeper headings made lanes a part of the section. Its own text ends where they begin.
			end = i + lane
		}
		a.describe(&a.wholePlan, a.Document, a.Blocks[i+1:end], style{})
		i = end - 1
	}
}

// givePlanChecks makes them the commands of the lane that runs after all others.
// They need the finished work, so with no such lane they are reported instead.
func (r *reading) givePlanChecks() {
	lanes := slices.DeleteFunc(slices.Clone(r.lanes), func(lane *draft) bool { return lane.Manual })
	if len(lanes) == 0 {
		return
	}
	last := lanes[len(lanes)-1]
	runsLast := !slices.ContainsFunc(lanes, func(other *draft) bool { return other != last && other.Stage >= last.Stage })
	last.LeftOut = append(last.LeftOut, r.wholePlan.LeftOut...)
	for _, script := range r.wholePlan.Verify {
		switch {
		case slices.Contains(last.Verify, script) || last.runsInBlock(script):
		case runsLast && !last.Red:
			last.addVerify(r.wholePlan.VerifyLine, script)
		default:
			reason := "is for the whole plan, and no one lane finishes it"
			last.LeftOut = append(last.LeftOut, plan.LeftOut{Line: r.wholePlan.VerifyLine, Command: script, Reason: reason})
		}
		if len(last.Verify) > maxLaneCommands {
			return
		}
	}
}
