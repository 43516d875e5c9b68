package gate

import (
	"planlane/engine/command"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// DiffReview is the verdict on the review of a diff.
func DiffReview(s *state.State, r *state.Review) Verdict {
	open := wording.Count(len(r.Verdict.Open), "finding")
	switch r.Step {
	case state.Clean:
		return verdict(Passed, "%s", r.Verdict.Reason)
	case state.Unanswered:
		return verdict(Failed, "Too few models answered in %s. %s", r.Name(), r.Verdict.Reason).thenGetAnswers(r.Verdict)
	case state.Undecided:
		v := verdict(Failed, "After %d tries at a fix, %s still has %s open.", r.Fixes, r.Name(), open)
		if !s.Run.Resumable() {
			return v.then("Push a fix, or "+s.Maintainer()+" can comment", command.Waive.With(r.Verdict.Open[0].ID, "REASON"))
		}
		return v.then("Push a fix, or "+s.Maintainer()+" can waive each with a reason or comment", command.Retry.With(r.Verdict.Open[0].ID, "GUIDANCE"))
	case state.ToFix:
		if v := CanFix(s); !v.OK() {
			return verdict(Failed, "In %s, %s must be fixed or waived. %s", r.Name(), open, v.Reason).then(v.Next, v.Command)
		}
	case state.ToReview:
		if v := CanVerify(s); !v.OK() {
			return v
		}
		if !s.ReviewsWanted() {
			return verdict(Waiting, "%s, but what landed still needs %s.", stopped(s), r.Name()).
				then("Someone with write access can comment", command.Review.With())
		}
	}
	if len(r.Verdict.Open) > 0 && r.Verdict.Complete {
		return verdict(Waiting, "Waiting for a fix of %s from %s.", open, r.Name())
	}
	return verdict(Waiting, "Waiting for %s.", r.Name())
}

// diffReviews returns the first of the worst verdicts on the reviews that the merge waits for.
func diffReviews(s *state.State) (worst Verdict) {
	for _, review := range s.Reviews {
		if v := DiffReview(s, review); v.Outcome > worst.Outcome {
			worst = v
		}
	}
	return worst
}

// SummaryDue reports whether all is done, and the Completion Summary has yet to land in the plan.
// Planlane commits it only under a request and an approval of this revision, not after every push.
func SummaryDue(s *state.State) bool {
	final := s.FinalReview()
	if final == nil || final.Summarized || s.UncleanReview() != nil {
		return false
	}
	return s.Run.Stands() && first(s, CanMarkDone, Approval).OK() && !s.NeedsVerifying()
}
