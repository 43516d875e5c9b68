package reconcile

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"planlane/engine/ledger"
	"planlane/internal/gh"
)

// refusals says, by order, why GitHub will never do what it needs.
type refusals = map[string]string

// refused turns GitHub's final no into a fact for the next pass. Any other error stays one.
func (a *applied) refused(order *ledger.Order, what string, err error) error {
	message, final := gh.Refusal(err)
	if !final {
		return err
	}
	if a.refusals == nil {
		a.refusals = refusals{}
	}
	a.again = true
	a.refusals[order.ID] = what + " (" + strings.TrimSuffix(message, ".") + ")"
	return nil
}

// makeLanding makes the commit and notes it in the record. The branch moves in
// the next pass, after the gates have been checked once more.
func (r *Reconciler) makeLanding(ctx context.Context, v *view) (result applied, err error) {
	paths := make([]string, len(v.Commit.Changes))
	for i, change := range v.Commit.Changes {
		paths[i] = change.Path
	}
	entries := v.content.listing.Entries(paths)
	changes := v.Commit.WithModes(func(path string) string { return entries[path].Mode })
	made, err := r.GitHub.Commit(ctx, v.pull, v.Commit.Message, changes)
	if err == nil {
		v.Lander.Landing = made.ID
		v.noteLanding(made, changes, entries)
	}
	err = result.refused(v.Lander, "GitHub refused its commit", err)
	return result, err
}

// act does the pass's dispatches and its one landing.
func (r *Reconciler) act(ctx context.Context, v *view) (applied, error) {
	repo := v.pull.Repository
	result := applied{again: v.Again || v.Commit != nil}
	for _, id := range v.Cancel {
		// A run that goes on wastes money, but its order is over and nothing of it can land.
		if err := r.GitHub.CancelRun(ctx, id); err != nil {
			r.Log.WarnContext(ctx, "could not cancel a run", "run", id, "error", err)
		}
	}
	var errs []error
	v.made.runs = map[string]int64{}
	for _, order := range v.Dispatch {
		r.Log.InfoContext(ctx, "dispatching", "order", order.ID, "kind", order.Kind())
		runID, err := r.GitHub.DispatchOrder(ctx, repo, v.Pull.Number, order)
		v.made.runs[order.ID] = runID
		errs = append(errs, result.refused(order, "GitHub refused to start "+gh.WorkWorkflow+" on "+repo.DefaultBranch, err))
	}
	if order := v.Advance; order != nil {
		r.Log.InfoContext(ctx, "landing", "order", order.ID, "commit", order.Landing)
		err := cmp.Or(r.Lander, r.GitHub).MoveBranch(ctx, repo, v.Pull.Branch, order.Parent(), order.Landing)
		if err == nil {
			result.again = true
			result.movedFrom = order.Parent()
		}
		errs = append(errs, result.refused(order, "GitHub refused to move the branch", err))
	}
	return result, errors.Join(errs...)
}
