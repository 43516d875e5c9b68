package gate

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/rules"
	"planlane/engine/state"
)

// Fixable passes when there is work that a fix command could change. Like a run, the fix then waits for the review and the approval.
func Fixable(s *state.State) Verdict {
	if v := first(s, Runnable, Chosen); !v.OK() {
		return v
	}
	switch {
	case s.Dismissal != nil:
		return verdict(Failed, "The plan was dismissed.").then("To take it up again, comment:", command.Run.With())
	case len(s.FixableLanes()) == 0:
		return verdict(Failed, "No lane is done yet, so there is no work to fix.").then("To change the plan, push to it or comment:", command.Plan.With("GUIDANCE"))
	case s.Run.Status == state.NotRequested:
		return verdict(Failed, "Planlane has not run or verified this work yet.").then("First comment:", command.Verify.With())
	}
	return Verdict{}
}

// RequestedFix passes unless the fix that a maintainer asked for is waiting, at work or failed.
func RequestedFix(s *state.State) Verdict {
	if !s.Fix.Unmet() {
		return Verdict{}
	}
	switch order := s.Fix.Order; {
	case order == nil:
		return first(s, CanFix, marksLand, always(verdict(Waiting, "Waiting for the fix that %s asked for to start.", s.Fix.Actor)))
	case order.Open():
		return verdict(Waiting, "Waiting for the fix that %s asked for.", s.Fix.Actor)
	default:
		return failedFix(s, order)
	}
}

// marksLand fails while a lane cannot be marked done in the plan. No other work starts until it is.
func marksLand(s *state.State) Verdict {
	for _, failure := range s.Failures {
		if failure.Order.Is(ledger.KindMarkDone) {
			return failureVerdict(s, failure)
		}
	}
	return Verdict{}
}

func failedFix(s *state.State, order *ledger.Order) Verdict {
	v := verdict(Failed, "%s", order.Reason)
	can := s.Maintainer() + " can comment"
	var record ledger.LaneRecord
	if own := order.Lane(ledger.FixLane); own != nil {
		record = *own
	}
	lanes := order.LaneIDs()
	wants := slices.DeleteFunc(slices.Clone(record.Wants), func(path string) bool { return rules.MayWrite(s.Scoped, lanes, path) == nil })
	switch {
	case len(wants) > 0:
		return v.then("To let the next try write those files, "+can, command.Allow.With(command.Quote(lanes[0]), command.Quote(pathsToOffer(wants)...)))
	case record.Cause == ledger.Asked:
		return v.then("To answer, "+can, command.Fix.With("ANSWER"))
	}
	goOn := "To go on without it, repeat " + repeatRequest(s) + ". "
	if s.Fix.Reason == "" {
		// The checks and threads that it was for may be gone, and a bare command would then be refused.
		return v.then(goOn+"To try again, "+can, command.Fix.With("GUIDANCE"))
	}
	return v.then(goOn+"To try again, with any guidance after it, "+can, command.Fix.With())
}
