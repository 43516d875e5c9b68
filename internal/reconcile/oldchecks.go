package reconcile

import (
	"context"
	"slices"

	"planlane/checks"
	"planlane/internal/gh"
)

// endOldChecks completes the checks that were in progress when the branch moved, as no later pass looks
// at that commit. It runs before the record is stored, after which no pass would know of that commit.
func (r *Reconciler) endOldChecks(ctx context.Context, v *view) error {
	stored := v.snapshot.Record
	hadOpenOrders := stored != nil && len(stored.OpenOrders()) > 0
	if !hadOpenOrders || !v.Changed || stored.Current().Tip().Commit == v.Pull.Head {
		return nil
	}
	commits := []string{stored.Current().Tip().Commit}
	for _, order := range stored.OpenOrders() {
		// A pass may have shown the landing and then failed to store that it had arrived.
		if order.Landing != "" && order.Landing != v.Pull.Head {
			commits = append(commits, order.Landing)
		}
	}
	for _, commit := range commits {
		runs, err := r.GitHub.ChecksOn(ctx, commit)
		if err == nil {
			err = writeAll(ctx, r.endings(v, commit, runs, checks.Superseded(v.Pull.Head)))
		}
		if _, final := gh.Refusal(err); final {
			r.Log.WarnContext(ctx, "could not complete the checks of an earlier commit", "commit", commit, "error", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// endings completes those of the runs that are this pull request's and in progress.
func (r *Reconciler) endings(v *view, commit string, runs []gh.CheckRun, ending checks.Check) (writes []write) {
	for _, run := range runs {
		if !run.Completed && checks.PullOf(run.ExternalID) == v.Pull.Number {
			check := ending
			check.Name = run.Name
			check.Revision = checks.RevisionOf(run.ExternalID)
			writes = append(writes, func(ctx context.Context) error {
				_, err := r.GitHub.PutCheck(ctx, commit, run.ID, &check)
				return err
			})
		}
	}
	return writes
}

// endUnwanted completes the head's checks in progress that the decision no longer has.
func (r *Reconciler) endUnwanted(v *view, wanted []*checks.Check) []write {
	names := map[string]bool{}
	for _, check := range wanted {
		names[check.Name] = true
	}
	unwanted := slices.DeleteFunc(slices.Clone(v.pull.Checks), func(run gh.CheckRun) bool { return names[run.Name] })
	return r.endings(v, v.pull.Head, unwanted, checks.Abandoned(v.Pull.Closed))
}
