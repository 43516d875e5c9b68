package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"time"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine/state"
	"planlane/internal/gh"
)

const (
	// SweepInterval is how often the App sweeps a repository.
	SweepInterval = 30 * time.Minute
	// SweepBudget is the requests that a routine sweep may cause. That is a quarter of GITHUB_TOKEN's for an hour.
	SweepBudget = 250
	// MinSweepBudget is enough to list the pull requests and look at one.
	MinSweepBudget = 3 * PlanCost
	// PlanCost is the requests that a reconcile of a plan is reckoned to take, with the dispatch that starts it.
	PlanCost  = 20
	plainCost = 4
	// spotChecks is how many quiet pull requests with no plan a sweep looks at.
	spotChecks = 10
	// A sweep looks back over a few before it. The Action's are six hours apart, and GitHub may drop one or start it four hours late.
	appLookBack    = 4 * SweepInterval
	actionLookBack = 24 * time.Hour
)

// Sweep finds what lost events, or a new config, left behind. It calls wake for each pull request that
// needs a reconcile, the likeliest first, until its budget is spent. The rest get their turn in later sweeps.
func (r *Reconciler) Sweep(ctx context.Context, budget int, configChanged bool, wake func(pull int) error) error {
	spent := -r.GitHub.Requests()
	repo, err := r.GitHub.Repository(ctx, 0)
	if err != nil {
		return err
	}
	pulls, err := r.GitHub.OpenPulls(ctx)
	if err != nil {
		return err
	}
	claims, err := r.GitHub.Claims(ctx, repo.Ledger)
	if err != nil {
		return err
	}
	// These are promised to go on, whatever the budget. One that must still wait says so anew.
	woken := map[int]bool{}
	for _, pull := range pulls {
		if awaitsQuota(pull) {
			woken[pull.Number] = true
			if err := wake(pull.Number); err != nil {
				return err
			}
		}
	}
	lookBack := appLookBack
	if r.ActionOnly {
		lookBack = actionLookBack
	}
	var errs []error
	for _, number := range suspects(repo, pulls, claims, configChanged, lookBack) {
		if woken[number] {
			continue
		}
		if spent+r.GitHub.Requests()+2*PlanCost > budget {
			break
		}
		cost, err := r.cost(ctx, number)
		if _, limited := errors.AsType[*gh.LimitError](err); err != nil && !limited && configChanged {
			// Wake it all the same: its own reconcile takes a stale green status away, and is retried without a new sweep.
			cost = PlanCost
			err = nil
		}
		if err == nil && cost > 0 {
			spent += cost
			err = wake(number)
		}
		if _, limited := errors.AsType[*gh.LimitError](err); limited {
			return err
		} else if err != nil {
			errs = append(errs, fmt.Errorf("pull request %d: %w", number, err))
		}
	}
	return errors.Join(errs...)
}

// cost runs a pass that writes nothing, and reckons what a real one would cost. It is zero if there is nothing to do.
func (r *Reconciler) cost(ctx context.Context, number int) (int, error) {
	if r.SweepUnread {
		return PlanCost, nil
	}
	v, err := r.view(ctx, Trigger{Pull: number})
	if err != nil {
		return 0, err
	}
	if !v.QuotaReset.IsZero() {
		// A red status does not say so. A real pass sets its alarm anew, in case that was lost.
		return PlanCost, nil
	}
	if backup, err := r.backupRecord(ctx, v); backup != nil || err != nil {
		return PlanCost, err
	}
	d, err := r.difference(ctx, v)
	if err == nil {
		var others []write
		others, err = r.dependentStatuses(ctx, v)
		d.statuses = append(d.statuses, others...)
	}
	switch {
	case err != nil || r.idle(v, d):
		return 0, err
	case v.Record == nil:
		return plainCost, nil
	}
	return PlanCost, nil
}

// suspects orders the pull requests that may be out of date by how likely that
// is. Equals come in an order that changes with the time, so that none starves.
func suspects(repo *gh.Repository, pulls []gh.OpenPull, claims map[int]string, configChanged bool, lookBack time.Duration) []int {
	const (
		certain = iota
		likely
		possible
		unlikely
	)
	cfg, badConfig := config.LoadFiles(repo.ConfigFiles)
	if badConfig != nil {
		cfg = config.Default()
	}
	// A claim with no open pull request is one whose closing was missed.
	ranks := map[int]int{}
	for number := range claims {
		ranks[number] = certain
	}
	for _, pull := range pulls {
		_, hasPlan := claims[pull.Number]
		gated := state.Pull{Base: pull.Base, DefaultBranch: repo.DefaultBranch}.Gated(cfg)
		fresh := repo.Now.Sub(pull.UpdatedAt) < lookBack
		state := pull.Status.State
		wrongStatus := state == "" || pull.Status == checks.Unreachable || (state == "error") != (badConfig != nil)
		mayHaveMoved := fresh || state == "pending" || configChanged
		statusMayChange := gated && (state != "success" || configChanged)
		switch {
		case gated && wrongStatus:
			ranks[pull.Number] = certain
		case pull.Queued || hasPlan && mayHaveMoved:
			ranks[pull.Number] = likely
		case hasPlan || fresh || statusMayChange:
			ranks[pull.Number] = possible
		case gated:
			ranks[pull.Number] = unlikely
		}
	}
	turn := func(number int) uint32 {
		hash := fnv.New32a()
		_, _ = fmt.Fprint(hash, number, repo.Now.Unix(), number)
		return hash.Sum32()
	}
	// After the certain ones, the next two ranks take turns.
	var byRank [unlikely + 1][]int
	for _, number := range slices.SortedFunc(maps.Keys(ranks), func(a, b int) int { return cmp.Or(cmp.Compare(turn(a), turn(b)), a-b) }) {
		byRank[ranks[number]] = append(byRank[ranks[number]], number)
	}
	numbers := byRank[certain]
	for i := range max(len(byRank[likely]), len(byRank[possible])) {
		for _, rank := range byRank[likely:unlikely] {
			if i < len(rank) {
				numbers = append(numbers, rank[i])
			}
		}
	}
	return append(numbers, byRank[unlikely][:min(len(byRank[unlikely]), spotChecks)]...)
}
