package run

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
)

// PlanOrder returns the order for a plan command, with its budget. If the pull request's cannot cover it, it says so.
func PlanOrder(f *gate.Facts, planning ledger.Planning, request string, now time.Time) (order ledger.Order, unfunded string) {
	order = ledger.Order{Work: planning, Request: request}
	budget, unfunded := share(f, []ledger.Order{order})
	stamp(f, &order, len(f.Record.Orders)+1, budget, now)
	return order, unfunded
}

// whyNoPlanning is Overtaken for a plan order. No other gate applies: what it lands has yet to pass them all.
func whyNoPlanning(f *gate.Facts, order *ledger.Order) string {
	stopped := slices.ContainsFunc(f.Record.Commands[order.CommandCount:], func(c ledger.Command) bool {
		return c.Effect == ledger.Accepted && (c.Verb == command.Stop || c.Verb == command.Dismiss)
	})
	switch asker, landable := f.Record.Last(command.Plan), gate.Landable(f); {
	case order.Revision != f.Record.Current().Number || order.Commit != f.Pull.Head:
		return "The pull request changed."
	case stopped:
		return "It was stopped."
	case asker != nil && f.People[asker.Actor].Role < f.Config.Dispatch:
		return asker.Actor + " no longer has the right to ask for it."
	case !landable.OK():
		return "A gate closed. " + landable.Reason
	}
	return ""
}

// Planned returns what to keep of a plan order's one lane, and the files that its job handed back.
func Planned(order *ledger.Order, finished *Finished) (ledger.LaneRecord, []ledger.Change) {
	result := finished.Results.of(order.ID, ledger.LaneArtifact(0))
	reported, found := byID(result.Lanes)[ledger.PlanLane]
	lane := ledger.LaneRecord{
		ID: ledger.PlanLane, Problem: strings.TrimSuffix(cmp.Or(reported.Problem, result.Problem), "."),
		Summary: reported.Summary, Usage: reported.Usage, Seconds: reported.Seconds,
	}
	if lane.Problem == "" && (!found || lane.Usage.Observed == "") {
		lane.Problem = "its job does not show which model answered"
	}
	return keptLane(lane), result.Changes
}

// Reject marks a lane whose files did not pass Planlane's own checks.
func Reject(lane ledger.LaneRecord, why error) ledger.LaneRecord {
	lane.Problem, lane.Cause = keptLine("the result was refused: "+why.Error()), ledger.Rejected
	return lane
}

// LandPlan composes the commit of a plan order whose files have been checked.
func LandPlan(f *gate.Facts, order *ledger.Order, changes []ledger.Change) *Landing {
	subject := "Write the plan"
	if order.Planning().Revises != "" {
		subject = "Revise the plan"
	}
	message := header(order.Planning().Path, subject) +
		trailer("Order", order.ID) + trailer("Models", plain(order.Lanes[0].Usage.Observed)...) + trailer("Base", order.Commit)
	return &Landing{Parent: f.Pull.Head, Message: message, Changes: changes}
}
