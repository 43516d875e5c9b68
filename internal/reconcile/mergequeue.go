package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"planlane/checks"
	"planlane/engine/gate"
	"planlane/internal/gh"
)

// ErrNotQueued means that a merge queue does not list a commit: not yet, or no longer.
var ErrNotQueued = errors.New("the merge queue does not hold the commit")

var groupPasses = checks.StatusOf(gate.Verdict{Reason: "Every pull request in this group passes."}, 0)

// MergeQueue posts the status on a new commit of a branch's merge queue.
func (r *Reconciler) MergeQueue(ctx context.Context, branch, commit string) error {
	found := false
	err := r.updateQueue(ctx, branch, func(e gh.QueueEntry) bool {
		found = found || e.Commit == commit
		return e.Commit == commit
	})
	if err == nil && !found {
		return fmt.Errorf("%w: %.7s", ErrNotQueued, commit)
	}
	return err
}

func (r *Reconciler) updateQueue(ctx context.Context, branch string, changed func(gh.QueueEntry) bool) error {
	writes, err := r.queueDifference(ctx, branch, changed)
	return cmp.Or(writeAll(ctx, writes), err)
}

// queueDifference returns writes even with an error.
func (r *Reconciler) queueDifference(ctx context.Context, branch string, changed func(gh.QueueEntry) bool) ([]write, error) {
	chains, err := r.GitHub.MergeQueue(ctx, branch)
	var writes []write
	for _, chain := range chains {
		more, failed := r.chainDifference(ctx, chain, changed)
		writes = append(writes, more...)
		err = cmp.Or(err, failed)
	}
	return writes, err
}

// chainDifference gives each commit the worst verdict of its own entry and all before it. An entry that
// is green and has not changed is not loaded again. From an entry that cannot be read on, all are pending.
func (r *Reconciler) chainDifference(ctx context.Context, entries []gh.QueueEntry, changed func(gh.QueueEntry) bool) (_ []write, err error) {
	for len(entries) > 0 && entries[len(entries)-1].Commit == "" {
		entries = entries[:len(entries)-1]
	}
	var blocking []judged
	var writes []write
	for _, entry := range entries {
		if (changed(entry) || entry.Status != groupPasses) && err == nil {
			var v *view
			v, err = r.view(ctx, Trigger{Pull: entry.Pull, statusOnly: true})
			if err == nil && !v.gatesHead() {
				continue
			}
			if err == nil && !v.Status.OK() {
				blocking = append(blocking, v.judged())
			}
		}
		status := groupPasses
		var link string
		if err != nil {
			status = checks.Unreachable
		} else if len(blocking) > 0 {
			status, link = worst(blocking, true)
		}
		if entry.Commit != "" && status != entry.Status {
			writes = append(writes, func(ctx context.Context) error { return r.GitHub.PostStatus(ctx, entry.Commit, status, link) })
		}
	}
	return writes, err
}

func (v *view) isEntry(e gh.QueueEntry) bool { return e.Pull == v.Pull.Number }
