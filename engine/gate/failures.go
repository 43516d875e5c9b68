package gate

import (
	"cmp"
	"slices"
	"strings"

	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// failureVerdict says what failed, and the likeliest way on.
func failureVerdict(s *state.State, failure state.Failure) Verdict {
	order := failure.Order
	// Running them all again would not answer these.
	at := slices.IndexFunc(failure.Lanes, func(l *ledger.LaneRecord) bool { return len(l.Wants) > 0 || l.Cause == ledger.Asked })
	if at < 0 && len(failure.Lanes) != 1 {
		return Recovery(s, order, nil, order.Reason)
	}
	lane := failure.Lanes[max(at, 0)]
	if len(state.AtFault(order)) == 1 {
		return Recovery(s, order, lane, order.Reason)
	}
	return Recovery(s, order, lane, Trouble(lane)+": "+wording.Sentence(lane.Problem))
}

// Trouble says in a few words how a lane stopped.
func Trouble(lane *ledger.LaneRecord) string {
	switch lane.Cause {
	case ledger.Asked:
		return "Lane " + lane.ID + " has a question"
	case ledger.Blocked:
		return "Lane " + lane.ID + " is blocked"
	case ledger.Held, ledger.NeedsScope:
		return "Lane " + lane.ID + " stopped"
	}
	return "Lane " + lane.ID + " failed"
}

// maxPathsOffered keeps a command short enough to read. The next ones are offered once these are allowed.
const maxPathsOffered = 5

// pathsToOffer covers a list too long to allow a few at a time by its folders, the deepest that will fit.
func pathsToOffer(wants []string) []string {
	const deepest = 6
	if len(wants) <= 4*maxPathsOffered {
		return wants[:min(len(wants), maxPathsOffered)]
	}
	var folders []string
	for depth := deepest; depth > 0; depth-- {
		folders = make([]string, len(wants))
		for i, name := range wants {
			segments := strings.SplitAfter(name, "/")
			folders[i] = cmp.Or(strings.Join(segments[:min(depth, len(segments)-1)], ""), name)
		}
		folders = plan.Distinct(folders)
		if len(folders) <= maxPathsOffered {
			break
		}
	}
	return folders[:min(len(folders), 2*maxPathsOffered)]
}

// Recovery is the verdict on a lane that failed in an order, or with a nil lane on the order, with the way to go on.
func Recovery(s *state.State, order *ledger.Order, lane *ledger.LaneRecord, reason string) Verdict {
	v := verdict(Failed, "%s", reason)
	can := s.Maintainer() + " can comment"
	if order.FailedBefore() {
		return v.then("Push a fix or, if the first wave will make it pass, "+can, repeatRequest(s))
	}
	canRetry := s.Run.Resumable() && Runnable(s).OK() && slices.Contains(state.AtFault(order), lane)
	// No model mends a lane that people are still writing.
	if !canRetry || order.Is(ledger.KindVerification) && s.Lane(lane.ID).ToDo() {
		return v.then("Push a fix or, to try again, "+can, repeatRequest(s))
	}
	id := command.Quote(lane.ID)
	switch wants := s.StillWanted(lane); {
	case order.Kind() == ledger.KindVerification:
		return v.then("Push a fix, waive it or, to have a model fix it, "+can, command.Retry.With(id))
	case len(wants) > 0:
		what := "To run it again with those files, "
		if lane.Cause == ledger.Held {
			what = "To land its work as it is, "
		}
		return v.then(what+can, command.Allow.With(id, command.Quote(pathsToOffer(wants)...)))
	case lane.Cause == ledger.Asked:
		return v.then("To answer, "+can, command.Retry.With(id, "ANSWER"))
	case lane.Cause == ledger.Environment || lane.Cause == ledger.Blocked:
		return v.then("Once that is fixed, "+can, command.Retry.With(id))
	}
	return v.then("To try again, with any guidance after it, "+can, command.Retry.With(id))
}
