package reconcile

import (
	"context"

	"planlane/engine"
	"planlane/engine/run"
	"planlane/internal/gh"
)

// loadRuns fills in the runs of the snapshot's open orders.
func (r *Reconciler) loadRuns(ctx context.Context, v *view, settling int64) (err error) {
	v.snapshot.Run, err = r.run(ctx, v.pull, settling)
	return err
}

// run loads the run that owns the open order and, once it has ended, its results.
func (r *Reconciler) run(ctx context.Context, pull *gh.Pull, settling int64) (*engine.Run, error) {
	record := pull.Repository.Ledger.Record
	if record == nil || record.OpenOrder() == nil || record.OpenOrder().Landing != "" {
		return nil, nil
	}
	order := record.OpenOrder()
	owner, err := r.GitHub.Owner(ctx, pull.Repository, order)
	if err != nil || owner == nil {
		return nil, err
	}
	loaded := &engine.Run{ID: owner.ID, EndedAt: owner.EndedAt}
	if owner.ID == settling && owner.EndedAt.IsZero() {
		loaded.EndedAt = pull.Repository.Now
	}
	if !loaded.EndedAt.IsZero() {
		loaded.Results, err = r.GitHub.Results(ctx, owner.ID, run.Artifacts(order))
	}
	return loaded, err
}
