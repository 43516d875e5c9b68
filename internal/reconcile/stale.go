package reconcile

import (
	"context"
	"slices"

	"planlane/checks"
	"planlane/engine/ledger"
	"planlane/internal/gh"
)

// readPull reads a pull request. For some seconds after a branch has moved GitHub may show it where it was, which looks
// like a rewind or hides a push. So a read that is behind something else is believed only once the lag must be over.
func (r *Reconciler) readPull(ctx context.Context, trigger Trigger, expect gh.Expect) (pull *gh.Pull, err error) {
	err = r.GitHub.UntilFresh(ctx, func() (bool, error) {
		if pull, err = r.GitHub.Pull(ctx, trigger.Pull, expect); err != nil {
			return false, err
		}
		return ledgerLooksStale(pull, trigger) || headLooksStale(pull, trigger), nil
	})
	return pull, err
}

// ledgerLooksStale reports whether the record lacks a write that was made just now.
func ledgerLooksStale(pull *gh.Pull, trigger Trigger) bool {
	repo := pull.Repository
	if repo.Ledger.Damage != "" {
		return false
	}
	stored := repo.Ledger.RecordSequence()
	return stored < trigger.last.stored || slices.ContainsFunc(pull.Own, func(comment gh.Comment) bool {
		posted, _ := checks.CommentSequence(comment.Body)
		return stored < posted && !comment.Tampered && repo.Now.Sub(comment.WrittenAt) < gh.MaxRefLag
	})
}

// headLooksStale reports whether this call, the event, the record or the pull request itself knows of a later head than the branch shows.
func headLooksStale(pull *gh.Pull, trigger Trigger) bool {
	// The head of these is not read from a branch.
	if pull.Closed || pull.Fork {
		return false
	}
	if slices.Contains([]string{trigger.last.movedFrom, trigger.Hint.Before}, pull.Head) {
		return true
	}
	record := pull.Repository.Ledger.Record
	if record == nil {
		return pull.Head != pull.ListedHead
	}
	seen := func(commit string) bool {
		return slices.ContainsFunc(record.Revisions, func(rev ledger.Revision) bool { return rev.Has(commit) })
	}
	isLanding := func(order *ledger.Order) bool { return order.Landing == pull.Head }
	if pull.Head == record.Current().Tip().Commit || slices.ContainsFunc(record.OpenOrders(), isLanding) {
		// If the pull request lists an earlier head, it is the pull request that lags.
		return pull.Head != pull.ListedHead && !seen(pull.ListedHead)
	}
	return pull.Head != pull.ListedHead || seen(pull.Head)
}

// AwaitPush returns once GitHub shows the push to the default branch that the hint is of, so that a sweep reads its config.
func (r *Reconciler) AwaitPush(ctx context.Context, hint Hint) error {
	if hint.Before == "" {
		return nil
	}
	return r.GitHub.UntilFresh(ctx, func() (bool, error) {
		repo, err := r.GitHub.Repository(ctx, 0)
		return err == nil && repo.DefaultHead == hint.Before, err
	})
}
