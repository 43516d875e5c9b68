package state

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
)

// Reusable returns the result of an earlier try on this revision that can stand for the job's first lanes. It has no Lanes if there is none.
func (s *State) Reusable(job []string) ledger.Reused {
	earlier, index := s.lastTryOf(job)
	if earlier == nil || wasRefused(earlier, index) {
		return ledger.Reused{}
	}
	tried := earlier.Jobs()[index]
	// stands reports whether the job still starts with so many of the tried lanes, and nobody has asked to run one of them again.
	stands := func(count int) bool {
		return count <= len(job) && slices.Equal(tried[:count], job[:count]) && !s.retriedSince(earlier, tried[:count])
	}

	reused := ledger.Reused{Order: earlier.ID, RunID: earlier.RunID, Index: index, Commit: earlier.Commit}
	for _, id := range tried {
		lane := earlier.Lane(id)
		if lane == nil {
			break
		}
		reused.Held = lane.Cause == ledger.Held && s.allowedAll(lane) && stands(reused.Lanes+1)
		passed := lane.Problem == "" || lane.Cause.KeepsWork()
		if passed || reused.Held {
			reused.Lanes++
		}
		if !passed || reused.Held {
			break
		}
	}
	if older := earlier.ReusedFor(index); older != nil && reused.Lanes <= older.Lanes {
		reused = *older
	}
	// Each try built on the one before, so an older one holds fewer lanes.
	for !stands(reused.Lanes) {
		older := s.record.Order(reused.Order).ReusedFor(reused.Index)
		if older == nil {
			return ledger.Reused{}
		}
		reused = *older
	}
	return reused
}

// ReusableJob returns the lanes, from this one on, that an earlier job did and that need not be done again.
func (s *State) ReusableJob(first string) []string {
	if s.Lane(first).LastFailure == nil {
		return nil
	}
	earlier, index := s.lastTryOf([]string{first})
	if earlier == nil {
		return nil
	}
	tried := earlier.Jobs()[index]
	return tried[:s.Reusable(tried).Lanes]
}

// lastTryOf returns the last wave on this revision that had a job with the same first lane and did not land, and that job's index.
func (s *State) lastTryOf(job []string) (_ *ledger.Order, index int) {
	for i := range slices.Backward(s.record.Orders) {
		order := &s.record.Orders[i]
		// An order that ended with no results changed nothing of what could be reused before it.
		leftResults := order.Outcome != ledger.Passed && len(order.Lanes) > 0
		if !order.Is(ledger.KindWave) || order.Revision != s.Revision.Number || !leftResults {
			continue
		}
		if index := slices.IndexFunc(order.Jobs(), func(other []string) bool { return other[0] == job[0] }); index >= 0 {
			return order, index
		}
	}
	return nil, 0
}

// wasRefused holds for a job's files as one. And if the wave broke a lane that had landed, any of its jobs may be to blame.
func wasRefused(order *ledger.Order, job int) bool {
	return slices.ContainsFunc(order.Lanes, func(lane ledger.LaneRecord) bool {
		failedWhenReused := lane.Cause == ledger.TooEarly && !slices.Contains(order.ToRun(job), lane.ID)
		refused := lane.Cause == ledger.Rejected || lane.Cause == ledger.Collided || failedWhenReused
		return refused && (slices.Contains(order.Jobs()[job], lane.ID) || !order.HasLane(lane.ID))
	})
}

func (s *State) retriedSince(order *ledger.Order, lanes []string) bool {
	for _, c := range s.record.Accepted(order.CommandCount) {
		if c.Verb == command.Retry && slices.Contains(lanes, c.Target) {
			return true
		}
	}
	return false
}

// LandedSince returns the lanes whose work, or its fix, is not known to be in this commit.
func (s *State) LandedSince(commit string) (ids []string) {
	since := map[string]*ledger.Order{}
	for _, order := range s.Ended {
		if order.Landed() {
			since[order.Landing] = order
		}
	}
	// An update from the base breaks the chain of landings. Going backwards, that only leaves more to verify.
	for order := since[commit]; order != nil; order = since[order.Parent()] {
		delete(since, order.Landing)
	}
	for _, order := range since {
		ids = append(ids, order.LaneIDs()...)
	}
	slices.Sort(ids)
	return ids
}

// ReusedRecord returns what a lane reported in the try that its reused work comes from, or nil.
func (s *State) ReusedRecord(reused *ledger.Reused, id string) *ledger.LaneRecord {
	if earlier := s.record.Order(reused.Order); earlier != nil {
		return earlier.Lane(id)
	}
	return nil
}
