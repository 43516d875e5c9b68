package checks

import (
	"fmt"
	"slices"

	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/run"
)

// laneState is where a lane stands on the head.
type laneState struct {
	conclusion string
	// words are plain, and may hold users' and models' text.
	words string
	laneTrail
}

// laneTrail is what the ledger holds of a lane.
type laneTrail struct {
	// landed is the order that put its work on the branch, and work the account that it gave.
	landed *ledger.Order
	work   *ledger.LaneRecord
	// try is the latest order since then that still speaks of the head, and result the lane's part in it, if any.
	try    *ledger.Order
	result *ledger.LaneRecord
	// kept is set if the work of that try need not be done again, or was not.
	kept bool
}

// scene is what one rendering knows of the chosen plan's run, worked out once.
type scene struct {
	Pull
	*gate.Progress
	inspections []*gate.Inspection
	// corrected has the commands that now run.
	corrected *plan.Report
	// lanes leaves out those that have yet to start, and those that landed earlier and are not verified on the head.
	lanes map[string]laneState

	sameCode, verified map[string]bool
}

// scene is nil unless a valid plan is chosen.
func (p Pull) scene() *scene {
	f := &p.Facts
	if p.Plan() == nil || p.Plan().Status == plan.Invalid {
		return nil
	}
	s := &scene{Pull: p, Progress: gate.NewProgress(f), lanes: map[string]laneState{}, sameCode: gate.SameCode(f), verified: gate.Verified(f)}
	s.inspections = s.Inspections()
	// Standing corrections can all be made.
	s.corrected, _ = run.Correct(s.Report, run.StandingCorrections(f))
	trails := s.trails()
	for id := range s.Lanes {
		if conclusion, words := s.outcome(id, trails[id]); words != "" {
			s.lanes[id] = laneState{conclusion, words, trails[id]}
		}
	}
	return s
}

func (s *scene) trails() map[string]laneTrail {
	trails, rev := map[string]laneTrail{}, s.Record.Current()
	standing := map[*ledger.Order]bool{}
	for _, setback := range s.Setbacks() {
		standing[setback.Order] = true
	}
	for i := range s.Record.Orders {
		order := &s.Record.Orders[i]
		landed := order.Kind() == ledger.KindWave && order.Outcome == ledger.Passed
		if order.Digest != rev.Digest && (!landed || order.Plan != rev.Plan) {
			continue
		}
		for _, id := range s.subjects(order) {
			if landed {
				trails[id] = laneTrail{landed: order}
			} else {
				trails[id] = laneTrail{landed: trails[id].landed, work: trails[id].work, try: order}
			}
		}
		for j := range order.Lanes {
			record := &order.Lanes[j]
			switch trail := trails[record.ID]; {
			case trail.landed == order:
				trails[record.ID] = laneTrail{landed: order, work: record}
			// A wave can also break a lane that had landed.
			case trail.try == order || standing[order] && order.Kind() == ledger.KindWave && record.Cause == ledger.Rejected:
				trails[record.ID] = laneTrail{landed: trail.landed, work: trail.work, try: order, result: record}
			}
		}
	}
	s.markKept(trails)
	return trails
}

// subjects returns the lanes whose state on the head an order settles.
func (s *scene) subjects(order *ledger.Order) []string {
	here := s.sameCode[order.Commit]
	switch {
	case order.Kind() == ledger.KindWave && (here || order.Outcome == ledger.Passed || order.Revision == s.Record.Current().Number),
		order.Kind() == ledger.KindFix && order.Round() == nil && order.Open():
		return order.LaneIDs()
	case order.Kind() == ledger.KindVerification && here:
		return order.Checks().Verify
	}
	return nil
}

func (s *scene) markKept(trails map[string]laneTrail) {
	for _, order := range s.Record.OrdersWhere(func(o *ledger.Order) bool { return o.Kind() == ledger.KindWave }) {
		for index, job := range order.Jobs() {
			kept := job[:len(job)-len(order.ToRun(index))]
			if first := trails[job[0]]; first.try == order && order.Outcome == ledger.Failed && first.result != nil && first.result.Problem == "" {
				kept = run.KeptOf(&s.Facts, s.Progress, job)
			} else if !order.Open() {
				continue
			}
			for _, id := range kept {
				trail := trails[id]
				trail.kept = trail.try == order
				trails[id] = trail
			}
		}
	}
}

// outcome has no words for a lane of which there is nothing to say on this commit.
func (s *scene) outcome(id string, t laneTrail) (conclusion, words string) {
	switch order := s.Running[id]; {
	case s.Lanes[id].Done:
		return s.outcomeOfDone(id, t)
	case s.Skipped[id] != nil:
		return skipped, "Skipped by " + saidBy(s.Skipped[id])
	case order != nil && t.kept:
		return inProgress, fmt.Sprintf("Its work was kept, and is to land with wave %d", order.WaveNumber())
	case order != nil:
		return inProgress, fmt.Sprintf("Running in wave %d", order.WaveNumber())
	case s.ByHand[id] != nil:
		return neutral, "To be ticked, as done by hand by " + saidBy(s.ByHand[id])
	case s.Blocked[id] != "":
		return neutral, "Blocked, because lane " + s.Blocked[id] + " was skipped"
	case t.try != nil && t.try.Outcome != ledger.Passed:
		return s.outcomeOfTry(id, t)
	}
	return "", ""
}

func (s *scene) outcomeOfDone(id string, t laneTrail) (conclusion, words string) {
	done, proof := "Done", s.Report.Proofs[id]
	if c := s.ByHand[id]; c != nil {
		done = "Done by hand (" + saidBy(c) + ")"
	}
	switch unsettled := t.try != nil && t.try.Outcome != ledger.Passed; {
	case unsettled && t.try.Kind() == ledger.KindWave && t.result != nil && !slices.ContainsFunc(t.try.Jobs(), func(job []string) bool { return slices.Contains(job, id) }):
		return failure, fmt.Sprintf("Wave %d would break it: %s", t.try.WaveNumber(), t.result.Problem)
	case s.verified[id]:
		return success, done + " and verified"
	case s.Waived[id] != nil:
		return neutral, done + ", and its verification waived by " + saidBy(s.Waived[id])
	case unsettled && t.try.Kind() != ledger.KindWave:
		return s.outcomeOfTry(id, t)
	case len(proof.Commands) == 0 && s.ByHand[id] != nil:
		return neutral, done + ", with no command to verify it"
	case s.ByHand[id] == nil && (t.landed == nil || !s.sameCode[t.landed.Landing]):
		return "", ""
	case s.ToDo(proof.After):
		return neutral, done + ", and to be verified once lane " + proof.After + " is done"
	}
	return neutral, done + ", and to be verified together with the other lanes"
}

// outcomeOfTry is for an order that is open and writes no lane, or that did not pass.
func (s *scene) outcomeOfTry(id string, t laneTrail) (conclusion, words string) {
	switch order := t.try; {
	case order.Open() && order.Kind() == ledger.KindFix:
		return inProgress, "Being mended"
	case order.Open():
		return inProgress, "Being verified"
	case order.Outcome == ledger.Cancelled:
		return cancelled, "Cancelled. " + order.Reason
	case t.result == nil:
		return failure, order.Reason
	case t.result.Problem == "" && order.Kind() == ledger.KindVerification:
		return neutral, "Its own commands passed, but the verification as a whole did not"
	case t.result.Problem == "" && t.kept:
		return neutral, fmt.Sprintf("Its own work passed and is kept, but wave %d did not land", order.WaveNumber())
	case t.result.Problem == "":
		return neutral, fmt.Sprintf("Its own work passed, but wave %d did not land", order.WaveNumber())
	case t.result.Cause == ledger.Unreached:
		return neutral, "Not run, because a lane before it in its job stopped"
	case t.result.Cause == ledger.Collided:
		return neutral, "To run again, because " + t.result.Problem
	case order.Kind() == ledger.KindWave && s.isAnswered(id, t):
		return neutral, "Waits for the run to go on"
	}
	return failure, causeWords(t.result.Cause) + ": " + t.result.Problem
}

// isAnswered reports whether a maintainer has retried the lane, or allowed it all that it wanted.
func (s *scene) isAnswered(id string, t laneTrail) bool {
	return s.Retried[id] != nil && slices.Contains(s.Record.Since(t.try), s.Retried[id]) || len(t.result.Wants) > 0 && len(s.StillWanted(t.result)) == 0
}

func causeWords(cause ledger.Cause) string {
	switch cause {
	case ledger.Asked:
		return "Has a question"
	case ledger.Blocked:
		return "Met a blocker"
	case ledger.NeedsScope:
		return "Needs more files"
	case ledger.Held:
		return "Held back"
	case ledger.Environment:
		return "Its environment failed"
	case ledger.Unfinished:
		return "Cut short"
	case ledger.FailedBefore:
		return "Not run"
	case ledger.Untested:
		return "Passed in its job"
	}
	return "Failed"
}
