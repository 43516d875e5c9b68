package engine

import (
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

func (p *pass) review(entry *ledger.Command) {
	orders := gate.Reviews(p.facts)
	switch {
	case !gate.Reviewing(p.facts):
		refuse(entry, "The config selects no reviewers. Set classes in %s on the default branch.", config.Path)
	case len(orders) > 0 && orders[len(orders)-1].Open():
		refuse(entry, "The review is already running.")
	case p.diffAwaitsReviewers():
	case len(gate.Judged(p.facts).Unanswered) == 0:
		refuse(entry, "The reviewers have answered for this plan, and a review is not paid for twice. Change the plan to get a new one.")
	}
}

// diffAwaitsReviewers reports whether a review of a diff lacks answers, or was cut short by a stop.
func (p *pass) diffAwaitsReviewers() bool {
	if p.Plan() == nil {
		return false
	}
	progress := gate.NewProgress(p.facts)
	for _, x := range progress.Inspections() {
		unfinished := x.Step == gate.ToReview || x.Step == gate.AtWork
		if x.Step == gate.Unanswered || unfinished && !progress.ReviewsWanted() {
			return true
		}
	}
	return false
}

// waive accepts an open finding, or excuses a finished lane from its verification.
func (p *pass) waive(entry *ledger.Command) {
	if p.Plan() != nil {
		progress := gate.NewProgress(p.facts)
		if slices.Contains(progress.Missing(), entry.Target) {
			return
		}
		if lane := progress.Lanes[entry.Target]; lane != nil {
			if !lane.Done && !progress.HasLanded(lane.ID) {
				refuse(entry, "Lane %s is not done, so there is no verification to waive. To leave it out, comment:", lane.ID)
				entry.Retry = command.Skip.With(command.Quote(lane.ID), entry.Reason)
			}
			return
		}
	}
	entry.Target = strings.ToLower(entry.Target)
	var open []string
	findings := gate.Judged(p.facts).Open
	for _, x := range p.inspections() {
		findings = append(findings, x.Verdict.Open...)
	}
	for _, finding := range findings {
		open = append(open, finding.ID)
	}
	if len(open) == 0 {
		refuse(entry, "No blocker or major finding is open, so there is nothing to waive.")
	} else if !slices.Contains(open, entry.Target) {
		refuse(entry, "%s is not one of the open findings: %s.", entry.Target, wording.List(open))
	}
}

func (p *pass) inspections() []*gate.Inspection {
	if p.Plan() == nil {
		return nil
	}
	return gate.NewProgress(p.facts).Inspections()
}
