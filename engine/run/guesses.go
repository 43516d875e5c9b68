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

// overtookOneOf reports whether a lane ran ahead of one of these. Once it has landed, their work must not break it.
func (s *scheduler) overtookOneOf(lane *state.Lane, written map[string]bool) bool {
	return s.Reordered() && slices.ContainsFunc(s.Plan.Reordering.Overtakes[lane.ID], func(id string) bool { return written[id] })
}

// excuseEarlyLanes has each lane that failed ahead of its turn run again in it, before a person is asked.
func (j *judgement) excuseEarlyLanes(lanes []ledger.LaneRecord) {
	ownFault := []ledger.Cause{"", ledger.Asked, ledger.Blocked, ledger.NeedsScope, ledger.Held}
	for i := range lanes {
		lane := &lanes[i]
		if failed(*lane) && len(j.order.Wave().Early[lane.ID]) > 0 && slices.Contains(ownFault, lane.Cause) {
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
	secondChance := len(order.Matrix()) == 0 && !slices.ContainsFunc(order.LaneIDs(), j.state.StartedTooEarly)
	var verdict ledger.LaneRecord
	switch {
	case at >= 0 && len(order.Jobs()) > 1:
		verdict = ledger.LaneRecord{Cause: ledger.FailedTogether, Problem: "its wave's lanes passed alone and failed together"}
	case at >= 0 && secondChance:
		verdict = lanes[at]
		verdict.Cause = ledger.TooEarly
		verdict.Problem = "it passed alone, and fails with the work that has landed since"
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
