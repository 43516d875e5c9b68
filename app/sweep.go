package app

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"planlane/app/queue"
	"planlane/internal/gh"
	"planlane/internal/reconcile"
)

const (
	// installationSweepBudget is the requests that one routine sweep may cause in all of an
	// installation's repositories. Two an hour leave 3,500 of the smallest limit for events.
	installationSweepBudget = 750
	// configSweepBudget is half of an installation's hourly requests. After a new config, any verdict may be wrong.
	configSweepBudget = 2500
	// All installations fall due together, so only one worker in this many may sweep.
	workersPerSweep = 8
	// maxSweepDelay is how long a sweep that finds those workers busy stays away.
	maxSweepDelay = 2 * time.Minute
)

func (a *App) sweepAll(ctx context.Context) error {
	all, err := a.github.list(ctx)
	if err != nil {
		return err
	}
	var wakes []queue.Wake
	for _, installation := range all {
		if a.serves(installation.account) {
			wakes = append(wakes, task{Installation: installation.id}.background())
		}
	}
	return a.queue.Wake(ctx, wakes...)
}

// sweepInstallation goes through the repositories until the budget is spent. Their order is random, so that none starves.
func (a *App) sweepInstallation(ctx context.Context, try *attempt) (queue.Result, error) {
	select {
	case a.sweeps <- struct{}{}:
		defer func() { <-a.sweeps }()
	default:
		return queue.Result{Again: time.Second + rand.N(maxSweepDelay)}, nil
	}
	names, requests, err := a.github.repositories(ctx, try.Installation)
	if err != nil {
		return queue.Result{}, err
	}
	rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	left := installationSweepBudget - requests
	for i, name := range names {
		if left < reconcile.MinSweepBudget || ctx.Err() != nil {
			try.log.InfoContext(ctx, "left repositories for later sweeps", "swept", i, "left", len(names)-i)
			break
		} else if !a.serves(name) {
			continue
		}
		loop, err := a.reconciler(try.Installation, name, try.log.With("repository", name))
		if err != nil {
			return queue.Result{}, err
		}
		loop.SweepUnread = try.crashed
		share := min(left, max(reconcile.SweepBudget, left/(len(names)-i)))
		spent, err := a.sweepRepository(ctx, loop, task{Installation: try.Installation, Repository: name}, share)
		if _, isLimit := errors.AsType[*gh.LimitError](err); isLimit {
			return queue.Result{}, err
		} else if err != nil {
			// Trying again would spend the budget again, and the next sweep is soon.
			loop.Log.WarnContext(ctx, "a sweep failed", "error", err)
		}
		left -= spent
	}
	return queue.Result{}, nil
}

// sweepRepository returns the most that the sweep is reckoned to cost, with the work that it queued.
func (a *App) sweepRepository(ctx context.Context, loop *reconcile.Reconciler, t task, budget int) (spent int, err error) {
	err = loop.Sweep(ctx, budget, t.ConfigChanged, func(pull int) error {
		spent += reconcile.PlanCost
		return a.queue.Wake(ctx, t.ofPull(pull).background())
	})
	return min(budget, spent+loop.GitHub.Requests()), err
}
