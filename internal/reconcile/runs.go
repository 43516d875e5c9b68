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
	v.snapshot.Runs = map[string]*engine.Run{}
	for _, order := range repo.Ledger.Record.Unbilled() {
		if err := r.loadAccount(ctx, v, order, settling); err != nil {
			return err
		}
	}
	open := repo.Ledger.Record.OpenOrders()
	// One order lands at a time, so until it has, the files of the others are not fetched.
	landing := false
	if at := slices.IndexFunc(open, func(o *ledger.Order) bool { return o.Landing != "" }); at >= 0 {
		buried, err := v.loader.isBuried(open[at], v.pull.Head)
		if err != nil {
			return err
		}
		v.snapshot.Buried = buried
		landing = open[at].Landing != v.pull.Head
	}
	open = slices.DeleteFunc(open, func(o *ledger.Order) bool { return o.Landing != "" || !o.NeedsRun() })
	if len(open) == 0 {
		return nil
	}
	owners, err := r.GitHub.Owners(ctx, repo, open)
	if err != nil {
		return err
	}
	for _, order := range open {
		owner := owners[order.ID]
		if owner == nil {
			continue
		}
		loaded := newRun(owner, repo, settling)
		v.snapshot.Runs[order.ID] = loaded
		if reviews := order.IsReview(); !loaded.EndedAt.IsZero() && (reviews || !landing) {
			if loaded.Finished, err = r.finished(ctx, v, order, owner.ID); err != nil {
				return err
			}
			landing = landing || !reviews
		}
	}
	return nil
}

// newRun takes the run that this reconcile is the last job of to have ended.
func newRun(owner *gh.Run, repo *gh.Repository, settling int64) *engine.Run {
	loaded := &engine.Run{ID: owner.ID, EndedAt: owner.EndedAt}
	if owner.ID == settling && owner.EndedAt.IsZero() {
		loaded.EndedAt = repo.Now
	}
	return loaded
}

// loadAccount reads what an unbilled order's run has spent. While a cancelled run winds down, the first reading stands.
func (r *Reconciler) loadAccount(ctx context.Context, v *view, order *ledger.Order, settling int64) error {
	repo := v.pull.Repository
	owner, err := r.GitHub.Owner(ctx, repo, order)
	if err != nil {
		return err
	}
	loaded := newRun(owner, repo, settling)
	if loaded.EndedAt.IsZero() && repo.Ledger.Record.StoredBill(order) != nil {
		return nil
	}
	v.snapshot.Runs[order.ID] = loaded
	loaded.Account = &run.Account{}
	loaded.Account.Ran, err = r.GitHub.JobTimes(ctx, repo, owner.ID)
	if err != nil {
		return err
	}
	loaded.Account.Results, err = r.GitHub.Results(ctx, owner.ID, run.Artifacts(order))
	return err
}

// isBuried reports whether the order's landing is an ancestor of the head.
func (l *loader) isBuried(order *ledger.Order, head string) (bool, error) {
	if head == order.Landing || head == order.Parent() {
		return false, nil
	}
	comparison, err := l.compare(order.Landing, head)()
	if _, unrelated := gh.Refusal(err); unrelated {
		return false, nil
	}
	return err == nil && comparison.MergeBase == order.Landing, err
}

func (r *Reconciler) finished(ctx context.Context, v *view, order *ledger.Order, runID int64) (*run.Finished, error) {
	results := func(runID int64, names []string) (run.Results, error) { return r.GitHub.Results(ctx, runID, names) }
	return run.Reader{Results: results, Moved: v.loader.moved}.Finished(order, runID, v.pull.Pull)
}

// moved returns the paths that differ between two commits.
func (l *loader) moved(from, to string) (map[string]bool, error) {
	paths, err := l.differing(from, to)
	for path := range paths {
		paths[path] = true
	}
	return paths, err
}
