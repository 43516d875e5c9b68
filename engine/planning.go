package engine

import (
	"errors"
	"slices"
	"time"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/planning"
	"planlane/engine/run"
)

// planWishLasts keeps an old comment on a pull request with no record from
// paying for a planner or a review once its writer is given the right.
const planWishLasts = 24 * time.Hour

const staleCommand = "This was given over a day ago, or before the base branch changed. Repeat it if you still mean it."

func (p *pass) isStale(event command.Event) bool {
	return event.OnEarlierBase || !IsRecent(event, p.snapshot.Now)
}

// PlanAskers lists those whose plan or use command could start a record, if they have the right.
func PlanAskers(s *Snapshot) (logins []string) {
	for _, event := range s.Events {
		asks := slices.ContainsFunc(event.Commands, func(c command.Command) bool { return c.Verb == command.Plan || c.Verb == command.Use })
		if asks && !s.Pull.Closed && IsRecent(event, s.Now) {
			logins = append(logins, event.Actor)
		}
	}
	return logins
}

// PlanWanted reports whether one of them has it. Nobody else can make a pull request with no plan cost anything.
func PlanWanted(s *Snapshot) bool {
	return slices.ContainsFunc(PlanAskers(s), s.IsMaintainer)
}

// plan gives the order at once, so that it holds the brief and the findings as they were at the command.
func (p *pass) plan(entry *ledger.Command, event command.Event) {
	if why := p.whyNoPlanning(event); why != "" {
		refuse(entry, "%s", why)
		return
	}
	document, goal := planning.CutDocument(p.snapshot.Tree, entry.Reason)
	wish := planning.Wish{Existing: p.state().Plan, Document: document, Goal: goal, Description: p.Pull.Description}
	if wish.Existing != nil {
		wish.Findings = p.state().PlanReview.Verdict.OpenFindings()
	}
	issue := p.snapshot.Issue
	isForIssue := issue != nil && wish.Existing == nil
	if isForIssue {
		wish.Goal = issue.Goal(goal)
	}
	assignment, err := planning.Assign(p.snapshot.Tree, p.Config, wish)
	switch {
	case err != nil:
		refuse(entry, "%s", whyNotAssigned(err))
	case isForIssue && !issue.EditedAt.Before(event.At):
		refuse(entry, "%s", issueEdited)
		entry.Retry = entry.Spell()
	case assignment.Brief != "" && wish.NeedsDescription() && !p.Pull.DescriptionEditedAt.Before(event.At):
		refuse(entry, "The description, which is the brief, was edited after this command. Read it, then repeat the command.")
		entry.Retry = entry.Spell()
	default:
		order, unfunded := run.PlanOrder(p.state(), assignment.Planning, event.ID, p.snapshot.Now)
		if unfunded != "" {
			refuse(entry, "%s Raise budget.pull_request in %s on the default branch.", unfunded, config.Path)
			return
		}
		p.Record.Orders = append(p.Record.Orders, order)
	}
}

// whyNotAssigned words the error of planning.Assign. It is "" for nil.
func whyNotAssigned(err error) string {
	switch {
	case errors.Is(err, planning.ErrNoBrief):
		return "There is no goal to plan for. Put it after the command, or in the description."
	case errors.Is(err, planning.ErrNothingToRevise):
		return "The plan is ready and no review finding is open. Say what to change after the command."
	case err != nil:
		return "Planning cannot start: " + err.Error() + "."
	}
	return ""
}

const noPlanner = "The config selects no planner. Set classes.planner in " + config.Path + " on the default branch."

func (p *pass) whyNoPlanning(event command.Event) string {
	landable := gate.Landable(p.state())
	atWork := slices.ContainsFunc(p.Record.OpenOrders(), func(o *ledger.Order) bool { return run.CancelReason(p.state(), o) == "" })
	switch {
	case p.Config.Classes.Planner == "":
		return noPlanner
	case !landable.OK():
		return "A plan lands as a lane's work does. " + landable.Reason + " " + landable.Next
	case len(p.Plans) > 1 && p.state().Plan == nil:
		return "This pull request has several plans. Choose one with " + command.Use.With("PATH") + " first."
	case atWork:
		return "Other work is running. Wait for it to end, or comment " + command.Stop.With() + " first."
	case p.isStale(event):
		return staleCommand
	}
	return ""
}

// judgePlan lands a planner's files only if they are this plan's, whatever its job says of them.
func (p *pass) judgePlan(order *ledger.Order, finished *run.Finished) {
	lane, changes := run.Planned(order, finished)
	if lane.Problem == "" {
		if _, err := planning.Resume(order.Planning(), p.state().Plan).Check(p.snapshot.Tree, p.Config, changes); err != nil {
			lane = run.Reject(lane, err)
		}
	}
	order.Lanes = []ledger.LaneRecord{lane}
	if lane.Problem != "" {
		p.fail(order, lane.Problem)
		return
	}
	p.Commit = run.LandPlan(p.state(), order, changes)
	p.Lander = order
}
