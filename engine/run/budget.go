package run

import (
	"fmt"
	"math"
	"slices"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// FullBudget is one model's budget where no pull request's cap narrows it.
func FullBudget(cfg *config.Config) ledger.Budget {
	each := cfg.Budget
	return ledger.Budget{Requests: each.Requests, Tokens: each.Tokens, USD: each.USD, Seconds: int(each.Timeout.Seconds())}
}

// fund returns the budget of each model run in the orders, or says why they cannot have one.
func fund(s *state.State, orders []ledger.Order) (_ ledger.Budget, unfunded string) {
	budget, unfunded := share(s, orders)
	if unfunded != "" {
		return budget, unfunded
	}
	return withinAllowance(s, budget, modelRuns(orders))
}

// share returns the budget of each lane, fix or reviewer in the orders: the
// config's, or less where the pull request's is running out.
func share(s *state.State, orders []ledger.Order) (_ ledger.Budget, unfunded string) {
	budget := FullBudget(s.Config)
	parts := modelRuns(orders)
	if parts == 0 {
		return budget, ""
	}
	if isEager(s) {
		// Lanes that start a moment later need their part too.
		later := 0
		for _, wave := range s.Requested {
			later += len(slices.DeleteFunc(wave.Lanes(), func(id string) bool { return s.Lane(id).Running != nil }))
		}
		parts = max(parts, min(later, eagerRoom(s)))
	}
	whole := s.Config.PullBudget
	charged := s.Spend.Charged
	tokens, enough := part(float64(budget.Tokens), float64(whole.Tokens), float64(charged.Tokens()), parts)
	budget.Tokens = int64(tokens)
	if !enough {
		return budget, fmt.Sprintf("The pull request has used %s%d of its %d tokens, which leaves too few to share among %s.",
			ifEstimated(s.Spend.Estimate.Tokens() > 0), charged.Tokens(), whole.Tokens, wording.Count(parts, "more model run"))
	}
	budget.USD, enough = part(budget.USD, whole.USD, charged.USD, parts)
	if !enough {
		return budget, fmt.Sprintf("The pull request has used %s$%.2f of its $%.2f, which leaves too little to share among %s.",
			ifEstimated(s.Spend.Estimate.USD > 0), charged.USD, whole.USD, wording.Count(parts, "more model run"))
	}
	return budget, ""
}

func modelRuns(orders []ledger.Order) (count int) {
	for _, order := range orders {
		count += order.Budgets()
	}
	return count
}

func ifEstimated(estimated bool) string {
	if estimated {
		return "an estimated "
	}
	return ""
}

// part splits what is left of a cap. A part too small to finish anything would only be wasted.
func part(each, whole, charged float64, parts int) (_ float64, enough bool) {
	if whole == 0 {
		return each, true
	}
	if each == 0 {
		each = math.Inf(1)
	}
	amount := min(each, (whole-charged)/float64(parts))
	return amount, amount >= min(each/10, whole/1000)
}
