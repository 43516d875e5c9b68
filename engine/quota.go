package engine

import (
	"time"

	"planlane/engine/ledger"
)

// These are in requests, or in GraphQL's points, of which Planlane's requests cost one each.
const (
	// quotaReserve is kept for statuses, for commands, and for the orders that are at work.
	quotaReserve = 250
	// An order takes about orderCost until its work has landed, and jobCost for each of its jobs.
	orderCost = 15
	jobCost   = 2
	// mostNeeded lets any order start on a fresh quota.
	mostNeeded = 750
)

// Quota is what is left of GitHub's hourly requests, until they start anew at Reset. The zero Quota sets no limit.
type Quota struct {
	Left  int
	Reset time.Time
}

// covers reports whether the orders can start now and leave the reserve.
func (q Quota) covers(orders []ledger.Order) bool {
	cost := 0
	for i := range orders {
		if orders[i].NeedsRun() {
			cost += orderCost + jobCost*len(orders[i].Matrix())
		}
	}
	return cost == 0 || q.Reset.IsZero() || q.Left >= min(quotaReserve+cost, mostNeeded)
}

// awaitQuota holds back the orders that are due. While others are open, the end of the next is soon enough to look again.
func (p *pass) awaitQuota() {
	if len(p.Record.OpenOrders()) > 0 {
		return
	}
	p.QuotaReset = p.snapshot.Quota.Reset
	p.recordChanged()
	p.wakeBy(p.QuotaReset)
}
