package ledger

import "time"

// Bill is what an order's run spent beyond what the order itself records, as when it was cancelled.
type Bill struct {
	Order string `json:"order"`
	// Metered is what the run's jobs handed back after all.
	Metered []Usage `json:"metered,omitempty"`
	// Lost counts the model runs whose job started and gave no account. Estimate stands in for them.
	Lost     int   `json:"lost,omitempty"`
	Estimate Usage `json:"estimate,omitzero"`
	// Final is set once the run has ended.
	Final bool `json:"final,omitempty"`
}

// BillOf returns the bill of an order that has ended. Until its run has been
// looked at, every budget with no account is taken to have been in use all the time.
func (r *Record) BillOf(order *Order) Bill {
	if stored := r.StoredBill(order); stored != nil {
		return *stored
	}
	used := float64(order.Unaccounted) * min(1, order.Budget.Share(order.EndedAt.Sub(order.CreatedAt)))
	return Bill{Order: order.ID, Lost: order.Unaccounted, Estimate: order.Budget.Times(used)}
}

// StoredBill returns the record's bill for the order, or nil.
func (r *Record) StoredBill(order *Order) *Bill {
	for i := range r.Bills {
		if r.Bills[i].Order == order.ID {
			return &r.Bills[i]
		}
	}
	return nil
}

// Unbilled returns the orders that ended with no full account, and have no final bill.
func (r *Record) Unbilled() []*Order {
	return r.OrdersWhere(func(o *Order) bool { return o.Unaccounted > 0 && o.RunID != 0 && !r.BillOf(o).Final })
}

// Share is how many times the budget's time limit fits into a duration.
func (b Budget) Share(d time.Duration) float64 {
	return max(0, d.Seconds()) / float64(max(b.Seconds, 1))
}

// Times is what so many budgets come to when they are spent.
func (b Budget) Times(budgets float64) Usage {
	return Usage{InputTokens: int64(budgets * float64(b.Tokens)), USD: budgets * b.USD}
}
