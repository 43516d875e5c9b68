package run

import (
	"fmt"
	"math"
	"slices"

	"planlane/catalog/config"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// Charged returns what counts against the pull request's budget: what ended
// orders spent or are estimated to have spent, and all that open ones may.
func Charged(record *ledger.Record) (total ledger.Usage) {
	for i := range record.Orders {
		order := &record.Orders[i]
		if order.Open() {
			total.Add(order.Budget.Times(float64(order.Budgets())))
			continue
		}
		bill := record.BillOf(order)
		total.Add(bill.Estimate)
		for _, usage := range slices.Concat(order.Usages(), bill.Metered) {
			total.Add(usage)
		}
	}
	return total
}

// FullBudget is one model's budget where no pull request's cap narrows it.
func FullBudget(cfg *config.Config) ledger.Budget {
	each := cfg.Budget
	return ledger.Budget{Requests: each.Requests, Tokens: each.Tokens, USD: each.USD, Seconds: int(each.Timeout.Seconds())}
}

// share returns the budget of each lane, fix or reviewer in the orders: the
// config's, or less where the pull request's is running out.
func share(f *gate.Facts, orders []ledger.Order) (_ ledger.Budget, unfunded string) {
	each, whole, charged := f.Config.Budget, f.Config.PullBudget, Charged(f.Record)
	budget := FullBudget(f.Config)
	parts := 0
	for _, order := range orders {
		parts += order.Budgets()
	}
	if parts == 0 {
		return budget, ""
	}
	if isEager(f) && f.Plan() != nil {
		// Lanes that start a moment later need their part too.
		p := gate.NewProgress(f)
		later := 0
		for _, wave := range p.Open() {
			later += len(slices.DeleteFunc(wave.Lanes(), func(id string) bool { return p.Running[id] != nil }))
		}
		parts = max(parts, min(later, eagerRoom(f)))
	}
	estimated := f.Record.Estimated()
	tokens, enough := part(float64(each.Tokens), float64(whole.Tokens), float64(charged.Tokens()), parts)
	if budget.Tokens = int64(tokens); !enough {
		return budget, fmt.Sprintf("The pull request has used %s%d of its %d tokens, which leaves too few to share among %s.",
			ifEstimated(estimated.Tokens() > 0), charged.Tokens(), whole.Tokens, wording.Count(parts, "more model run"))
	}
	if budget.USD, enough = part(each.USD, whole.USD, charged.USD, parts); !enough {
		return budget, fmt.Sprintf("The pull request has used %s$%.2f of its $%.2f, which leaves too little to share among %s.",
			ifEstimated(estimated.USD > 0), charged.USD, whole.USD, wording.Count(parts, "more model run"))
	}
	return budget, ""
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
