package gate

import (
	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/state"
)

// PlanReview passes when enough model families have reviewed this plan and no serious finding is open.
func PlanReview(s *state.State) Verdict {
	if v := Chosen(s); !v.OK() {
		return v
	}
	review := s.PlanReview
	switch {
	case PlanReviewDue(s) || review.Running:
		return verdict(Waiting, "Waiting for the models' review.")
	case len(review.Orders) == 0:
		return verdict(Waiting, "Waiting for someone with write access to start the review, as %s.", whyNoReview(s)).then("Comment", command.Review.With())
	case review.Verdict.Passed:
		return verdict(Passed, "The plan check and the review passed.")
	}
	v := verdict(Failed, "The review did not pass. %s", review.Verdict.Reason)
	if open := review.Verdict.Open; len(open) > 0 {
		return v.then("The author must change the plan, or "+s.Maintainer()+" can comment", command.Waive.With(open[0].ID, "REASON"))
	}
	return v.thenGetAnswers(review.Verdict)
}

// reviewedIfRequired is PlanReview where the config selects reviewers, and else only the plan check.
func reviewedIfRequired(s *state.State) Verdict {
	if s.Reviewing() {
		return PlanReview(s)
	}
	return PlanCheck(s)
}

// thenGetAnswers gives the next step for a review that too few models answered.
func (v Verdict) thenGetAnswers(judged state.ReviewVerdict) Verdict {
	if len(judged.Unanswered) > 0 {
		return v.then("Once the cause is fixed, someone with write access can comment", command.Review.With())
	}
	return v.then("Select reviewers of more families in the config.", "")
}

// PlanReviewDue reports whether a review of the plan should be ordered now.
func PlanReviewDue(s *state.State) bool {
	review := s.PlanReview
	matters := s.Reviewing() && !s.Pull.Closed && s.Dismissal == nil
	switch {
	case !matters || review.Running || !Chosen(s).OK():
		return false
	case len(review.Orders) == 0:
		return review.Request != nil || whyNoReview(s) == ""
	case review.Request == nil:
		return false
	}
	last := review.Orders[len(review.Orders)-1]
	askedSince := last.Request != review.Request.Event && !review.Request.At.Before(last.EndedAt)
	return askedSince && len(review.Verdict.Unanswered) > 0
}

// whyNoReview says why the review does not start by itself, or "" if it does.
func whyNoReview(s *state.State) string {
	switch {
	case s.Dismissal != nil:
		return "the plan was dismissed"
	case s.Pull.Draft && !s.FromIssue():
		return "this is a draft"
	case s.People[s.Pull.Author].Role < config.RoleWrite:
		return "the author has none"
	case s.PlanReview.Stopped:
		return "it was stopped"
	}
	return ""
}
