package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planlane/catalog"
	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// What the ledger keeps of a result.
const (
	maxLineBytes     = 500
	maxEvidenceBytes = 2000
	maxFindings      = 200
	maxGradeBytes    = 100_000
	maxOutputs       = 20
	maxNotes         = 10
	// maxCount is far above any budget, and far below where a sum could overflow.
	maxCount = 1 << 40
)

// Results holds, by artifact name, what the jobs of a run handed back.
// An artifact that could not be read has only a Problem.
type Results map[string]ledger.Result

// Finished is all that it takes to judge an order whose run has ended.
type Finished struct {
	Results Results
	// Kept holds, by run, the artifacts that the order's kept results name.
	Kept map[int64]Results
	// Moved holds, for each earlier commit that a result was made on, the paths that differ on the head.
	Moved map[string]map[string]bool
}

// Artifacts names the results that an order's run must leave.
func Artifacts(order *ledger.Order) []string {
	if order.IsReview() {
		return []string{ledger.ReviewArtifact}
	}
	names := []string{ledger.VerifyArtifact}
	for _, job := range order.Matrix() {
		names = append(names, ledger.LaneArtifact(job))
	}
	return names
}

func (r Results) of(order, artifact string) ledger.Result {
	result, found := r[artifact]
	switch {
	case !found:
		return ledger.Result{Problem: "its job left no result"}
	case result.Order != order:
		return ledger.Result{Problem: cmp.Or(result.Problem, "its result is for another order")}
	}
	return result
}

// job returns the result of one of the order's jobs, which may be wholly kept.
func (r *Finished) job(order *ledger.Order, job int) ledger.Result {
	if len(order.ToRun(job)) > 0 {
		return r.Results.of(order.ID, ledger.LaneArtifact(job))
	}
	kept := order.ReusedFor(job)
	return ledger.Result{Order: order.ID, Changes: kept.Changes(r.source(kept))}
}

func (r *Finished) source(kept *ledger.Reused) ledger.Result {
	return r.Kept[kept.RunID].of(kept.Order, ledger.LaneArtifact(kept.Index))
}

// Unaccounted counts the order's budgets for which its run gave no account. Results may be nil.
func Unaccounted(order *ledger.Order, results Results) (budgets int) {
	budgets = max(0, len(order.Panel().Reviewers)-len(results.of(order.ID, ledger.ReviewArtifact).Answers))
	for _, job := range order.Matrix() {
		budgets += max(0, len(order.Records(job))-len(results.of(order.ID, ledger.LaneArtifact(job)).Lanes))
	}
	return budgets
}

// Answers returns one answer, fit to be stored, for each reviewer that the order asked.
func Answers(order *ledger.Order, results Results) []ledger.Answer {
	result := results.of(order.ID, ledger.ReviewArtifact)
	answers := make([]ledger.Answer, len(order.Panel().Reviewers))
	for i, key := range order.Panel().Reviewers {
		answer := ledger.Answer{Usage: ledger.Usage{Model: key}, Problem: cmp.Or(result.Problem, "it gave no answer")}
		if at := slices.IndexFunc(result.Answers, func(a ledger.Answer) bool { return a.Usage.Model == key }); at >= 0 {
			answer = result.Answers[at]
		}
		if len(answer.Findings) > maxFindings {
			// Cutting the list could drop a blocker.
			answer.Findings, answer.Problem = nil, fmt.Sprintf("it reported more than %d findings", maxFindings)
		}
		answer.Usage, answer.Problem, answer.Summary = keptUsage(answer.Usage), kept(answer.Problem, maxLineBytes), kept(answer.Summary, maxEvidenceBytes)
		answer.Findings = keptList(answer.Findings, maxFindings, keptFinding)
		if order.Kind() == ledger.KindDiffReview {
			// No lane is left to advise of a fault in its diff.
			for i := range answer.Findings {
				answer.Findings[i].Lane = ""
			}
		}
		takeRulings(&answer, order.Panel().Questions)
		answer.Dropped = keptList(answer.Dropped, maxFindings, func(x ledger.DroppedFinding) ledger.DroppedFinding {
			return ledger.DroppedFinding{ReviewFinding: keptFinding(x.ReviewFinding), By: keptLine(x.By), Why: keptLine(x.Why)}
		})
		// The more criteria, the less of each one's evidence.
		evidence := min(maxLineBytes, maxGradeBytes/max(len(answer.Criteria), 1))
		answer.Criteria = keptList(answer.Criteria, plan.MaxLanes, func(x ledger.Criterion) ledger.Criterion {
			return ledger.Criterion{Index: x.Index, Grade: ledger.Grade(kept(string(x.Grade), 2*len(ledger.Partial))), Evidence: kept(x.Evidence, evidence)}
		})
		answers[i] = answer
	}
	return answers
}

// kept makes a job's text fit for a ledger that anyone who can read the repository can read.
func kept(text string, limit int) string {
	text = catalog.Redact(text[:min(len(text), 2*limit)])
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

func keptLine(text string) string { return kept(text, maxLineBytes) }

func keptList[T any](items []T, limit int, keep func(T) T) (list []T) {
	for _, item := range items[:min(len(items), limit)] {
		list = append(list, keep(item))
	}
	return list
}

func keptFinding(x ledger.ReviewFinding) ledger.ReviewFinding {
	// A reviewer must not be able to put a new finding under the id of a waived one.
	x.ID = ""
	x.Lane = keptLine(x.Lane)
	x.Severity = ledger.ReviewSeverity(keptLine(string(x.Severity)))
	x.Path, x.Title, x.Evidence = keptLine(x.Path), keptLine(x.Title), kept(x.Evidence, maxEvidenceBytes)
	return x
}

func keptUsage(u ledger.Usage) ledger.Usage {
	u.Model, u.Requested, u.Observed = keptLine(u.Model), keptLine(u.Requested), keptLine(u.Observed)
	// A negative count would give budget back.
	u.Requests, u.USD = max(u.Requests, 0), min(max(u.USD, 0), maxCount)
	u.InputTokens, u.OutputTokens = min(max(u.InputTokens, 0), maxCount), min(max(u.OutputTokens, 0), maxCount)
	return u
}

func keptLane(lane ledger.LaneRecord) ledger.LaneRecord {
	lane.Usage, lane.Problem, lane.Cause = keptUsage(lane.Usage), keptLine(lane.Problem), ledger.Cause(keptLine(string(lane.Cause)))
	lane.Command, lane.Output = kept(lane.Command, maxEvidenceBytes), kept(lane.Output, ledger.MaxOutputBytes)
	lane.Summary, lane.Seconds = kept(lane.Summary, maxEvidenceBytes), min(max(lane.Seconds, 0), int(longestJob.Seconds()))
	lane.Deviations, lane.Discoveries = keptList(lane.Deviations, maxNotes, keptLine), keptList(lane.Discoveries, maxNotes, keptLine)
	lane.Unlisted = keptList(lane.Unlisted, ledger.MaxChanges, keptLine)
	lane.Added = keptList(lane.Added, MaxUnlisted, keptLine)
	lane.Missing = keptList(lane.Missing, MaxUnlisted, keptLine)
	lane.Excuse = kept(lane.Excuse, maxEvidenceBytes)
	lane.Rebuttal = kept(lane.Rebuttal, 2*maxEvidenceBytes)
	lane.Corrections = keptList(lane.Corrections, maxCorrections, keptCorrection)
	if tests := lane.ChangedTests; tests != nil {
		lane.ChangedTests = &ledger.ChangedTests{
			Paths:   keptList(tests.Paths, MaxUnlisted, keptLine),
			Command: keptLine(tests.Command),
			Output:  kept(tests.Output, ledger.MaxOutputBytes),
		}
	}
	return lane
}
