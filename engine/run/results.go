package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planlane/catalog"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// What the ledger keeps of a result.
const (
	maxLineBytes     = 500
	maxEvidenceBytes = 2000
	maxFindings      = 200
	maxOutputs       = 20
)

// Results holds, by artifact name, what the jobs of an order's run handed back.
// An artifact that could not be read has only a Problem.
type Results map[string]ledger.Result

// Artifacts names the results that an order's run must leave.
func Artifacts(order *ledger.Order) []string {
	if order.Kind == ledger.KindReview {
		return []string{ledger.ReviewArtifact}
	}
	names := []string{ledger.VerifyArtifact}
	for job := range order.Jobs {
		names = append(names, ledger.LaneArtifact(job))
	}
	return names
}

func (r Results) of(order *ledger.Order, artifact string) ledger.Result {
	result, found := r[artifact]
	switch {
	case !found:
		return ledger.Result{Problem: "its job left no result"}
	case result.Order != order.ID:
		return ledger.Result{Problem: cmp.Or(result.Problem, "its result is for another order")}
	}
	return result
}

// Answers returns one answer, fit to be stored, for each reviewer that the order asked.
func Answers(order *ledger.Order, results Results) []ledger.Answer {
	result := results.of(order, ledger.ReviewArtifact)
	answers := make([]ledger.Answer, len(order.Reviewers))
	for i, key := range order.Reviewers {
		answer := ledger.Answer{Usage: ledger.Usage{Model: key}, Problem: cmp.Or(result.Problem, "it gave no answer")}
		if at := slices.IndexFunc(result.Answers, func(a ledger.Answer) bool { return a.Usage.Model == key }); at >= 0 {
			answer = result.Answers[at]
		}
		if len(answer.Findings) > maxFindings {
			// Cutting the list could drop a blocker.
			answer.Findings, answer.Problem = nil, fmt.Sprintf("it reported more than %d findings", maxFindings)
		}
		answer.Usage, answer.Problem, answer.Summary = keptUsage(answer.Usage), kept(answer.Problem, maxLineBytes), kept(answer.Summary, maxEvidenceBytes)
		answer.Findings = slices.Clone(answer.Findings)
		for j := range answer.Findings {
			x := &answer.Findings[j]
			x.Severity = ledger.ReviewSeverity(kept(string(x.Severity), maxLineBytes))
			x.Path, x.Title, x.Evidence = kept(x.Path, maxLineBytes), kept(x.Title, maxLineBytes), kept(x.Evidence, maxEvidenceBytes)
		}
		answers[i] = answer
	}
	return answers
}

// Judge checks the results of a lanes or verify order. It returns what to keep
// of each lane and, unless all of it may land, the reason why not.
func Judge(f *gate.Facts, tree *plan.Tree, order *ledger.Order, results Results) (lanes []ledger.LaneRecord, failure string) {
	verify := results.of(order, ledger.VerifyArtifact)
	lanes = judgeJobs(f, tree, order, results, verify)
	if !slices.ContainsFunc(lanes, failed) {
		lanes = judgeProofs(order, verify, lanes)
	}
	var failing []string
	for i := range lanes {
		lane := &lanes[i]
		lane.Usage, lane.Problem, lane.Command = keptUsage(lane.Usage), kept(lane.Problem, maxLineBytes), kept(lane.Command, maxEvidenceBytes)
		if lane.Output = kept(lane.Output, ledger.MaxOutputBytes); len(failing) >= maxOutputs {
			lane.Output = ""
		}
		if failed(*lane) {
			failing = append(failing, lane.ID)
		}
	}
	if len(failing) == 0 {
		return lanes, ""
	}
	failure = fmt.Sprintf("Lane %s failed", failing[0])
	if len(failing) > 1 {
		failure = fmt.Sprintf("Lanes %s failed", gate.List(failing))
	}
	if order.Kind == ledger.KindLanes {
		failure += fmt.Sprintf(", so wave %d did not land", order.Wave)
	}
	return lanes, fmt.Sprintf("%s: %s.", failure, strings.TrimSuffix(lanes[slices.IndexFunc(lanes, failed)].Problem, "."))
}

func failed(lane ledger.LaneRecord) bool { return lane.Problem != "" }

func judgeJobs(f *gate.Facts, tree *plan.Tree, order *ledger.Order, results Results, verify ledger.Result) []ledger.LaneRecord {
	var lanes []ledger.LaneRecord
	wave := NewWave(f.Plan(), tree)
	for job, ids := range order.Jobs {
		result := results.of(order, ledger.LaneArtifact(job))
		problem := result.Problem
		if err := wave.Add(ids, result.Changes); problem == "" && err != nil {
			problem = err.Error()
		}
		if problem == "" && verify.Problem == "" && (len(verify.Applied) != len(order.Jobs) || verify.Applied[job] != ledger.Fingerprint(result.Changes)) {
			problem = "its files are not the ones that the verify job tested"
		}
		reported := byID(result.Lanes)
		for _, id := range ids {
			lane, found := reported[id]
			if !found {
				lane = ledger.LaneRecord{ID: id, Problem: cmp.Or(problem, "its job did not run it")}
			}
			// Only the verify job, which no model ran in, can vouch for a lane.
			lane.Verified, lane.Problem = false, cmp.Or(lane.Problem, problem)
			lanes = append(lanes, lane)
		}
	}
	return lanes
}

func judgeProofs(order *ledger.Order, verify ledger.Result, lanes []ledger.LaneRecord) []ledger.LaneRecord {
	position := map[string]int{}
	for i, lane := range lanes {
		position[lane.ID] = i
		if verify.Problem != "" {
			lanes[i].Problem = "it was not verified: " + verify.Problem
		}
	}
	proofs := byID(verify.Lanes)
	for _, id := range order.Verify {
		i, ran := position[id]
		if !ran {
			i, lanes = len(lanes), append(lanes, ledger.LaneRecord{ID: id})
		}
		lane, proof := &lanes[i], proofs[id]
		if lane.Verified = proof.Verified && proof.Problem == "" && verify.Problem == ""; !lane.Verified {
			lane.Problem = cmp.Or(proof.Problem, "it was not verified: "+cmp.Or(verify.Problem, "the verify job did not run its commands"))
			lane.Command, lane.Output = proof.Command, proof.Output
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

// kept makes a job's text fit for a ledger that anyone who can read the repository can read.
func kept(text string, limit int) string {
	text = catalog.Redact(text[:min(len(text), 2*limit)])
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

func keptUsage(u ledger.Usage) ledger.Usage {
	u.Model, u.Requested, u.Observed = kept(u.Model, maxLineBytes), kept(u.Requested, maxLineBytes), kept(u.Observed, maxLineBytes)
	return u
}
