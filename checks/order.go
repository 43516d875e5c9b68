package checks

import (
	"fmt"
	"slices"
	"strings"

	"planlane/engine/command"
	"planlane/engine/escape"
	"planlane/engine/plan"
	"planlane/engine/plan/schedule"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// This file shows the order that a plan's reviewers found.

// wait is one lane's wait for another.
type wait struct {
	lane string
	// why is who or what asks for it.
	why string
}

const statedInPlan = "stated in the plan"

// waitsOf returns, by lane, what it waits for. Of a reordered plan it leaves out what follows from the rest, unless the plan states it.
func waitsOf(report *plan.Report) map[string][]wait {
	waits := map[string][]wait{}
	order := report.Reordering
	if order == nil {
		for id, needs := range report.Needs {
			for _, need := range needs {
				waits[id] = append(waits[id], wait{need, statedInPlan})
			}
		}
		return waits
	}
	graph := schedule.NewGraph(report.Plan.Lanes)
	for i, direct := range graph.DirectNeeds() {
		id := graph.Lanes[i].ID
		for _, need := range plan.Distinct(slices.Concat(order.Stated[id], graph.IDs(direct))) {
			why := "shared files, or its place in the plan"
			if slices.Contains(order.Stated[id], need) {
				why = statedInPlan
			} else if slices.Contains(report.Needs[id], need) {
				why = "by the review"
			}
			waits[id] = append(waits[id], wait{need, why})
		}
	}
	return waits
}

// OrderSize is such as "9 tasks in 5 waves", of those that are still to do.
func OrderSize(report *plan.Report) string {
	tasks := 0
	for _, wave := range report.Waves {
		tasks += len(wave.Lanes())
	}
	return wording.Count(tasks, "task") + " in " + wording.Count(len(report.Waves), "wave")
}

// WaitLines says what each lane that is still to do waits for, and why. show spells an id.
func WaitLines(report *plan.Report, show func(id string) string) (lines []string) {
	waits := waitsOf(report)
	for _, lane := range report.Plan.Lanes {
		if lane.Done {
			continue
		}
		what := strings.Join(wording.Each(waits[lane.ID], func(w wait) string { return fmt.Sprintf("%s (%s)", show(w.lane), w.why) }), ", ")
		if what == "" {
			what = "nothing"
		}
		lines = append(lines, fmt.Sprintf("- %s waits for %s", show(lane.ID), what))
	}
	return lines
}

// orderLines tell, among the gates, whose order the lanes run in.
func (p Pull) orderLines() []string {
	switch unapproved := p.Schedule.Unapproved; {
	case len(p.Plan.Waves) == 0:
		return nil
	case p.Reordered():
		return []string{gateLine("✅", "Order", OrderSize(p.Plan)+", by what the reviewers say that each needs. The graph's solid arrows are the plan's own.")}
	case unapproved != nil && p.movesALane(unapproved):
		return []string{gateLine("➖", "Order", "as written, since the approval came before the reviewers' order was shown. They would run "+OrderSize(unapproved)+
			", as "+escape.Code(PlanCheck)+" shows. To do so, approve again: "+escape.Code(command.Approve.With(p.Pull.Head)))}
	}
	return nil
}

// movesALane reports whether, of the lanes that are left, one would run ahead of another.
func (p Pull) movesALane(report *plan.Report) bool {
	isLeft := func(lane *state.Lane) bool { return !lane.Done }
	return report.Reordering != nil && slices.ContainsFunc(p.Lanes, func(lane *state.Lane) bool {
		return isLeft(lane) && p.AnyLane(report.Reordering.Overtakes[lane.ID], isLeft)
	})
}

// showOrder adds the reviewers' order to the plan check, whether or not it is the one that runs.
func (p Pull) showOrder(body *page, budget int) {
	report := p.Schedule.Unapproved
	heading := "### The reviewers' order, which needs a new approval: "
	if p.Reordered() {
		report = p.Plan
		heading = "### The reviewers' order: "
	}
	if report == nil || len(report.Waves) == 0 || !body.block(heading+OrderSize(report)) {
		return
	}
	body.lines(WaitLines(report, escape.Name), budget)
	if graph := Mermaid(report); graph != "" {
		body.block(escape.Fence(graph, "mermaid"))
	}
}
