package gate

import (
	"slices"
	"strings"

	"planlane/engine/command"
	"planlane/engine/ledger"
)

// Unplanned reports whether the pull request has never had a plan. It has a record only because someone asked for one.
func Unplanned(f *Facts) bool {
	return len(f.Plans) == 0 && !slices.ContainsFunc(f.Record.Revisions, func(rev ledger.Revision) bool { return rev.Digest != "" })
}

// PlanOrder returns the latest order to write a plan, or nil.
func PlanOrder(f *Facts) *ledger.Order {
	return f.Record.LastOrder(func(o *ledger.Order) bool { return o.Kind() == ledger.KindPlanning })
}

// Planning waits while the planner is at work, and fails if its last try left the plan as it is now.
func Planning(f *Facts) Verdict {
	order := PlanOrder(f)
	switch {
	case order == nil || order.Outcome == ledger.Passed || !order.Open() && order.Digest != f.Record.Current().Digest:
		return Verdict{}
	case order.Open() && order.Planning().Revises != "":
		return verdict(Waiting, "Waiting for the planner to revise the plan.")
	case order.Open():
		return verdict(Waiting, "Waiting for the planner to write the plan.")
	}
	reason, again, who := order.Reason, command.Plan.With(), "To try again, "+f.Maintainer()
	if order.Outcome == ledger.Cancelled {
		reason = "Planning was cancelled. " + reason
	}
	if asked := f.Record.Last(command.Plan); asked != nil {
		again = asked.Spell()
	}
	// The next step is one short line, and a goal that was cut to fit would be another.
	const maxQuoted = 300
	if len(again) > maxQuoted || strings.Contains(again, "\n") {
		return verdict(Failed, "%s", reason).then(who+" can repeat the command.", "")
	}
	return verdict(Failed, "%s", reason).then(who+" can comment", again)
}

// whilePlanning gives the merge verdict where planning decides it. A failed try
// leaves a pull request with no plan, which nothing holds back.
func whilePlanning(f *Facts) (_ Verdict, decided bool) {
	if v := Planning(f); v.State == Waiting {
		return v, true
	}
	return verdict(Passed, "This pull request has no plan."), Unplanned(f)
}
