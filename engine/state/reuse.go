package state

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
)

// Reusable returns the result of an earlier try that can stand for the job's first lanes. It has no Lanes if there is none.
func (s *State) Reusable(job []string) ledger.Reused {
	earlier := s.lastTries[job[0]].order
	index := s.lastTries[job[0]].job
	if earlier == nil || wasRefused(earlier, index) {
		return ledger.Reused{}
	}
	sameRevision := earlier.Revision == s.Revision.Number
	tried := earlier.Jobs()[index]
	// stands reports whether the job still starts with so many of the tried lanes, and nobody has asked to run one of them again.
	stands := func(count int) bool {
		startsAlike := count <= len(job) && slices.Equal(tried[:count], job[:count])
		return startsAlike && !s.retriedSince(earlier, tried[:count]) && (sameRevision || s.asksTheSame(earlier, tried[:count]))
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
	for !stands(reused.Lanes) || !sameRevision && !s.isUntouched(reused) {
		if reused.Held && reused.Lanes > 1 {
			// The same result also has the files as they were before the held lane.
			reused.Held = false
			reused.Lanes--
			continue
		}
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
	last, found := s.lastTries[first]
	if !found {
		return nil
	}
	tried := last.order.Jobs()[last.job]
	return tried[:s.Reusable(tried).Lanes]
}

// try is one job of a wave that did not land.
type try struct {
	order *ledger.Order
	job   int
}

// readTries finds, for each lane, the last such job that started with it.
func (s *State) readTries() {
	s.lastTries = map[string]try{}
	// An order that ended with no results changed nothing of what could be reused before it.
	leftResults := func(o *ledger.Order) bool {
		return o.Is(ledger.KindWave) && o.Outcome != ledger.Passed && len(o.Lanes) > 0
	}
	for _, order := range s.record.OrdersWhere(leftResults) {
		for index, job := range order.Jobs() {
			s.lastTries[job[0]] = try{order, index}
		}
	}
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
