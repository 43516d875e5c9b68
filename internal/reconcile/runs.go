package reconcile

import (
	"context"
	"slices"

	"planlane/engine"
	"planlane/engine/ledger"
	"planlane/engine/run"
	"planlane/internal/gh"
)

// loadRuns fills in the runs that own the open orders and, for those that have ended, their results.
func (r *Reconciler) loadRuns(ctx context.Context, v *view, settling int64) error {
	repo := v.pull.Repository
	if repo.Ledger.Record == nil {
		return nil
	}
	open := repo.Ledger.Record.OpenOrders()
	// One order lands at a time, so until it has, the files of the others are not fetched.
	landing := false
	if at := slices.IndexFunc(open, func(o *ledger.Order) bool { return o.Landing != "" }); at >= 0 {
		buried, err := v.reads.isBuried(open[at], v.pull.Head)
		if err != nil {
			return err
		}
		v.snapshot.Buried, landing = buried, open[at].Landing != v.pull.Head
	}
	open = slices.DeleteFunc(open, func(o *ledger.Order) bool { return o.Landing != "" || o.Kind == ledger.KindNote })
	if len(open) == 0 {
		return nil
	}
	owners, err := r.GitHub.Owners(ctx, repo, open)
	if err != nil {
		return err
	}
	v.snapshot.Runs = map[string]*engine.Run{}
	for _, order := range open {
		owner := owners[order.ID]
		if owner == nil {
			continue
		}
		loaded := &engine.Run{ID: owner.ID, EndedAt: owner.EndedAt}
		if owner.ID == settling && owner.EndedAt.IsZero() {
			loaded.EndedAt = repo.Now
		}
		v.snapshot.Runs[order.ID] = loaded
		if reviews := order.Kind.Jobs() == ledger.KindReview; !loaded.EndedAt.IsZero() && (reviews || !landing) {
			if loaded.Finished, err = r.finished(ctx, v, order, owner.ID); err != nil {
				return err
			}
			landing = landing || !reviews
		}
	}
	return nil
}

// isBuried reports whether the order's landing is an ancestor of the head.
func (l *reads) isBuried(order *ledger.Order, head string) (bool, error) {
	if head == order.Landing || head == order.Parent() {
		return false, nil
	}
	comparison, err := l.compare(order.Landing, head)()
	if _, unrelated := gh.Refusal(err); unrelated {
		return false, nil
	}
	return err == nil && comparison.MergeBase == order.Landing, err
}

func (r *Reconciler) finished(ctx context.Context, v *view, order *ledger.Order, runID int64) (_ *run.Finished, err error) {
	pull := v.pull
	finished := &run.Finished{Kept: map[int64]run.Results{}, Moved: map[string]map[string]bool{}}
	if finished.Results, err = r.GitHub.Results(ctx, runID, run.Artifacts(order)); err != nil || !order.Writes() || pull.Closed {
		return finished, err
	}
	artifacts, commits := map[int64][]string{}, []string{order.Commit}
	for _, kept := range order.Kept {
		artifacts[kept.RunID], commits = append(artifacts[kept.RunID], ledger.LaneArtifact(kept.Index)), append(commits, kept.Commit)
	}
	for id, names := range artifacts {
		if finished.Kept[id], err = r.GitHub.Results(ctx, id, names); err != nil {
			return nil, err
		}
	}
	for _, commit := range commits {
		if commit != pull.Head && finished.Moved[commit] == nil {
			if finished.Moved[commit], err = v.reads.moved(commit, pull.Head); err != nil {
				return nil, err
			}
		}
	}
	return finished, nil
}

// moved returns the paths that differ between two commits.
func (l *reads) moved(from, to string) (map[string]bool, error) {
	paths, err := l.differing(from, to)
	for path := range paths {
		paths[path] = true
	}
	return paths, err
}
