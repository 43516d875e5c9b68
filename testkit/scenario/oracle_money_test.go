package scenario

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
)

// checkPause holds an order that pays models to the pause at each $50, and to the bound that goes with it.
// It reads from the ledger when a maintainer's commands came, and what the orders that had ended by then had cost.
func (o *oracle) checkPause(record *ledger.Record, order *ledger.Order) {
	if !o.pauses || order.Budgets() == 0 {
		return
	}
	if order.Budget.USD <= 0 || order.Budget.USD > 20 {
		o.w.Errorf("order %s lets each model spend $%v", order.ID, order.Budget.USD)
	}
	if order.Is(ledger.KindPlanning) {
		return
	}
	var spent, reserved float64
	for _, earlier := range record.Orders {
		switch {
		case earlier.Open():
			reserved += float64(earlier.Budgets()) * earlier.Budget.USD
		case earlier.Outcome != ledger.Cancelled && !earlier.EndedAt.After(order.CreatedAt):
			spent += float64(o.spent[earlier.ID]) / jobTokens * min(jobUSD, earlier.Budget.USD)
		}
	}
	// The last $50 that was passed needs a word from the maintainer, given once that much could have been spent.
	passed := 50 * float64(int(spent/50))
	var most float64
	wentOn := passed == 0
	for i, c := range record.Accepted(0) {
		if c.Allowance != nil {
			most = c.Allowance.Most
		}
		saysGoOn := c.Actor == "maintainer" && slices.Contains([]command.Verb{command.Run, command.Wave, command.Verify, command.Review}, c.Verb)
		wentOn = wentOn || saysGoOn && couldHaveCost(record, i) >= passed
	}
	switch {
	case !wentOn:
		o.w.Errorf("order %s pays models after $%.2f, and nobody said to go on", order.ID, spent)
	case most > 0 && spent+reserved > most+0.01:
		o.w.Errorf("$%.2f is spent or reserved, and the maintainer allowed $%.2f", spent+reserved, most)
	case passed > 0:
		o.reached["went on past a pause"]++
	}
}

// couldHaveCost is the most that the orders given before a command came to. One with no account may have used its caps.
func couldHaveCost(record *ledger.Record, commandIndex int) (usd float64) {
	for _, order := range record.Orders {
		switch {
		case order.CommandCount > commandIndex || order.Open():
		case order.Unaccounted > 0:
			usd += float64(order.Budgets()) * order.Budget.USD
		default:
			usd += float64(order.Budgets()) * min(jobUSD, order.Budget.USD)
		}
	}
	return usd
}
