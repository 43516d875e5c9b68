package run

import (
	"cmp"
	"strings"
	"time"

	"planlane/engine/ledger"
	"planlane/engine/state"
)

// PlanOrder returns the order for a plan command, with its budget. If the pull request's cannot cover it, it says so.
func PlanOrder(s *state.State, planning ledger.Planning, request string, now time.Time) (order ledger.Order, unfunded string) {
	order = ledger.Order{Work: planning, Request: request}
	budget, unfunded := share(s, []ledger.Order{order})
	// A maintainer asked for this one model run, so no pause holds it back.
	fillHeader(s, &order, s.OrderCount+1, withDefaultCap(s, budget), now)
	return order, unfunded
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
	return sanitizeLane(lane), result.Changes
}

// Reject marks a lane whose files did not pass Planlane's own checks.
func Reject(lane ledger.LaneRecord, why error) ledger.LaneRecord {
	lane.Problem = sanitizeLine("the result was refused: " + why.Error())
	lane.Cause = ledger.Rejected
	return lane
}

// LandPlan composes the commit of a plan order whose files have been checked.
func LandPlan(s *state.State, order *ledger.Order, changes []ledger.Change) *Landing {
	subject := "Write the plan"
	if order.Planning().Revises != "" {
		subject = "Revise the plan"
	}
	trailers := trailer("Order", order.ID) + trailer("Models", plain(order.Lanes[0].Usage.Observed)...) + trailer("Base", order.Commit)
	message := s.Config.Commits.Message(Slug(order.Planning().Path), subject, trailers)
	return &Landing{Parent: s.Pull.Head, Message: message, Changes: changes}
}
