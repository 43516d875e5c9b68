package state

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/rules"
)

// Failure is a failed order that holds the run back until a person says how to go on.
type Failure struct {
	Order *ledger.Order
	// Lanes are those at fault of which nobody has said what to do. There are none if the order failed as a whole.
	Lanes []*ledger.LaneRecord
}

// isRepair reports whether the order fixes a failed verification, and not the findings of a review or what a fix command gathered.
func isRepair(order *ledger.Order) bool {
	return order.Is(ledger.KindFix) && order.Round() == nil && !order.Fix().Requested
}

func (s *State) readFailures() {
	for _, order := range s.record.OrdersWhere(s.failedHere) {
		if failure, stands := s.failureOf(order); stands {
			s.Failures = append(s.Failures, failure)
		}
	}
	last := s.record.LastOrder(func(o *ledger.Order) bool {
		return o.Outcome != ledger.Cancelled && (o.Is(ledger.KindVerification) || isRepair(o))
	})
	if last == nil || !s.failedHere(last) || len(s.Failures) > 0 {
		return
	}
	for _, c := range s.commandsAfter(last) {
		if c.Verb == command.Retry && s.Lane(c.Target).Done && !slices.Contains(s.ToRepair, c.Target) {
			s.ToRepair = append(s.ToRepair, c.Target)
		}
	}
}

// failedHere reports whether the order's failure still speaks of the head. A review's fix that fails only uses up a round.
func (s *State) failedHere(o *ledger.Order) bool {
	switch {
	case o.Outcome != ledger.Failed || o.Revision != s.Revision.Number:
		return false
	case o.Is(ledger.KindWave):
		return s.Run.Requested()
	case o.Is(ledger.KindVerification) || isRepair(o):
		return o.Commit == s.Pull.Head
	}
	return o.Is(ledger.KindMarkDone)
}

// failureOf takes off a failed order each lane that a maintainer has since dealt with.
func (s *State) failureOf(order *ledger.Order) (_ Failure, stands bool) {
	verifies := order.Is(ledger.KindVerification)
	answered := map[string]bool{}
	// One fix answers for all the landed lanes that failed on the same command.
	commandsToFix := map[string]bool{}
	resumed := false
	for _, c := range s.commandsAfter(order) {
		if c.Verb.Effect() == command.Starts && len(c.Names) == 0 {
			return Failure{}, false
		}
		switch c.Verb {
		case command.Run:
			resumed = true
			for _, id := range c.Names {
				answered[id] = true
			}
		case command.Waive:
			resumed = resumed || !s.Lane(c.Target).Absent
		case command.Retry, command.Skip, command.Done:
			resumed = true
			answered[c.Target] = true
		}
		if record := order.Lane(c.Target); c.Verb == command.Retry && verifies && record != nil {
			commandsToFix[record.Command] = record.Command != ""
		}
	}
	failure := Failure{Order: order}
	faulty := AtFault(order)
	for _, record := range faulty {
		lane := s.Lane(record.ID)
		leftOut := lane.Skip != nil && !lane.Landed || order.Is(ledger.KindWave) && !lane.Wanted
		waived := verifies && lane.Waiver != nil
		dealtWith := answered[record.ID] || commandsToFix[record.Command] || s.allowedAll(record)
		if !leftOut && !waived && !dealtWith {
			failure.Lanes = append(failure.Lanes, record)
		}
	}
	failedAsAWhole := len(faulty) == 0 && !order.GoesOn()
	return failure, len(failure.Lanes) > 0 || failedAsAWhole && !resumed
}

// AtFault returns the lanes whose own work failed the order.
func AtFault(order *ledger.Order) []*ledger.LaneRecord {
	own := map[string]bool{}
	for _, id := range order.LaneIDs() {
		own[id] = order.Is(ledger.KindWave)
	}
	var lanes []*ledger.LaneRecord
	for i := range order.Lanes {
		lane := &order.Lanes[i]
		blameless := lane.Cause.FollowsAnother() || lane.Cause == ledger.Untested || lane.Cause == ledger.FailedBefore
		onTrial := own[lane.ID] || order.Is(ledger.KindVerification)
		if lane.Problem != "" && onTrial && !blameless {
			lanes = append(lanes, lane)
		}
	}
	return lanes
}

// StillWanted returns the paths that the lane wrote or asked for, and may not yet write.
func (s *State) StillWanted(lane *ledger.LaneRecord) []string {
	return slices.DeleteFunc(slices.Clone(lane.Wants), func(path string) bool { return rules.MayWriteIn(s.Scoped, lane.ID, path) == nil })
}

// allowedAll reports whether the lane stopped for files outside its scope, and has since been allowed them all.
func (s *State) allowedAll(lane *ledger.LaneRecord) bool {
	return len(lane.Wants) > 0 && len(s.StillWanted(lane)) == 0
}

// HasFailed reports whether there is a try to repeat: for a lane that is done, its verification on the head, and else any wave of it.
func (s *State) HasFailed(id string) bool {
	return s.record.LastOrder(func(o *ledger.Order) bool {
		if !s.Lane(id).Done {
			return o.Is(ledger.KindWave) && o.Outcome != ledger.Passed && o.HasLane(id)
		}
		failedOnHead := o.Is(ledger.KindVerification) && o.Outcome == ledger.Failed && o.Commit == s.Pull.Head
		return failedOnHead && o.Lane(id) != nil && o.Lane(id).Problem != ""
	}) != nil
}
