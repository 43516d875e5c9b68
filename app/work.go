package app

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"planlane/app/queue"
	"planlane/engine/command"
	"planlane/internal/gh"
	"planlane/internal/reconcile"
)

const (
	// After this many failures in a row, about an hour's worth, a task is left to the next event or sweep.
	maxFailures = 15
	// A merge queue lists a new commit within seconds, or never will.
	maxQueueFailures = 6
)

// outcome names the end of a task in logs and metrics.
type outcome string

const (
	done        outcome = "done"
	interrupted outcome = "interrupted"
	limited     outcome = "rate_limited"
	noAccess    outcome = "no_access"
	failed      outcome = "failed"
	abandoned   outcome = "abandoned"
	setAside    outcome = "set_aside"
)

// attempt is one try at a task.
type attempt struct {
	task
	cause
	notes [][]byte
	// crashed is set if the server died during the last try.
	crashed bool
	log     *slog.Logger
}

func (a *App) work(ctx context.Context, work queue.Work) queue.Result {
	started := time.Now()
	try := &attempt{notes: work.Notes, crashed: work.Crashes > 0}
	if err := json.Unmarshal([]byte(work.Key), &try.task); err != nil {
		a.log.ErrorContext(ctx, "dropped a task that cannot be read", "key", work.Key, "error", err)
		return queue.Result{}
	}
	// Work that no delivery caused has no hint, and none is needed.
	_ = json.Unmarshal([]byte(work.Hint), &try.cause)
	try.log = a.log.With(try.attributes()...)

	do := a.do
	if work.SetAside() {
		do = a.setAside
	}
	result, err := do(ctx, try)
	if gh.Unauthorized(err) || errors.Is(err, gh.ErrNoAccess) {
		a.github.forget(try.Installation)
	}
	took := time.Since(started)
	end := done
	switch {
	case err != nil:
		result, end = try.afterFailure(ctx, err, work.Failures+1)
		try.log.WarnContext(ctx, "work failed", "outcome", end, "failures", work.Failures+1, "retry_in", max(result.Again, result.Pause).String(), "error", err)
	case work.SetAside():
		end = setAside
		try.log.ErrorContext(ctx, "work set aside", "crashes", work.Crashes)
	default:
		try.log.InfoContext(ctx, "work done", "waited_ms", work.Waited.Milliseconds(), "took_ms", took.Milliseconds())
	}
	a.metrics.observeTask(try.kind(), end, work.Waited, took)
	return result
}

func (try *attempt) attributes() []any {
	attributes := []any{"task", try.kind()}
	if try.Delivery != "" {
		attributes = append(attributes, "delivery", try.Delivery)
	}
	if try.Installation != 0 {
		attributes = append(attributes, "installation", try.Installation)
	}
	if try.Repository != "" {
		attributes = append(attributes, "repository", try.Repository)
	}
	if try.Pull != 0 {
		attributes = append(attributes, "pull", try.Pull)
	}
	if try.Issue != 0 {
		attributes = append(attributes, "issue", try.Issue)
	}
	return attributes
}

func (try *attempt) afterFailure(ctx context.Context, err error, failures int) (queue.Result, outcome) {
	limit, isLimit := errors.AsType[*gh.LimitError](err)
	tooManyFailures := !try.recurs() && failures >= maxFailures
	neverQueued := errors.Is(err, reconcile.ErrNotQueued) && failures >= maxQueueFailures
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return queue.Result{Failed: true}, interrupted
	case isLimit:
		return queue.Result{Pause: max(limit.Wait, time.Second)}, limited
	case errors.Is(err, gh.ErrNoAccess):
		return queue.Result{}, noAccess
	case tooManyFailures || neverQueued:
		return queue.Result{Failed: true}, abandoned
	}
	return queue.Result{Failed: true, Again: reconcile.Backoff(err, failures)}, failed
}

// setAside stands in for a task that the server keeps dying of.
func (a *App) setAside(ctx context.Context, try *attempt) (queue.Result, error) {
	if try.recurs() {
		return queue.Result{Again: reconcile.SweepInterval}, nil
	}
	if try.kind() != kindPull || !a.serves(try.Repository) {
		return queue.Result{}, nil
	}
	loop, err := a.reconciler(try.Installation, try.Repository, try.log)
	if err != nil {
		return queue.Result{}, err
	}
	return queue.Result{}, loop.SetAside(ctx, try.Pull)
}

func (a *App) do(ctx context.Context, try *attempt) (result queue.Result, err error) {
	defer reconcile.Recover(&err)
	switch try.kind() {
	case kindCatchUp:
		return a.catchUp(ctx, try)
	case kindMissedDelivery:
		return queue.Result{}, a.fetchMissed(ctx, try.Missed)
	case kindSweepAll:
		return queue.Result{Again: reconcile.SweepInterval}, a.sweepAll(ctx)
	case kindSweepInstallation:
		return a.sweepInstallation(ctx, try)
	}
	if !a.serves(try.Repository) {
		// It was queued before the allowlist changed.
		return queue.Result{}, nil
	}
	loop, err := a.reconciler(try.Installation, try.Repository, try.log)
	switch {
	case err != nil:
		return queue.Result{}, err
	case try.kind() == kindPull:
		return try.pull(ctx, loop)
	case try.kind() == kindIssue:
		return queue.Result{}, loop.Issue(ctx, try.Issue, func(pull int) error { return a.queue.Wake(ctx, try.ofPull(pull).wake()) })
	case try.kind() == kindMergeQueue:
		return queue.Result{}, loop.MergeQueue(ctx, try.Queue, try.Commit)
	}
	if err := loop.AwaitPush(ctx, try.Hint); err != nil {
		return queue.Result{}, err
	}
	loop.SweepUnread = try.crashed
	_, err = a.sweepRepository(ctx, loop, try.task, configSweepBudget)
	return queue.Result{}, err
}

func (a *App) reconciler(installation int64, repository string, log *slog.Logger) (*reconcile.Reconciler, error) {
	client, err := gh.New(a.github.as(installation), repository)
	return &reconcile.Reconciler{GitHub: client, Cache: &a.cache, Log: log}, err
}

func (try *attempt) pull(ctx context.Context, loop *reconcile.Reconciler) (queue.Result, error) {
	trigger := reconcile.Trigger{Pull: try.Pull, Hint: try.Hint, Clicks: make([]command.Event, len(try.notes))}
	for i, note := range try.notes {
		if err := json.Unmarshal(note, &trigger.Clicks[i]); err != nil {
			return queue.Result{}, err
		}
	}
	left, err := loop.Pull(ctx, trigger)
	return queue.Result{Again: left.Wait}, err
}
