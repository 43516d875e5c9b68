package dialect

import (
	"cmp"
	"slices"
	"strings"

	"planlane/engine/dialect/internal/markdown"
	"planlane/engine/dialect/internal/prose"
	"planlane/engine/plan"
)

// planChecks reads the commands of sections such as "Validation Commands", which are in no lane,
// and of a "Verify:" that follows the last lane.
func (a *accountant) planChecks() {
	a.wholePlan.Source = a.name
	lastLane := a.lanes[len(a.lanes)-1].Line
	for i := 0; i < len(a.Blocks); i++ {
		b := &a.Blocks[i]
		isBareField := b.Kind == markdown.Text && b.Depth == 0 && kindOf(b.Label) == verifyField
		if isBareField && !a.inLane[i] && b.Line > lastLane {
			field := a.outside(i)
			a.describe(&a.wholePlan, a.Document, field, style{asksToRun: true})
			i += len(field) - 1
			continue
		}
		firstWord, _, _ := strings.Cut(b.Label, " ")
		if b.Kind != markdown.Heading || a.inLane[i] || kindOf(firstWord) != verifyField {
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

// givePlanChecks makes them the commands of the last lane that is still to do. They need the finished work, so that lane waits for all others.
func (r *reading) givePlanChecks() {
	if len(r.wholePlan.Verify)+len(r.wholePlan.LeftOut) == 0 {
		return
	}
	lanes := filter(r.sequence(), func(lane *draft) bool { return !lane.Manual })
	if len(lanes) == 0 {
		return
	}
	slices.SortStableFunc(lanes, func(a, b *draft) int { return cmp.Compare(a.Stage, b.Stage) })
	if slices.ContainsFunc(lanes, func(lane *draft) bool { return !lane.Done }) {
		for lanes[len(lanes)-1].Done {
			lanes = lanes[:len(lanes)-1]
		}
	}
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
	// Its reviewers may not move it ahead of the others.
	last.Silent = false
	own := len(last.Verify)
	for _, script := range r.wholePlan.Verify {
		if len(last.Verify) <= maxLaneCommands && !slices.Contains(last.Verify, script) {
			last.addCheck(r.wholePlan.VerifyLine, prose.Check{Script: script})
		}
	}
	last.planCheckCount = len(last.Verify) - own
}
