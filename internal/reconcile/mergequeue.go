package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"planlane/checks"
	"planlane/internal/gh"
)

// ErrNotQueued means that a merge queue does not list a commit: not yet, or no longer.
var ErrNotQueued = errors.New("the merge queue does not hold the commit")

// MergeQueue posts the status on the commits of a branch's merge queue. If commit is given, the queue must have it.
func (r *Reconciler) MergeQueue(ctx context.Context, branch, commit string) error {
	writes, err := r.queueDifference(ctx, branch, commit)
	return cmp.Or(writeAll(ctx, writes), err)
}

// queueDifference gives each commit the worst verdict of its own entry and all before
// it. With an error it still returns writes: from an entry that cannot be read on, all are pending.
func (r *Reconciler) queueDifference(ctx context.Context, branch, commit string) ([]write, error) {
	entries, err := r.GitHub.MergeQueue(ctx, branch)
	slices.SortFunc(entries, func(a, b gh.QueueEntry) int { return a.Position - b.Position })
	for len(entries) > 0 && entries[len(entries)-1].Commit == "" {
		entries = entries[:len(entries)-1]
	}
	var members []judged
	var writes []write
	for _, entry := range entries {
		status, link := checks.Unreachable, ""
		if err == nil {
			var v *view
			if v, err = r.view(ctx, Trigger{Pull: entry.Pull}, ""); err == nil && v.gatesHead() {
				members = append(members, v.judged())
			}
		}
		if err == nil {
			status, link = worst(members)
		}
		if entry.Commit != "" && status.State != "" && status != entry.Status {
			writes = append(writes, func(ctx context.Context) error { return r.GitHub.PostStatus(ctx, entry.Commit, status, link) })
		}
	}
	if err == nil && commit != "" && !slices.ContainsFunc(entries, func(e gh.QueueEntry) bool { return e.Commit == commit }) {
		err = fmt.Errorf("%w: %.7s", ErrNotQueued, commit)
	}
	return writes, err
}
