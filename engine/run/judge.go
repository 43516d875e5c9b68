package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

// judgement is the check of one order's results.
type judgement struct {
	*Finished
	record *ledger.Record
	order  *ledger.Order
	// report has the scopes that the order's jobs were given.
	report *plan.Report
	wave   *Wave
	verify ledger.Result
}

// Judge checks the results of an order that ran lanes or proofs, against the head's tree. It
// returns what to keep of each lane and, unless all of it may land, the reason why not.
func Judge(f *gate.Facts, tree *plan.Tree, order *ledger.Order, results *Finished) (lanes []ledger.LaneRecord, failure string) {
	j := &judgement{Finished: results, record: f.Record, order: order, report: rules.Widen(f.Plan(), order.Allowed)}
	j.wave, j.verify = NewWave(j.report, tree), results.Results.of(order.ID, ledger.VerifyArtifact)
	for job := range order.Jobs {
		lanes = append(lanes, j.judgeJob(job)...)
	}
	if !slices.ContainsFunc(lanes, failed) {
		lanes = j.judgeProofs(lanes)
	}
	var failing []string
	var cause *ledger.LaneRecord
	for i := range lanes {
		if lanes[i] = keptLane(lanes[i]); len(failing) >= maxOutputs {
			lanes[i].Output = ""
		}
		if lane := &lanes[i]; failed(*lane) && (lane.Cause != ledger.Unreached || cause == nil) {
			failing, cause = append(failing, lane.ID), cmp.Or(cause, lane)
		}
	}
	if cause == nil {
		return lanes, ""
	}
	return lanes, describe(order, failing, cause)
}

func describe(order *ledger.Order, failing []string, first *ledger.LaneRecord) string {
	what := gate.Trouble(first)
	switch {
	case order.Kind == ledger.KindFix:
		what = "The fix failed"
	case len(failing) > 1:
		what = fmt.Sprintf("Lanes %s failed", gate.List(failing))
	}
	if order.Kind == ledger.KindLanes {
		what += fmt.Sprintf(", so wave %d did not land", order.Wave)
	}
	return what + ": " + gate.Sentence(first.Problem)
}

func failed(lane ledger.LaneRecord) bool { return lane.Problem != "" }

func (j *judgement) judgeJob(job int) []ledger.LaneRecord {
	lanes, result := j.keptLanes(job), j.job(j.order, job)
	reported := byID(result.Lanes)
	for _, id := range j.order.Records(job) {
		lane, found := reported[id]
		if !found {
			lane = ledger.LaneRecord{ID: id, Problem: cmp.Or(result.Problem, "its job did not run it")}
		}
		// Only the verify job, which no model ran in, can vouch for a lane.
		lane.Verified, lane.Problem = false, cmp.Or(lane.Problem, result.Problem)
		j.judgeWants(&lane)
		lanes = append(lanes, lane)
	}
	if problem := j.refusal(job, result, slices.ContainsFunc(lanes, failed)); problem != "" {
		for i := range lanes {
			if !failed(lanes[i]) {
				lanes[i].Problem, lanes[i].Cause = problem, ledger.Rejected
			}
		}
	}
	return lanes
}

// keptLanes carries over the accounts of the lanes that were not run again, less what they cost.
func (j *judgement) keptLanes(job int) (lanes []ledger.LaneRecord) {
	kept := j.order.KeptFor(job)
	if kept == nil {
		return nil
	}
	for _, id := range j.order.Jobs[job][:kept.Lanes] {
		lane := ledger.LaneRecord{ID: id}
		if earlier := j.record.Order(kept.Order); earlier != nil && earlier.Lane(id) != nil {
			was := earlier.Lane(id)
			lane.Summary, lane.Deviations, lane.Discoveries = was.Summary, was.Deviations, was.Discoveries
			lane.Usage = ledger.Usage{Model: was.Usage.Model, Requested: was.Usage.Requested, Observed: was.Usage.Observed}
		}
		lanes = append(lanes, lane)
	}
	return lanes
}

// judgeWants keeps the paths that a lane wants only if it lacks them all, and a maintainer could allow them all.
func (j *judgement) judgeWants(lane *ledger.LaneRecord) {
	if !failed(*lane) {
		lane.Cause = ""
	}
	if lane.Cause != ledger.Held && lane.Cause != ledger.NeedsScope || len(lane.Wants) > maxWants || slices.ContainsFunc(lane.Wants, func(path string) bool {
		refusal, refused := errors.AsType[*rules.Refusal](rules.MayWriteIn(j.report, lane.ID, path))
		return !refused || !refusal.OutOfScope || keptLine(path) != path
	}) {
		lane.Wants = nil
	}
}

// refusal says why a job's files may not land, or is "".
func (j *judgement) refusal(job int, result ledger.Result, failed bool) string {
	bases := []string{j.order.Commit}
	if kept := j.order.KeptFor(job); kept != nil {
		if source := j.source(kept); source.Order == "" {
			return "its kept work is gone: " + source.Problem
		}
		bases = append(bases, kept.Commit)
	}
	if err := j.wave.Add(j.order.Jobs[job], result.Changes); err != nil {
		return err.Error()
	}
	for _, change := range result.Changes {
		if slices.ContainsFunc(bases, func(commit string) bool { return j.Moved[commit][change.Path] }) {
			return fmt.Sprintf("%s changed on the branch after the lane had read it", change.Path)
		}
	}
	switch applied := j.verify.Applied; {
	case failed:
	case j.order.Kind == ledger.KindFix && len(result.Changes) == 0:
		return "it changed nothing"
	case j.verify.Problem == "" && (len(applied) != len(j.order.Jobs) || applied[job] != ledger.Fingerprint(result.Changes)):
		return "its files are not the ones that the verify job tested"
	}
	return ""
}

func (j *judgement) judgeProofs(lanes []ledger.LaneRecord) []ledger.LaneRecord {
	position := map[string]int{}
	for i, lane := range lanes {
		position[lane.ID] = i
	}
	proofs := byID(j.verify.Lanes)
	for _, id := range j.order.Verify {
		i, ran := position[id]
		if !ran {
			i, lanes = len(lanes), append(lanes, ledger.LaneRecord{ID: id})
		}
		lane, proof := &lanes[i], proofs[id]
		if lane.Verified = proof.Verified && proof.Problem == "" && j.verify.Problem == ""; !lane.Verified {
			lane.Problem = cmp.Or(proof.Problem, "it was not verified: the verify job did not run its commands")
			lane.Command, lane.Output, lane.Cause = proof.Command, proof.Output, ledger.Rejected
			if proof.Cause == ledger.Environment {
				lane.Cause = ledger.Untested
			}
		}
	}
	for i := range lanes {
		if j.verify.Problem != "" {
			lanes[i].Problem, lanes[i].Cause = "it was not verified: "+j.verify.Problem, ledger.Untested
		}
	}
	return lanes
}

func byID(lanes []ledger.LaneRecord) map[string]ledger.LaneRecord {
	index := make(map[string]ledger.LaneRecord, len(lanes))
	for _, lane := range lanes {
		index[lane.ID] = lane
	}
	return index
}
