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
	verdict := gate.Next(&p.Facts)
	return &Check{Name: PlanCheck, Conclusion: neutral, Title: verdict.Reason, Summary: nextStep(verdict)}
}

// planningLines says who wrote the plan, why the planner's last try came to nothing, or that it could help.
func (p Pull) planningLines() []string {
	f := &p.Facts
	order, verdict, report := gate.PlanOrder(f), gate.Planning(f), p.Plan()
	switch {
	case report == nil || verdict.State == gate.Waiting:
		return nil
	case verdict.State == gate.Failed:
		return []string{gateLine("❌", "Planner", nextStep(verdict))}
	}
	offer := ""
	if p.Config.Classes.Planner != "" && gate.Landable(f).OK() && (report.Status != plan.Ready || len(gate.Judged(f).Open) > 0) {
		offer = " To have the planner revise the plan, " + f.Maintainer() + " can comment " + escape.Code(command.Plan.With())
	}
	switch {
	case order != nil && order.Outcome == ledger.Passed && order.Landing == p.Record.Current().Commit():
		lane := order.Lanes[0]
		return []string{gateLine("✅", "Planner", "written by "+escape.Name(lane.Usage.Observed)+" ("+escape.Phrase(lane.Summary)+")."+offer)}
	case offer != "":
		return []string{"- ➖" + offer}
	}
	return nil
}
