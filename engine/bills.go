package engine

import "planlane/engine/run"

// bill records what was spent by the runs of orders that ended with no full account.
func (p *pass) bill() {
	for _, order := range p.Record.Unbilled() {
		owner := p.snapshot.Runs[order.ID]
		if owner == nil || owner.Account == nil {
			continue
		}
		bill := run.Bill(order, owner.Account)
		bill.Final = owner.ended()
		if stored := p.Record.StoredBill(order); stored != nil {
			*stored = bill
		} else {
			p.Record.Bills = append(p.Record.Bills, bill)
		}
	}
}
