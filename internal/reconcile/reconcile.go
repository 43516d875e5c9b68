package reconcile

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine"
	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/internal/gh"
)

// maxPasses is well above the three that a landing takes: make the commit, move the branch, go on. Each order that ends starts the count anew.
const maxPasses = 10

// Reconciler works on one repository. One pull request must have one reconciler at a time.
type Reconciler struct {
	GitHub *gh.Client
	// Lander, unless it is nil, moves the branch as another bot, whose pushes start the repository's CI.
	Lander *gh.Client
	Cache  *Cache
	// ActionOnly is set where the token is a workflow's GITHUB_TOKEN.
	ActionOnly bool
	// SweepUnread has a sweep wake pull requests without reading them, in case one of them ended the last sweep's process.
	SweepUnread bool
	Log         *slog.Logger
}

// Trigger says which pull request to look at, with the two facts that cannot be read from GitHub.
type Trigger struct {
	Pull int
	// Clicks are the buttons pressed on checks, which leave no trace but their webhook.
	Clicks []command.Event
	// Settling is the work run that this reconcile is the last job of, or zero.
	Settling int64
	// Hint is what the event said, if one is at hand.
	Hint Hint
	// statusOnly skips the reads that only the checks and the comment need.
	statusOnly bool
	// unstored is the record of another pull request, as this pass is about to write it.
	unstored *ledger.Record
	// last is what the pass before this one left.
	last applied
}

// Outcome is where a pull request was left.
type Outcome struct {
	Status gate.Verdict
	// Wait is how soon to look again even if no event comes, or zero.
	Wait time.Duration
	// AwaitsRun is set while an order's run has not shown up.
	AwaitsRun bool
	// AwaitsQuota is set while the work that is due waits for GitHub's hourly quota.
	AwaitsQuota bool
}

// Pull brings a pull request to the state that it should be in. After an
// error the caller must call again; nothing is ever done twice.
func (r *Reconciler) Pull(ctx context.Context, trigger Trigger) (Outcome, error) {
	for passes := 0; passes < maxPasses; passes++ {
		v, err := r.view(ctx, trigger)
		// What the event said is stale once this pass has written.
		trigger.Hint = Hint{}
		if err == nil && v.Advance != nil && v.Pull.Head == trigger.last.movedFrom {
			err = errors.New("GitHub does not show the landing on the branch yet")
		}
		var restored bool
		if err == nil {
			restored, err = r.restoreRecord(ctx, v)
		}
		if restored && (err == nil || errors.Is(err, gh.ErrRecordMoved)) {
			continue
		}
		var d *difference
		if err == nil && v.showsNow() {
			d, err = r.difference(ctx, v)
		}
		if err != nil {
			r.markUnreachable(ctx, trigger.Pull, v)
			return Outcome{}, fmt.Errorf("loading pull request %d: %w", trigger.Pull, err)
		}
		last, err := r.apply(ctx, v, d)
		last.loader = v.loader
		last.stored = max(last.stored, trigger.last.stored)
		trigger.last = last
		switch {
		case errors.Is(err, gh.ErrRecordMoved):
		case err != nil:
			return Outcome{}, fmt.Errorf("updating pull request %d: %w", trigger.Pull, err)
		case last.again && v.Ended:
			passes = 0
		case !last.again:
			writes, err := r.dependentStatuses(ctx, v)
			return v.outcome(), errors.Join(writeAll(ctx, writes), err, r.setAlarm(ctx, v))
		}
	}
	return Outcome{}, fmt.Errorf("pull request %d kept changing", trigger.Pull)
}

// view is one pass's picture of a pull request: as it is, and as it should be.
type view struct {
	*engine.Decision
	pull     *gh.Pull
	snapshot *engine.Snapshot
	content  *content
	// loader is stopped once the view is loaded.
	loader *loader
	clicks []command.Event
	// elsewhere holds the paths that other pull requests' plans write.
	elsewhere map[int][]string
	made      madePages
	// commit says what other pull requests mean for the head's status. It is set with the difference.
	commit checks.SharedCommit
}

func (v *view) outcome() Outcome {
	outcome := Outcome{Status: v.Status, AwaitsQuota: !v.QuotaReset.IsZero()}
	if !v.WakeAt.IsZero() {
		outcome.Wait = v.WakeAt.Sub(v.snapshot.Now)
		outcome.AwaitsRun = slices.ContainsFunc(v.Record.OpenOrders(), func(o *ledger.Order) bool { return o.RunID == 0 && len(o.Dispatches) > 0 })
	}
	return outcome
}

// SetAside marks a pull request's head as one that keeps crashing its host. The mark is the
// commit's status, so every later pass and sweep leaves that commit unread, and a push ends it.
func (r *Reconciler) SetAside(ctx context.Context, number int) error {
	pull, err := r.GitHub.Glance(ctx, number)
	if err != nil || pull.Closed || pull.Status.SetsAside() {
		return err
	}
	return r.GitHub.PostStatus(ctx, pull.Head, checks.StatusOf(gate.SetAside, 0), "")
}

// markUnreachable keeps a commit that could not be judged from staying green. v may be partial, or nil.
func (r *Reconciler) markUnreachable(ctx context.Context, number int, v *view) {
	var pull *gh.Pull
	var gated bool
	var err error
	if v != nil {
		pull = v.pull
		gated = pull.Gated(v.snapshot.Config)
	} else if pull, err = r.GitHub.Glance(ctx, number); err == nil {
		// The config is unknown, but a status of Planlane's shows that the base is gated.
		gated = pull.Gated(config.Default()) || pull.Status.State != ""
	}
	if gated && !pull.Closed {
		if marked := pull.Status == checks.Unreachable || pull.Status.SetsAside(); !marked {
			err = r.GitHub.PostStatus(ctx, pull.Head, checks.Unreachable, "")
		}
	}
	if err != nil {
		r.Log.WarnContext(ctx, "could not mark the head as pending", "pull", number, "error", err)
	}
}
