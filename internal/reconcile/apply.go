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
	// stored is the sequence number of the record that was written, and movedFrom the head that a landing was put on.
	stored    int
	movedFrom string
	// loader has the pass's reads.
	loader *loader
}

// showsNow is false for a pass that the next follows at once, as that would only write it all again. A green status never waits.
func (v *view) showsNow() bool {
	followed := v.Again || v.Commit != nil || v.Advance != nil
	return !followed || v.pull.Status.State == "success"
}

// apply stores the decision, acts on it and, unless d is nil, shows it.
func (r *Reconciler) apply(ctx context.Context, v *view, d *difference) (applied, error) {
	if v.Commit != nil {
		if result, err := r.makeLanding(ctx, v); err != nil || result.again {
			return result, err
		}
	}
	// Whoever is shown a revision can approve it, so a new one is stored first.
	// Otherwise the status need not wait: it follows from facts that a later pass would find again.
	var writing errgroup.Group
	statusFirst := d != nil && !v.NewRevision
	if statusFirst {
		writing.Go(func() error { return writeAll(ctx, d.statuses) })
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
	if d != nil && !statusFirst {
		writing.Go(func() error { return writeAll(ctx, d.statuses) })
	}
	result, err := r.act(ctx, v)
	if v.Changed {
		result.stored = v.Record.Sequence
	}
	if d != nil {
		writing.Go(func() error { return r.show(ctx, v, d) })
	} else if err != nil {
		// No pass follows after all.
		writing.Go(func() error { return r.showAll(ctx, v) })
	}
	shownErr := writing.Wait()
	if result.again && shownErr != nil {
		// The next pass writes whatever is still missing.
		r.Log.WarnContext(ctx, "could not show a decision", "pull", v.Pull.Number, "error", shownErr)
		shownErr = nil
	}
	return result, cmp.Or(err, shownErr)
}

func (r *Reconciler) showAll(ctx context.Context, v *view) error {
	d, err := r.difference(ctx, v)
	if err != nil {
		return err
	}
	return cmp.Or(writeAll(ctx, d.statuses), r.show(ctx, v, d))
}

// show writes all but the status. The checks, the comment and the reactions go in one request.
func (r *Reconciler) show(ctx context.Context, v *view, d *difference) error {
	var writing errgroup.Group
	writing.Go(func() error { return writeAll(ctx, d.answers) })
	repo := v.pull.Repository
	updates := d.checks
	var checksErr error
	if v.linksChecksByID() && slices.ContainsFunc(updates, gh.Update.CreatesCheck) {
		v.made.checks, checksErr = r.GitHub.Show(ctx, repo, updates)
		updates = nil
	}
	if _, refused := gh.Refusal(checksErr); checksErr != nil && !refused {
		// The comment says that all before it was shown.
		return cmp.Or(checksErr, writing.Wait())
	}
	_, err := r.GitHub.Show(ctx, repo, slices.Concat(updates, r.commentUpdates(v), d.reactions))
	return cmp.Or(checksErr, err, writing.Wait())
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
