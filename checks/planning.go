package checks

import (
	"planlane/engine/command"
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// unplannedCheck is the plan check of a pull request whose first plan has not landed.
func (p Pull) unplannedCheck() *Check {
	verdict := gate.Next(p.State)
	return &Check{Name: PlanCheck, Conclusion: neutral, Title: verdict.Reason, Summary: nextStep(verdict)}
}

// planningLines says who wrote the plan, why the planner's last try came to nothing, or that it could help.
func (p Pull) planningLines() []string {
	order := p.Planning.Order
	verdict := gate.Planning(p.State)
	report := p.Plan
	switch {
	case report == nil || verdict.Outcome == gate.Waiting:
		return nil
	case verdict.Outcome == gate.Failed:
		return []string{gateLine("❌", "Planner", nextStep(verdict))}
	}
	offer := ""
	needsRevising := report.Status != plan.Ready || len(p.PlanReview.Verdict.Open) > 0
	if needsRevising && p.Config.Classes.Planner != "" && gate.Landable(p.State).OK() {
		offer = " To have the planner revise the plan, " + p.Maintainer() + " can comment " + escape.Code(command.Plan.With())
	}
	switch {
	case order != nil && order.Outcome == ledger.Passed && order.Landing == p.Revision.Commit():
		lane := order.Lanes[0]
		return []string{gateLine("✅", "Planner", "written by "+escape.Name(lane.Usage.Observed)+" ("+escape.Phrase(lane.Summary)+")."+offer)}
	case offer != "":
		return []string{"- ➖" + offer}
	}
	return nil
}
