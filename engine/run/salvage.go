package run

import (
	"slices"

	"planlane/engine/ledger"
	"planlane/engine/state"
)

// Salvage records the lanes that had passed in the jobs of a wave when it was cancelled, so that they need not be paid for again.
// It vouches for nothing: their files are judged and verified when they are reused. What they spent is in the order's bill.
func Salvage(s *state.State, order *ledger.Order, results Results) {
	j := &judgement{Finished: &Finished{Results: results}, state: s, order: order}
	proofs := byID(results.of(order.ID, ledger.VerifyArtifact).Lanes)
	for _, job := range order.Matrix() {
		result := j.job(order, job)
		disproved := slices.ContainsFunc(order.Jobs()[job], func(id string) bool { return failed(proofs[id]) })
		if result.Problem != "" || disproved {
			continue
		}
		reported := byID(result.Lanes)
		var passed []ledger.LaneRecord
		for _, id := range order.ToRun(job) {
			lane, found := reported[id]
			if !found || failed(lane) {
				break
			}
			passed = append(passed, sanitizeLane(accountOf(id, &lane)))
		}
		if len(passed) > 0 {
			order.Lanes = slices.Concat(order.Lanes, j.reusedLanes(job), passed)
			noteWritten(order, job, result.Changes)
		}
	}
}

// noteWritten records the paths of a wave's job, by which a later revision tells whether a push has touched its work.
func noteWritten(order *ledger.Order, job int, changes []ledger.Change) {
	if order.Wrote == nil {
		order.Wrote = map[int][]string{}
	}
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	slices.Sort(paths)
	order.Wrote[job] = sanitizeList(slices.Compact(paths), ledger.MaxChanges, sanitizeLine)
}

// excuseStaleWork has each lane whose work from before a push no longer passes run again, before a person is asked.
func (j *judgement) excuseStaleWork(lanes []ledger.LaneRecord) {
	stale := map[string]bool{}
	for _, work := range j.order.Wave().Reused {
		for _, id := range j.order.Jobs()[work.Job][:work.Lanes] {
			stale[id] = j.state.PredatesPush(&work)
		}
	}
	for i := range lanes {
		if lane := &lanes[i]; stale[lane.ID] && lane.Cause == ledger.Rejected {
			lane.Cause = ledger.Collided
			lane.Problem = "its work from before the push does not hold on the new head: " + lane.Problem
		}
	}
}
