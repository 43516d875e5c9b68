package run

import (
	"slices"

	"planlane/engine/ledger"
	"planlane/engine/state"
)

// This file makes a wrong guess at the order of lanes cost only time.

// overtaken returns the lanes that came before this one as the plan is written, and that are still to land.
func (s *scheduler) overtaken(id string, before []string) []string {
	if !s.Reordered() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Plan.Reordering.Overtakes[id]), func(earlier string) bool {
		lane := s.Lane(earlier)
		willRun := lane.CanRun() && lane.Wanted && !lane.Manual
		return !willRun || slices.Contains(before, earlier)
	})
}

// outOfOrderWith returns the lanes that this work must not break, if they have landed: those that
// ran ahead of one of its lanes, and those that have landed since a part of it was written.
func (s *scheduler) outOfOrderWith(lanes []string, reused []ledger.Reused) (ids []string) {
	if !s.Reordered() {
		return nil
	}
	ids = s.IDs(func(lane *state.Lane) bool {
		return slices.ContainsFunc(s.Plan.Reordering.Overtakes[lane.ID], func(earlier string) bool { return slices.Contains(lanes, earlier) })
	})
	for _, work := range reused {
		ids = append(ids, s.LandedSince(work.Commit)...)
	}
	return ids
}

// excuseEarlyLanes has each lane that failed ahead of its turn run again in it, before a person is asked.
func (j *judgement) excuseEarlyLanes(lanes []ledger.LaneRecord) {
	ownFault := []ledger.Cause{"", ledger.Asked, ledger.Blocked, ledger.NeedsScope, ledger.Held}
	for i := range lanes {
		lane := &lanes[i]
		// The program that a command cannot find may be one that an earlier lane adds.
		lacksProgram := lane.Cause == ledger.Environment && lane.Command != ""
		mayLackWork := lacksProgram || slices.Contains(ownFault, lane.Cause)
		if failed(*lane) && len(j.order.Wave().Early[lane.ID]) > 0 && mayLackWork {
			lane.Cause = ledger.TooEarly
			lane.Wants = nil
		}
	}
}

// judgeTogether is for a wave of a reordered plan whose lanes have all passed in their own jobs.
// It lands only if it was tested with all that has landed. If it fails, its jobs are tested in halves until the one at fault is alone.
func (j *judgement) judgeTogether(lanes []ledger.LaneRecord) []ledger.LaneRecord {
	order := j.order
	at := slices.IndexFunc(lanes, func(lane ledger.LaneRecord) bool { return lane.Cause == ledger.Rejected && lane.Command != "" })
	// Neither can go on for ever: a lane is ahead of its turn only once, and there are only so many landings.
	aheadOfTurn := len(order.Wave().Early) > 0
	landedSince := slices.ContainsFunc(order.Wave().Reused, func(reused ledger.Reused) bool { return reused.Commit != order.Commit })
	var verdict ledger.LaneRecord
	switch {
	case at >= 0 && len(order.Jobs()) > 1:
		verdict = ledger.LaneRecord{Cause: ledger.FailedTogether, Problem: "its wave's lanes passed alone and failed together"}
	case at >= 0 && (landedSince || aheadOfTurn):
		verdict = lanes[at]
		verdict.Cause = ledger.TooEarly
		if landedSince {
			verdict.Problem = "it passed alone, and fails with the work that has landed since"
		}
	case !slices.ContainsFunc(lanes, failed) && !j.state.Head.SameCode[order.Commit]:
		verdict = ledger.LaneRecord{Cause: ledger.Outdated, Problem: "other work landed while it ran"}
	default:
		return lanes
	}
	// The lanes that had landed are as they were.
	lanes = slices.DeleteFunc(lanes, func(lane ledger.LaneRecord) bool { return !order.HasLane(lane.ID) })
	for i := range lanes {
		unverify(&lanes[i], verdict, verdict.Problem)
		lanes[i].Cause = verdict.Cause
	}
	return lanes
}

// halveSuspects returns, if some of the jobs failed together, half as many of those as were tried. Otherwise it returns them all.
func (s *scheduler) halveSuspects(jobs [][]string) [][]string {
	suspects := slices.DeleteFunc(slices.Clone(jobs), func(job []string) bool { return !s.isSuspect(job) })
	if len(suspects) == 0 {
		return jobs
	}
	tried := len(s.Lane(suspects[0][0]).LastFailure.Jobs())
	return suspects[:min(len(suspects), tried/2)]
}

func (s *scheduler) isSuspect(job []string) bool {
	return s.Lane(job[0]).LastCause() == ledger.FailedTogether
}
