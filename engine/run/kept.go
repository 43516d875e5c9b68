package run

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
)

// kept returns the result of an earlier try on this revision that can stand for the job's first lanes.
func (s *scheduler) kept(job []string) (kept ledger.Reused, found bool) {
	index := -1
	earlier := s.f.Record.LastOrder(func(o *ledger.Order) bool {
		if o.Kind() != ledger.KindWave || o.Revision != s.f.Record.Current().Number || o.Outcome == ledger.Passed {
			return false
		}
		index = slices.IndexFunc(o.Jobs(), func(other []string) bool { return other[0] == job[0] })
		// An order that ended with no results changed nothing of what was kept before it.
		return index >= 0 && len(o.Lanes) > 0
	})
	if earlier == nil {
		return kept, false
	}
	tried, all := earlier.Jobs()[index], earlier.LaneIDs()
	// A job's files are rejected as one. And if the wave broke a lane that had landed, any of its jobs may be to blame.
	if slices.ContainsFunc(earlier.Lanes, func(lane ledger.LaneRecord) bool {
		refused := lane.Cause == ledger.Rejected || lane.Cause == ledger.Collided
		return refused && (slices.Contains(tried, lane.ID) || !slices.Contains(all, lane.ID))
	}) {
		return kept, false
	}

	kept = ledger.Reused{Order: earlier.ID, RunID: earlier.RunID, Index: index, Commit: earlier.Commit}
	for _, id := range tried {
		lane := earlier.Lane(id)
		if lane != nil && lane.Cause == ledger.Held && len(lane.Wants) > 0 && len(s.StillWanted(lane)) == 0 && s.stands(earlier, tried[:kept.Lanes+1], job) {
			kept.Lanes, kept.Held = kept.Lanes+1, true
			break
		}
		if lane == nil || lane.Problem != "" && lane.Cause != ledger.Untested {
			break
		}
		kept.Lanes++
	}
	if older := earlier.ReusedFor(index); older != nil && (kept.Lanes <= older.Lanes || !s.stands(earlier, tried[:kept.Lanes], job)) {
		kept = *older
	}
	return kept, kept.Lanes > 0 && s.stands(earlier, tried[:kept.Lanes], job)
}

// stands reports whether the job still starts with these lanes, and nobody has asked to run one of them again.
func (s *scheduler) stands(earlier *ledger.Order, lanes, job []string) bool {
	return len(lanes) <= len(job) && slices.Equal(lanes, job[:len(lanes)]) && !slices.ContainsFunc(s.f.Record.Commands[earlier.CommandCount:], func(c ledger.Command) bool {
		return c.Verb == command.Retry && c.Effect == ledger.Accepted && slices.Contains(lanes, c.Target)
	})
}
