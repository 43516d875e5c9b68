package run

import (
	"cmp"
	"math"
	"slices"

	"planlane/engine/ledger"
	"planlane/engine/state"
)

// Unless the config caps a pull request itself, its run pauses at each $50. Models cannot report as they
// spend, so the pause comes between orders, and each model's own cap bounds how far past it they can get.

// usdPerModelRun is that cap, unless budget.usd is set. It is about what the default cap on tokens costs.
const usdPerModelRun = 20

func eachUSD(s *state.State) float64 { return cmp.Or(s.Config.Budget.USD, usdPerModelRun) }

// Grant returns what a maintainer allows by saying to run or to go on, having seen that so much was spent.
// It is nil where runs do not pause.
func Grant(s *state.State, spent float64) *ledger.Allowance {
	if s.PauseAt() == 0 {
		return nil
	}
	pauseAt := max(s.PauseAt(), state.PauseUSD*(math.Floor(spent/state.PauseUSD)+1))
	return &ledger.Allowance{PauseAt: pauseAt, Most: max(s.Allowance.Most, pauseAt+headroom(s))}
}

// mostAllowed is the most that may be spent and reserved. Until a maintainer has spoken, only reviews run.
func mostAllowed(s *state.State) float64 {
	if s.Allowance.Most > 0 {
		return s.Allowance.Most
	}
	return s.PauseAt() + headroom(s)
}

// headroom lets the most models that should ever work side by side each have a whole cap, just before a pause.
func headroom(s *state.State) float64 {
	reviewers := len(s.Config.Classes.Reviewers)
	lanes := 1
	if s.Plan != nil {
		for _, stage := range Expect(s).Stages {
			if !stage.Manual {
				lanes = max(lanes, len(stage.Lanes()))
			}
		}
	}
	atOnce := max(lanes, reviewers)
	if s.Plan != nil && s.Eager() {
		// The next lanes work while those before them are reviewed.
		atOnce = lanes * (1 + reviewers)
	}
	return float64(atOnce) * eachUSD(s)
}

// Limits say what a pull request can cost, in US dollars. The replies that are under way when a model
// reaches its cap are paid for too, and no sum in dollars holds a model that has no price.
type Limits struct {
	// Spent is the total so far, without the orders that are at work.
	Spent float64
	// PauseAt is the total at which the run waits for a maintainer, or zero if it never does.
	PauseAt float64
	// Most is the total that cannot be passed until a person allows more, or zero if there is none.
	Most float64
	// Each is the cap of one lane, fix or reviewer, or zero.
	Each float64
	// Unpriced are the keys of the selected models that have no price.
	Unpriced []string
}

// LimitsOfNewRun returns the limits that a run would have if a maintainer asked for it now.
func LimitsOfNewRun(s *state.State) Limits {
	limits := CurrentLimits(s)
	if granted := Grant(s, limits.Spent); granted != nil {
		limits.PauseAt = granted.PauseAt
		limits.Most = granted.Most
	}
	return limits
}

// CurrentLimits returns the limits that are in force.
func CurrentLimits(s *state.State) Limits {
	cfg := s.Config
	limits := Limits{Spent: s.Spend.Spent.USD, PauseAt: s.PauseAt(), Most: cfg.PullBudget.USD, Each: cfg.Budget.USD}
	var dearest float64
	for _, key := range cfg.Classes.Selected() {
		rates := cfg.Models[key].Rates(math.MaxInt64)
		dearest = max(dearest, rates.Input, rates.Output, rates.CacheRead, rates.CacheWrite)
		if !cfg.Models[key].HasPrice() {
			limits.Unpriced = append(limits.Unpriced, key)
		}
	}
	slices.Sort(limits.Unpriced)
	switch {
	case limits.PauseAt > 0:
		limits.Most = mostAllowed(s)
		limits.Each = eachUSD(s)
	case limits.Most == 0 && cfg.PullBudget.Tokens > 0 && dearest > 0:
		tokensLeft := max(cfg.PullBudget.Tokens-s.Spend.Spent.Tokens(), 0)
		limits.Most = limits.Spent + float64(tokensLeft)*dearest/1e6
	}
	return limits
}

// withinAllowance caps the dollars of each of so many model runs. If they may not start now, it says why.
func withinAllowance(s *state.State, budget ledger.Budget, runs int) (_ ledger.Budget, unfunded string) {
	if s.PauseAt() == 0 || runs == 0 {
		return budget, ""
	}
	budget = withDefaultCap(s, budget)
	share := (mostAllowed(s) - s.Spend.Charged.USD) / float64(runs)
	switch {
	case s.Paused():
		return budget, "The run has paused."
	case share < budget.USD && len(s.Open) > 0:
		return budget, "The orders at work have reserved too much."
	}
	budget.USD = min(budget.USD, share)
	return budget, ""
}

func withDefaultCap(s *state.State, budget ledger.Budget) ledger.Budget {
	if s.PauseAt() > 0 && budget.USD == 0 {
		budget.USD = usdPerModelRun
		budget.USDIfPriced = true
	}
	return budget
}
