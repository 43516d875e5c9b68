package run

import (
	"cmp"
	"slices"

	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// judgeProofs takes in what the verify job says of each lane. It adds a record for each that it only verified.
func (j *judgement) judgeProofs(lanes []ledger.LaneRecord) []ledger.LaneRecord {
	position := map[string]int{}
	proofs := byID(j.verify.Lanes)
	for i := range lanes {
		lane := &lanes[i]
		position[lane.ID] = i
		lane.ChangedTests = proofs[lane.ID].ChangedTests
		if j.order.Kind() == ledger.KindWave {
			lane.Proof = j.proofOf(lane.ID, proofs[lane.ID].Proof)
		}
	}
	for _, id := range j.order.Checks().Verify {
		i, ran := position[id]
		if !ran {
			i = len(lanes)
			lanes = append(lanes, ledger.LaneRecord{ID: id})
		}
		lane := &lanes[i]
		proof := proofs[id]
		lane.Verified = proof.Verified && proof.Problem == "" && j.verify.Problem == ""
		if !lane.Verified {
			unverify(lane, proof, cmp.Or(proof.Problem, "it was not verified: the verify job did not run its commands"))
		}
	}
	for i := range lanes {
		if j.verify.Problem != "" {
			lanes[i].Problem = "it was not verified: " + j.verify.Problem
			lanes[i].Cause = ledger.Untested
		}
	}
	return lanes
}

// proofOf claims no more than the plan and the verify job both bear out.
func (j *judgement) proofOf(id string, reported ledger.Proof) ledger.Proof {
	switch {
	case !j.report.Proofs[id].Own:
		return ledger.NoOwnCheck
	case reported == ledger.Proven || reported == ledger.Passes:
		return reported
	}
	return ledger.NotShown
}

// unverify fails a lane with the command and the output of a failed proof.
func unverify(lane *ledger.LaneRecord, proof ledger.LaneRecord, problem string) {
	lane.Verified = false
	lane.Problem = problem
	lane.Command = proof.Command
	lane.Output = proof.Output
	lane.Cause = ledger.Rejected
	if proof.Cause == ledger.Environment {
		lane.Cause = ledger.Untested
	}
}

// judgeWhole is for an order whose lanes have all verified. It fails them for what is wrong with
// their work together, and returns the same as a sentence, for an order that has no lane.
func (j *judgement) judgeWhole(lanes []ledger.LaneRecord) (failure string) {
	evidence, problem := j.wholeProblem()
	if problem != "" {
		own := j.order.LaneIDs()
		for i := range lanes {
			// Lanes that landed earlier are not to blame for a wave.
			if j.order.Kind() != ledger.KindWave || slices.Contains(own, lanes[i].ID) {
				unverify(&lanes[i], evidence, problem)
			}
		}
		return "Verification failed: " + wording.Sentence(sanitizeLine(problem))
	}
	for i := range lanes {
		lane := &lanes[i]
		if j.lacksRequiredProof(lane) {
			unverify(lane, ledger.LaneRecord{}, "it is not proven, as require_proof asks: no command of its own fails without its work")
		}
	}
	return ""
}

func (j *judgement) wholeProblem() (evidence ledger.LaneRecord, problem string) {
	sameCommand := func(a, b ledger.Correction) bool { return a.Was == b.Was && a.Now == b.Now }
	check := j.verify.ProjectCheck
	switch {
	case j.verify.Problem != "":
		return evidence, j.verify.Problem
	case !slices.EqualFunc(j.verify.Corrections, NewCorrections(j.report, j.reported), sameCommand):
		return evidence, "its corrected commands are not the ones that the verify job ran"
	case len(j.report.ProjectCheck) == 0 || j.order.Checks().CheckPutOff != "":
		return evidence, ""
	case check == nil:
		return evidence, "the verify job did not run the project's own check"
	case !check.Verified || check.Problem != "":
		return *check, "the project's own check did not pass: " + check.Problem
	}
	return evidence, ""
}

func (j *judgement) lacksRequiredProof(lane *ledger.LaneRecord) bool {
	if !j.state.Config.RequireProof || j.order.Kind() != ledger.KindWave {
		return false
	}
	return j.order.HasLane(lane.ID) && j.state.Lane(lane.ID).NeedsProof() && lane.Proof != ledger.Proven
}
