package run

import (
	"cmp"
	"fmt"
	"slices"

	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/state"
)

const reasonChanged = "The pull request changed."

// stoppedBy names whoever gave a stop or a dismiss after the order, or is "".
func stoppedBy(s *state.State, order *ledger.Order) string {
	if halt := s.GivenSince(order, command.Stop, command.Dismiss); halt != nil {
		return "Stopped by " + halt.Actor + "."
	}
	return ""
}

// CancelReason says why an open order must be cancelled, or "" if it may go on.
func CancelReason(s *state.State, order *ledger.Order) string {
	switch {
	case s.Pull.Closed:
		return "The pull request was closed."
	case order.Is(ledger.KindPlanning):
		return whyNoPlanning(s, order)
	case order.Is(ledger.KindPlanReview):
		return whyNoPlanReview(s, order)
	case order.Revision != s.Revision.Number || !speaksOfHead(s, order):
		return reasonChanged
	case s.Dismissal != nil:
		return "The plan was dismissed."
	}
	needs := gate.CanMarkDone
	switch order.Kind() {
	case ledger.KindWave:
		needs = gate.CanRunLanes
	case ledger.KindFix:
		needs = gate.CanFix
	}
	// This holds even if a new request has opened the gate again before any pass saw it closed.
	stopped := stoppedBy(s, order)
	if stopped != "" && order.WritesCode() {
		return stopped
	}
	v := needs(s)
	revoke := s.GivenSince(order, command.Revoke)
	switch {
	case !v.OK() && revoke != nil && !gate.Approval(s).OK():
		return "Stopped by " + revoke.Actor + ", who revoked the approval."
	case !v.OK():
		return v.Reason
	}
	unwanted := whyUnwanted(s, order)
	if unwanted != "" && stopped != "" {
		return stopped
	}
	return unwanted
}

// whyNoPlanning applies no gate on the plan: what the order lands has yet to pass them all.
func whyNoPlanning(s *state.State, order *ledger.Order) string {
	asked := s.Planning.Command
	switch landable := gate.Landable(s); {
	case order.Revision != s.Revision.Number || order.Commit != s.Pull.Head:
		return reasonChanged
	case stoppedBy(s, order) != "":
		return stoppedBy(s, order)
	case asked != nil && !s.IsMaintainer(asked.Actor):
		return asked.Actor + " no longer has the right to ask for it."
	case !landable.OK():
		return landable.Reason
	}
	return ""
}

func whyNoPlanReview(s *state.State, order *ledger.Order) string {
	switch {
	case order.Digest != s.Revision.Digest || order.Panel().ReviewPolicy != s.Config.ReviewPolicy():
		return "The plan or the reviewers changed."
	case s.PlanReview.Stopped:
		return cmp.Or(stoppedBy(s, order), "It was stopped.")
	}
	return ""
}

// speaksOfHead reports whether the order's results could still apply to the head.
func speaksOfHead(s *state.State, order *ledger.Order) bool {
	switch {
	case order.Landing != "":
		return order.Parent() == s.Pull.Head
	case order.Is(ledger.KindDiffReview):
		return true
	case order.Is(ledger.KindVerification):
		return s.Head.SameCode[order.Commit]
	}
	return s.Head.LandedFrom[order.Commit]
}

func whyUnwanted(s *state.State, order *ledger.Order) string {
	const notDue = "It is no longer due."
	switch work := order.Work.(type) {
	case ledger.Wave:
		if len(work.Early) > 0 && !s.Reordered() {
			return "No approval stands for the reviewers' order."
		}
		for _, id := range order.LaneIDs() {
			if lane := s.Lane(id); !lane.CanRun() || lane.ByHand != nil {
				return fmt.Sprintf("Lane %s is no longer to be run.", id)
			}
		}
	case ledger.Fix:
		if work.Requested && (s.Fix == nil || s.Fix.Event != order.Request) {
			return notDue
		}
	case ledger.Verification:
		if !gate.VerifyDue(s) || !slices.Equal(work.MarkDone, s.WrittenByPeople()) {
			return "There is nothing to verify for now."
		}
	case ledger.MarkDone:
		if s.AnyLane(work.Lanes, func(l *state.Lane) bool { return !l.ToMark() }) {
			return notDue
		}
	case ledger.Summary:
		if !gate.SummaryDue(s) {
			return notDue
		}
	}
	if round := order.Round(); round != nil && !roundIsDue(s, round) {
		return "Its review is no longer due."
	}
	return ""
}

func roundIsDue(s *state.State, round *ledger.Round) bool {
	if !s.ReviewsWanted() || !s.Reviewing() {
		return false
	}
	// A wave's review that has started is never superseded.
	final := s.FinalReview()
	return !round.Final || final != nil && final.Round.Subject == round.Subject
}
