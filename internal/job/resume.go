package job

import (
	"slices"

	"planlane/engine/ledger"
)

// On a person's machine a lane job may be killed at any moment, and is then started again.
// It keeps its result as each lane passes, so that none of them is paid for twice.

// saveProgress writes the result of the lanes that have passed so far.
func (e *editJob) saveProgress() {
	if !e.Local {
		return
	}
	soFar := *e.job
	soFar.result.Lanes = e.result.Lanes[:e.passed]
	if err := soFar.writeResult(); err != nil {
		e.log.printf("%v", err)
	}
}

// restoreProgress takes over the lanes that passed in an earlier start of this job, and what the others have spent.
func (e *editJob) restoreProgress() {
	if !e.Local {
		return
	}
	saved, err := ReadResult(e.ResultOut)
	if err != nil || saved.Order != e.Order.ID || len(saved.Lanes) > len(e.result.Lanes) {
		return
	}
	e.passed = slices.IndexFunc(saved.Lanes, func(lane ledger.LaneRecord) bool { return lane.Problem != "" })
	if e.passed < 0 {
		e.passed = len(saved.Lanes)
	}
	for i, lane := range saved.Lanes {
		e.result.Lanes[i].Usage = lane.Usage
	}
	if e.passed == 0 {
		return
	}
	copy(e.result.Lanes, saved.Lanes[:e.passed])
	e.result.Changes = saved.Changes
	// A lane that was held has a step too.
	lanesBefore := len(e.Order.Jobs()[e.Index]) - len(e.result.Lanes) + e.passed
	e.result.Steps = saved.Steps[:min(len(saved.Steps), max(lanesBefore, 0))]
}

// correctAsPassed puts in place the commands that those lanes corrected.
func (e *editJob) correctAsPassed() error {
	for _, lane := range e.result.Lanes[:e.passed] {
		if err := e.correct(lane.Corrections); err != nil {
			return err
		}
	}
	return nil
}
