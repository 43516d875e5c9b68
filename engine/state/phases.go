package state

import (
	"slices"

	"planlane/engine/ledger"
)

// Phase is where a lane is in its life, on the head. docs/architecture.md has the diagram.
type Phase string

// The phases of a lane that is not done.
const (
	ToDo Phase = "to do"
	// Manual lanes wait for a person to do them, and Marking ones for Planlane to mark that in the plan.
	Manual  Phase = "manual"
	Marking Phase = "marking"
	Skipped Phase = "skipped"
	// Blocked lanes need one that was skipped.
	Blocked Phase = "blocked"
	Running Phase = "running"
	// Asking lanes stopped with a question, and Held ones wrote or want files that a maintainer must allow.
	Asking Phase = "asking"
	Held   Phase = "held"
	// Reusable lanes passed in a wave that did not land, and will not be paid for again.
	Reusable Phase = "reusable"
)

// The phases of a lane that is done.
const (
	// Landed lanes, whoever wrote them, have yet to be verified on the head.
	Landed   Phase = "landed"
	Verified Phase = "verified"
	Waived   Phase = "waived"
	// Broken lanes failed with the work of a later wave, which therefore did not land.
	Broken Phase = "broken"
)

// The phases that a lane can be in whether it is done or not.
const (
	Verifying Phase = "verifying"
	Fixing    Phase = "fixing"
	Failed    Phase = "failed"
	Cancelled Phase = "cancelled"
	// Waiting lanes were in an order that failed, and need no person of their own to be tried again.
	Waiting Phase = "waiting"
)

func (s *State) readPhases() {
	holdsBack := map[*ledger.Order]bool{}
	for _, failure := range s.Failures {
		holdsBack[failure.Order] = true
	}
	for i := range s.record.Orders {
		order := &s.record.Orders[i]
		switch {
		case order.Is(ledger.KindWave) && order.Outcome == ledger.Passed:
			s.readLanding(order)
		case order.Digest == s.Revision.Digest:
			s.readTry(order, holdsBack[order])
		}
	}
	for _, order := range s.record.OrdersWhere(func(o *ledger.Order) bool { return o.Is(ledger.KindWave) }) {
		s.markReused(order)
	}
	for _, lane := range s.Lanes {
		lane.Phase = s.phaseOf(lane)
	}
}

func (s *State) readLanding(order *ledger.Order) {
	if order.Digest != s.Revision.Digest && order.Plan != s.Revision.Plan {
		return
	}
	for _, lane := range s.planned(order.LaneIDs()...) {
		lane.Landing = order
		lane.Work = nil
		lane.Try = nil
		lane.Result = nil
	}
	for i := range order.Lanes {
		if lane := s.Lane(order.Lanes[i].ID); lane.Landing == order {
			lane.Work = &order.Lanes[i]
		}
	}
}

func (s *State) readTry(order *ledger.Order, holdsBack bool) {
	for _, lane := range s.planned(s.triedBy(order)...) {
		lane.Try = order
		lane.Result = nil
	}
	for i := range order.Lanes {
		record := &order.Lanes[i]
		// A wave can also break a lane that had landed.
		broke := holdsBack && order.Is(ledger.KindWave) && record.Cause == ledger.Rejected
		if lane := s.Lane(record.ID); lane.Try == order || broke && !lane.Absent {
			lane.Try = order
			lane.Result = record
		}
	}
}

// triedBy returns the lanes whose state on the head an order settles.
func (s *State) triedBy(order *ledger.Order) []string {
	onHead := s.Head.SameCode[order.Commit]
	switch {
	case order.Is(ledger.KindWave) && (onHead || order.Revision == s.Revision.Number):
		return order.LaneIDs()
	case isRepair(order) && order.Open():
		return order.LaneIDs()
	case order.Is(ledger.KindVerification) && onHead:
		return order.Checks().Verify
	}
	return nil
}

func (s *State) markReused(order *ledger.Order) {
	for index, job := range order.Jobs() {
		first := s.Lane(job[0])
		firstPassed := first.Try == order && first.Result != nil && first.Result.Problem == ""
		count := 0
		switch {
		case order.Open():
			count = len(job) - len(order.ToRun(index))
		case order.Outcome == ledger.Failed && firstPassed:
			count = s.Reusable(job).Lanes
		}
		for _, lane := range s.planned(job[:count]...) {
			lane.Reused = lane.Try == order
		}
	}
}

func (s *State) phaseOf(lane *Lane) Phase {
	unsettled := lane.Try != nil && lane.Try.Outcome != ledger.Passed
	switch {
	case lane.Done:
		return s.phaseOfDone(lane, unsettled)
	case lane.Skip != nil:
		return Skipped
	case lane.Running != nil:
		return Running
	case lane.ByHand != nil:
		return Marking
	case lane.BlockedBy != "":
		return Blocked
	case unsettled:
		return s.phaseOfTry(lane)
	case lane.Manual:
		return Manual
	}
	return ToDo
}

func (s *State) phaseOfDone(lane *Lane, unsettled bool) Phase {
	inWave := unsettled && lane.Try.Is(ledger.KindWave)
	switch {
	case inWave && lane.Result != nil && !lane.Try.HasLane(lane.ID):
		return Broken
	case lane.Verified:
		return Verified
	case lane.Waiver != nil:
		return Waived
	case unsettled && !inWave:
		return s.phaseOfTry(lane)
	}
	return Landed
}

// phaseOfTry is for a try that did not pass, or that is open and is no wave.
func (s *State) phaseOfTry(lane *Lane) Phase {
	try := lane.Try
	result := lane.Result
	switch {
	case try.Open() && try.Is(ledger.KindFix):
		return Fixing
	case try.Open():
		return Verifying
	case try.Outcome == ledger.Cancelled:
		return Cancelled
	case result == nil:
		return Failed
	case result.Problem == "" && lane.Reused:
		return Reusable
	case result.Problem == "" || result.Cause.FollowsAnother():
		return Waiting
	case try.Is(ledger.KindWave) && s.isAnswered(lane):
		return Waiting
	case result.Cause == ledger.Asked:
		return Asking
	case result.Cause == ledger.Held || result.Cause == ledger.NeedsScope:
		return Held
	}
	return Failed
}

// isAnswered reports whether a maintainer has retried the lane since it failed, or allowed it all that it wanted.
func (s *State) isAnswered(lane *Lane) bool {
	return lane.Retry != nil && slices.Contains(s.commandsAfter(lane.Try), lane.Retry) || s.allowedAll(lane.Result)
}
