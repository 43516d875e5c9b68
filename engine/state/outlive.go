package state

import (
	"slices"
	"time"

	"planlane/engine/ledger"
)

// This file says which passing work outlives a push. Such work is still verified on the new head, under a new approval.

// resultsLast is a day short of how long the work workflow keeps its artifacts.
const resultsLast = 13 * 24 * time.Hour

// CommitsOfUnlandedWork returns the commits, from before a push, on which work was done that may be reused.
// Facts.ChangedSince needs an entry for each.
func CommitsOfUnlandedWork(record *ledger.Record, head string, now time.Time) (commits []string) {
	landed := map[string]bool{}
	pushed := !record.Current().Has(head)
	for i := range record.Orders {
		order := &record.Orders[i]
		// A planner's commit starts a new revision, as does a landing that was cancelled too late.
		keepsRevision := order.Landing == head && order.Open() && !order.Is(ledger.KindPlanning)
		pushed = pushed && !keepsRevision
		if order.Is(ledger.KindWave) && order.Outcome == ledger.Passed {
			for _, id := range order.LaneIDs() {
				landed[id] = true
			}
		}
	}
	for i := range record.Orders {
		order := &record.Orders[i]
		predatesPush := pushed || order.Revision != record.Current().Number
		resultsUnread := order.Unaccounted > 0 && order.RunID != 0 && !record.BillOf(order).Final
		mayHaveWork := order.Is(ledger.KindWave) && (len(order.Wrote) > 0 || resultsUnread)
		isFresh := order.Open() || now.Sub(order.EndedAt) < resultsLast
		if predatesPush && mayHaveWork && isFresh && slices.ContainsFunc(order.LaneIDs(), func(id string) bool { return !landed[id] }) {
			commits = append(commits, order.Commit)
		}
	}
	slices.Sort(commits)
	return slices.Compact(commits)
}

// asksTheSame reports whether these lanes of an order from an earlier revision would be given the same work now.
func (s *State) asksTheSame(order *ledger.Order, lanes []string) bool {
	then := s.record.Revision(order.Revision)
	if then.Base != s.Revision.Base || then.Policy != s.Revision.Policy || !s.isOfThisPlan(order) {
		return false
	}
	return !s.AnyLane(lanes, func(lane *Lane) bool {
		edited := order.Wave().TaskDigests[lane.ID] != s.Plan.Plan.TaskDigest(lane.Lane)
		narrowed := slices.ContainsFunc(order.Allowed()[lane.ID], func(path string) bool { return !slices.Contains(lane.Allowed, path) })
		// Whoever took a landed lane's tick back wants it done again.
		return edited || narrowed || lane.Landed
	})
}

// isUntouched reports whether the head has each of the work's files as its job found them.
func (s *State) isUntouched(work ledger.Reused) bool {
	changed, isRead := s.ChangedSince[work.Commit]
	paths, isKnown := s.record.Order(work.Order).Wrote[work.Index]
	return isRead && isKnown && !slices.ContainsFunc(paths, func(path string) bool { return changed[path] })
}

// PredatesPush reports whether reused work was done on an earlier revision.
func (s *State) PredatesPush(work *ledger.Reused) bool {
	return s.record.Order(work.Order).Revision != s.Revision.Number
}

// KeptOverPush returns the lanes that have yet to start, and whose work from an earlier revision will be reused.
func (s *State) KeptOverPush() (ids []string) {
	for _, lane := range s.Lanes {
		try := s.lastTries[lane.ID]
		if try.order == nil || try.order.Revision == s.Revision.Number {
			continue
		}
		kept := s.ReusableJob(lane.ID)
		if !s.AnyLane(kept, func(l *Lane) bool { return !l.CanRun() || l.Running != nil }) {
			ids = append(ids, kept...)
		}
	}
	return ids
}
