package engine

import (
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/engine/wording"
)

func (p *pass) review(entry *ledger.Command, _ command.Event) {
	s := p.state()
	diffAwaitsReviewers := slices.ContainsFunc(s.Reviews, func(r *state.Review) bool {
		cutShort := (r.Step == state.ToReview || r.Step == state.AtWork) && !s.ReviewsWanted()
		return cutShort || r.Step == state.Unanswered
	})
	switch {
	case !s.Reviewing():
		refuse(entry, "The config selects no reviewers. Set classes in %s on the default branch.", config.Path)
	case p.endsPause(entry):
	case s.PlanReview.Running:
		refuse(entry, "The review is already running.")
	case !diffAwaitsReviewers && len(s.PlanReview.Verdict.Unanswered) == 0:
		refuse(entry, "The reviewers have answered for this plan, and a review is not paid for twice. Change the plan to get a new one.")
	}
}

// waive accepts an open finding, or excuses a finished lane from its verification.
func (p *pass) waive(entry *ledger.Command, _ command.Event) {
	s := p.state()
	switch lane := s.Lane(entry.Target); {
	case lane.Done || lane.Landed || slices.Contains(s.Missing(), entry.Target):
	case lane.Absent:
		waiveFinding(s, entry)
	default:
		refuse(entry, "Lane %s is not done, so there is no verification to waive. To leave it out, comment:", lane.ID)
		entry.Retry = command.Skip.With(command.Quote(lane.ID), entry.Reason)
	}
}

func waiveFinding(s *state.State, entry *ledger.Command) {
	entry.Target = strings.ToLower(entry.Target)
	findings := slices.Clone(s.PlanReview.Verdict.Open)
	for _, review := range s.Reviews {
		findings = append(findings, review.Verdict.Open...)
	}
	var open []string
	for _, finding := range findings {
		open = append(open, finding.ID)
	}
	if len(open) == 0 {
		refuse(entry, "No blocker or major finding is open, so there is nothing to waive.")
	} else if !slices.Contains(open, entry.Target) {
		refuse(entry, "%s is not one of the open findings: %s.", entry.Target, wording.List(open))
	}
}
