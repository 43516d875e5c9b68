package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"planlane/engine/ledger"
	"planlane/internal/gh"

	"golang.org/x/sync/errgroup"
)

const (
	// GitHub's secondary limits punish bursts of writes.
	concurrentWrites = 6
	// maxClaims bounds what every other pull request's check has to read.
	maxClaims = 1000
)

// applied is what a pass leaves for the next.
type applied struct {
	again    bool
	refusals refusals
	// advanced is the order whose landing was put on the branch.
	advanced string
}

func (r *Reconciler) apply(ctx context.Context, v *view, d *difference) (applied, error) {
	if v.Commit != nil {
		if result, err := r.makeLanding(ctx, v); err != nil || result.again {
			return result, err
		}
	}
	if err := r.endOldChecks(ctx, v); err != nil {
		return applied{}, err
	}
	// Whoever is shown a revision can approve it, so a new one is stored first.
	// Otherwise the status and checks need not wait: they follow from facts that a later pass would find again.
	var writing errgroup.Group
	afterStore := d.commentWrites
	if v.NewRevision {
		afterStore = slices.Concat(d.statusWrites, d.commentWrites)
	} else {
		writing.Go(func() error { return writeAll(ctx, d.statusWrites) })
	}
	if err := r.store(ctx, v); err != nil {
		_ = writing.Wait()
		if !errors.Is(err, gh.ErrRecordMoved) {
			// This pass may have changed the status since it read it.
			v.pull.Status.State = ""
			r.markUnreachable(ctx, v.Pull.Number, v)
		}
		return applied{}, err
	}
	writing.Go(func() error { return writeAll(ctx, afterStore) })
	result, err := r.act(ctx, v)
	shownErr := writing.Wait()
	shownErr = cmp.Or(shownErr, writeAll(ctx, d.mainComment()))
	if result.again && shownErr != nil {
		// The next pass writes whatever is still missing.
		r.Log.WarnContext(ctx, "could not show a decision", "pull", v.Pull.Number, "error", shownErr)
		shownErr = nil
	}
	return result, cmp.Or(err, shownErr)
}

// writeAll tries every write, so that one which keeps failing cannot hold back the status.
func writeAll(ctx context.Context, writes []write) error {
	var group errgroup.Group
	group.SetLimit(concurrentWrites)
	for _, w := range writes {
		group.Go(func() error { return w(ctx) })
	}
	return group.Wait()
}

// store writes the record, with the files that follow from it.
func (r *Reconciler) store(ctx context.Context, v *view) error {
	if !v.Changed {
		return nil
	}
	number := v.Pull.Number
	stored := cmp.Or(v.snapshot.Record, &ledger.Record{})
	files := map[string][]byte{}
	if !v.Record.Closed {
		files[ledger.ClaimPath(number)] = claim(v)
	} else if !stored.Closed {
		files[ledger.ClaimPath(number)] = nil
	}
	if review := r.shown(v).ReviewFile(); review != nil {
		files[ledger.ReviewPath(number)] = review
	}
	if v.Record.HasNewReviews(stored) && len(v.State.ReviewRounds()) > 0 {
		files[ledger.DiffReviewPath(number)] = r.shown(v).DiffReviewFile()
	}
	if err := v.addDebtFile(files); err != nil {
		return err
	}
	if err := r.Cache.writer(r.GitHub.FullName()).Write(ctx, r.GitHub, v.pull.Repository, v.Record, files, v.Record.News(stored)); err != nil {
		return fmt.Errorf("writing the ledger: %w", err)
	}
	return nil
}

// claim lists the paths that the pull request's plans write, one to a line.
func claim(v *view) []byte {
	var paths []string
	for _, report := range v.Plans {
		for _, lane := range report.Plan.Lanes {
			paths = append(paths, lane.Files...)
		}
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	return []byte(strings.Join(paths[:min(len(paths), maxClaims)], "\n") + "\n")
}
