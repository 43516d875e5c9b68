package dialect

import (
	"cmp"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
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
		a.describe(&a.wholePlan, a.Document, a.Blocks[i+1:end], style{asksToRun: true})
		i = end - 1
	}
}

// givePlanChecks makes them the commands of the last lane. They need the finished work, so that lane waits for all others.
func (r *reading) givePlanChecks() {
	if len(r.wholePlan.Verify)+len(r.wholePlan.LeftOut) == 0 {
		return
	}
	lanes := filter(r.sequence(), func(lane *draft) bool { return !lane.Manual })
	if len(lanes) == 0 {
		return
	}
	slices.SortStableFunc(lanes, func(a, b *draft) int { return cmp.Compare(a.Stage, b.Stage) })
	last := lanes[len(lanes)-1]
	last.LeftOut = append(last.LeftOut, r.wholePlan.LeftOut...)
	if len(r.wholePlan.Verify) == 0 {
		return
	}
	for _, other := range lanes[:len(lanes)-1] {
		if other.Stage == last.Stage {
			last.After = append(last.After, other.ID)
		}
	}
	last.After = plan.Distinct(last.After)
	own := len(last.Verify)
	for _, script := range r.wholePlan.Verify {
		if len(last.Verify) <= maxLaneCommands && !slices.Contains(last.Verify, script) {
			last.addCheck(r.wholePlan.VerifyLine, prose.Check{Script: script})
		}
	}
	last.planCheckCount = len(last.Verify) - own
	if last.Done && slices.ContainsFunc(lanes, func(lane *draft) bool { return !lane.Done }) {
		r.noteUnread(last.Source, r.wholePlan.VerifyLine, "the plan's own commands run with its last lane, "+last.ID+", which is marked as done",
			"take that lane's mark off, or add them to verify in the config")
	}
}
