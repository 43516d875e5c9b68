package engine

import (
	"planlane/engine/ledger"
	"planlane/engine/run"
)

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

// salvage takes in the work that had passed in cancelled waves, once their runs have ended.
func (p *pass) salvage() {
	for i := range p.Record.Orders {
		order := &p.Record.Orders[i]
		owner := p.snapshot.Runs[order.ID]
		unjudged := order.Is(ledger.KindWave) && order.Outcome == ledger.Cancelled && len(order.Lanes) == 0
		if unjudged && owner.ended() && owner.Account != nil {
			run.Salvage(p.state(), order, owner.Account.Results)
			p.recordChanged()
		}
	}
}
