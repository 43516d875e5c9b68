package run

import (
	"cmp"

	"planlane/engine/ledger"
	"planlane/engine/state"
)

// Results holds, by artifact name, what the jobs of a run handed back.
// An artifact that could not be read has only a Problem.
type Results map[string]ledger.Result

// Finished is all that it takes to judge an order whose run has ended.
type Finished struct {
	Results Results
	// Reused holds, by run, the artifacts that the order's reused results name.
	Reused map[int64]Results
	// Moved holds, for each earlier commit that a result was made on, the paths that differ on the head.
	Moved map[string]map[string]bool
}

// Reader is how a host reads what runs left, and how its head came about.
type Reader struct {
	// Results reads the named artifacts of a run.
	Results func(runID int64, names []string) (Results, error)
	// Moved returns the paths that differ between two commits.
	Moved func(from, to string) (map[string]bool, error)
}

// Finished gathers all that it takes to judge an order, whose run has ended, on this head.
func (r Reader) Finished(order *ledger.Order, runID int64, pull state.Pull) (_ *Finished, err error) {
	finished := &Finished{Reused: map[int64]Results{}, Moved: map[string]map[string]bool{}}
	if finished.Results, err = r.Results(runID, Artifacts(order)); err != nil || !order.Writes() || pull.Closed {
		return finished, err
	}
	artifacts := map[int64][]string{}
	commits := []string{order.Commit}
	for _, reused := range order.Wave().Reused {
		artifacts[reused.RunID] = append(artifacts[reused.RunID], ledger.LaneArtifact(reused.Index))
		commits = append(commits, reused.Commit)
	}
	for id, names := range artifacts {
		if finished.Reused[id], err = r.Results(id, names); err != nil {
			return nil, err
		}
	}
	for _, commit := range commits {
		if commit != pull.Head && finished.Moved[commit] == nil {
			if finished.Moved[commit], err = r.Moved(commit, pull.Head); err != nil {
				return nil, err
			}
		}
	}
	return finished, nil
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

// job returns the result of one of the order's jobs, which may be wholly reused.
func (r *Finished) job(order *ledger.Order, job int) ledger.Result {
	if len(order.ToRun(job)) > 0 {
		return r.Results.of(order.ID, ledger.LaneArtifact(job))
	}
	reused := order.ReusedFor(job)
	return ledger.Result{Order: order.ID, Changes: reused.Changes(r.source(reused))}
}

func (r *Finished) source(reused *ledger.Reused) ledger.Result {
	return r.Reused[reused.RunID].of(reused.Order, ledger.LaneArtifact(reused.Index))
}

// Unaccounted counts the order's budgets for which its run gave no account. Results may be nil.
func Unaccounted(order *ledger.Order, results Results) (budgets int) {
	review, reviewers := reviewResult(order, results)
	budgets = max(0, len(reviewers)-len(review.Answers))
	for _, job := range order.Matrix() {
		budgets += max(0, len(order.Records(job))-len(results.of(order.ID, ledger.LaneArtifact(job)).Lanes))
	}
	return budgets
}
