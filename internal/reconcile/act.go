package reconcile

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"planlane/engine/ledger"
	"planlane/internal/gh"
)

// refused turns GitHub's final no into a fact for the next pass. Any other error stays one.
func refused(what string, err error) (applied, error) {
	if message, final := gh.Refusal(err); final {
		return applied{again: true, refusal: what + " (" + strings.TrimSuffix(message, ".") + ")"}, nil
	}
	return applied{}, err
}

// makeLanding makes the commit and notes it in the record. The branch moves in
// the next pass, after the gates have been checked once more.
func (r *Reconciler) makeLanding(ctx context.Context, v *view) (err error) {
	changes := slices.Clone(v.Commit.Changes)
	for i, change := range changes {
		if change.Mode == "" || change.Deleted {
			changes[i].Mode = cmp.Or(v.content.listing[change.Path].Mode, ledger.ModeFile)
		}
	}
	v.Record.OpenOrder().Landing, err = r.GitHub.Commit(ctx, v.Commit.Parent, v.Commit.Message, changes)
	return err
}

// act does the pass's one dispatch or landing.
func (r *Reconciler) act(ctx context.Context, v *view) (applied, error) {
	repo := v.pull.Repository
	if v.Cancel != 0 {
		// A run that goes on wastes money, but its order is over and nothing of it can land.
		if err := r.GitHub.CancelRun(ctx, v.Cancel); err != nil {
			r.Log.WarnContext(ctx, "could not cancel a run", "run", v.Cancel, "error", err)
		}
	}
	switch {
	case v.Dispatch != nil:
		r.Log.InfoContext(ctx, "dispatching", "order", v.Dispatch.ID, "kind", v.Dispatch.Kind)
		return refused("GitHub refused to start "+gh.WorkWorkflow+" on "+repo.DefaultBranch, r.GitHub.DispatchOrder(ctx, repo, v.Pull.Number, v.Dispatch))
	case v.Advance != nil:
		r.Log.InfoContext(ctx, "landing", "order", v.Advance.ID, "commit", v.Advance.Landing)
		if err := r.GitHub.MoveBranch(ctx, repo, v.Pull.Branch, v.Advance.Commit, v.Advance.Landing); err != nil {
			return refused("GitHub refused to move the branch", err)
		}
		return applied{again: true, advanced: v.Advance.ID}, nil
	}
	return applied{again: v.Commit != nil}, nil
}
