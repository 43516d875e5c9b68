package app

import (
	"context"
	"encoding/json"
	"errors"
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
	// configSweepBudget is half of an installation's hourly requests.
	configSweepBudget = 2500
)

// task is a key in the queue. With no target it sweeps a repository, with no
// repository those of an installation, and with no installation all of them.
type task struct {
	Installation int64  `json:"installation,omitempty"`
	Repository   string `json:"repository,omitempty"`
	reconcile.Target
}

func (a *App) wake(ctx context.Context, t task, note []byte) error {
	key, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return a.queue.Wake(ctx, string(key), note)
}

func (a *App) work(ctx context.Context, work queue.Work) queue.Result {
	<-a.opened
	var t task
	var again time.Duration
	err := json.Unmarshal([]byte(work.Key), &t)
	if err == nil {
		again, err = a.do(ctx, t, work.Notes)
	}
	if err == nil {
		return queue.Result{Again: again}
	}
	if gh.Unauthorized(err) {
		a.github.forget(t.Installation)
	}
	failures := work.Failures + 1
	a.log.WarnContext(ctx, "work failed", "repository", t.Repository, "pull", t.Pull, "failures", failures, "error", err)
	if t.Installation != 0 && failures >= maxFailures || errors.Is(err, reconcile.ErrNotQueued) && failures >= maxQueueFailures {
		return queue.Result{Failed: true}
	}
	return queue.Result{Failed: true, Again: reconcile.Backoff(err, failures)}
}

// do returns how soon the task should be done again, or zero.
func (a *App) do(ctx context.Context, t task, notes [][]byte) (time.Duration, error) {
	switch {
	case t.Installation == 0:
		return reconcile.SweepInterval, a.sweepInstallations(ctx)
	case t.Repository == "":
		return 0, a.sweepRepositories(ctx, t.Installation)
	}
	client, err := gh.New(a.github.as(t.Installation), t.Repository)
	if err != nil {
		return 0, err
	}
	loop := &reconcile.Reconciler{GitHub: client, Cache: &a.cache, Log: a.log.With("repository", t.Repository)}
	switch {
	case t.Pull != 0:
		trigger := reconcile.Trigger{Pull: t.Pull, Clicks: make([]command.Event, len(notes))}
		for i, note := range notes {
			if err := json.Unmarshal(note, &trigger.Clicks[i]); err != nil {
				return 0, err
			}
		}
		outcome, err := loop.Pull(ctx, trigger)
		return outcome.Wait, err
	case t.Queue != "":
		return 0, loop.MergeQueue(ctx, t.Queue, t.Commit)
	}
	budget := reconcile.SweepBudget
	if t.ConfigChanged {
		budget = configSweepBudget
	}
	err = loop.Sweep(ctx, budget, t.ConfigChanged, func(pull int) error {
		return a.wake(ctx, task{t.Installation, t.Repository, reconcile.Target{Pull: pull}}, nil)
	})
	if err != nil && !t.ConfigChanged {
		// Trying again would spend the budget again, and the next sweep is soon.
		loop.Log.WarnContext(ctx, "a sweep failed", "error", err)
		return 0, nil
	}
	return 0, err
}

func (a *App) sweepInstallations(ctx context.Context) error {
	all, err := a.github.list(ctx)
	for _, installation := range all {
		if installation.SuspendedAt == nil {
			err = errors.Join(err, a.wake(ctx, task{Installation: installation.GetID()}, nil))
		}
	}
	return err
}

func (a *App) sweepRepositories(ctx context.Context, installation int64) error {
	all, err := a.github.repositories(ctx, installation)
	for _, repo := range all {
		// GitHub counts open pull requests among the open issues.
		if repo.GetOpenIssuesCount() > 0 && !repo.GetArchived() {
			err = errors.Join(err, a.wake(ctx, task{Installation: installation, Repository: repo.GetFullName()}, nil))
		}
	}
	return err
}
