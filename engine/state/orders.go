package state

import (
	"slices"

	"planlane/engine/ledger"
)

// Spend is what all of the pull request's orders have used, whether their work landed or not.
type Spend struct {
	// Metered holds each account that a job gave.
	Metered []ledger.Usage
	// Lost counts the model runs that gave none, and Estimate is what they are charged.
	Lost     int
	Estimate ledger.Usage
	// Spent is all of that for the orders that have ended. Charged adds all that open ones may spend.
	Spent, Charged ledger.Usage
}

// Head is what Planlane's own commits say of the pull request's head.
type Head struct {
	// Landing is the order that put the head on the branch, or nil.
	Landing *ledger.Order
	// MadeByPlanlane is also set if that order was cancelled too late to keep its commit off the branch.
	MadeByPlanlane bool
	// LandedFrom holds the head, and the commits from which only Planlane's landings lead to it.
	LandedFrom map[string]bool
	// SameCode holds those of them from which it differs only in the plan's ticks and summary.
	SameCode map[string]bool
	// ProjectChecked is set once the project's own check has passed on the head's code.
	ProjectChecked bool
	// SummaryFailure says why the Completion Summary could not land on the head, if it could not.
	SummaryFailure string
}

// readOrders replays what the orders say of the pull request as a whole.
func (s *State) readOrders() {
	s.planPaths = planPaths(s.record)
	s.Spend = SpendOf(s.record)
	s.Run.NextWave = 1
	for i := range s.record.Orders {
		order := &s.record.Orders[i]
		if order.Open() {
			s.Open = append(s.Open, order)
		} else if s.isOfThisPlan(order) {
			s.Ended = append(s.Ended, order)
		}
		switch order.Kind() {
		case ledger.KindPlanning:
			s.Planning.Order = order
		case ledger.KindWave:
			s.readWave(order)
		}
	}
}

func (s *State) readWave(order *ledger.Order) {
	passed := order.Outcome == ledger.Passed
	if order.Plan == s.Revision.Plan && (passed || order.Open()) {
		s.Run.NextWave = max(s.Run.NextWave, order.WaveNumber()+1)
		if passed && s.Landed.Base == "" {
			s.Landed.Base = order.Parent()
		}
	}
	peopleWereTold := order.FailedBefore() && order.Revision == s.Revision.Number
	modelWasPaid := slices.ContainsFunc(order.Lanes, func(lane ledger.LaneRecord) bool { return lane.Summary != "" })
	if passed || peopleWereTold || modelWasPaid {
		s.Run.PastFirstCheck = true
	}
}

func (spend *Spend) add(order *ledger.Order, bill ledger.Bill) {
	metered := append(order.Usages(), bill.Metered...)
	spend.Metered = append(spend.Metered, metered...)
	spend.Lost += bill.Lost
	spend.Estimate.Add(bill.Estimate)
	if order.Open() {
		spend.Charged.Add(order.Budget.Times(float64(order.Budgets())))
		return
	}
	for _, usage := range append(metered, bill.Estimate) {
		spend.Spent.Add(usage)
		spend.Charged.Add(usage)
	}
}

// isOfThisPlan follows the chosen plan through its edits and renames.
func (s *State) isOfThisPlan(order *ledger.Order) bool {
	return s.planPaths[order.Plan] || order.Digest == s.Revision.Digest
}

func planPaths(record *ledger.Record) map[string]bool {
	paths := map[string]bool{record.Current().Plan: true}
	digests := map[string]bool{}
	for _, rev := range slices.Backward(record.Revisions) {
		if rev.Plan != "" && (paths[rev.Plan] || digests[rev.Digest]) {
			paths[rev.Plan] = true
			digests[rev.Digest] = true
		}
	}
	return paths
}

func (s *State) readHead() {
	head := s.Pull.Head
	landings := map[string]*ledger.Order{}
	for i := range s.record.Orders {
		order := &s.record.Orders[i]
		if order.Landed() {
			landings[order.Landing] = order
		}
		if order.Landing == head {
			s.Head.MadeByPlanlane = true
		}
		if order.Is(ledger.KindSummary) {
			s.Head.SummaryFailure = ""
			if order.Outcome == ledger.Failed && order.Commit == head {
				s.Head.SummaryFailure = order.Reason
			}
		}
	}
	s.Head.Landing = landings[head]
	s.Head.LandedFrom = map[string]bool{head: true}
	s.Head.SameCode = map[string]bool{head: true}
	for order := landings[head]; order != nil && !s.Head.LandedFrom[order.Parent()]; order = landings[order.Parent()] {
		s.Head.LandedFrom[order.Parent()] = true
		s.Head.SameCode[order.Parent()] = s.Head.SameCode[order.Landing] && !order.Writes()
	}
}

// HasOpen reports whether an order of one of the kinds has yet to end.
func (s *State) HasOpen(kinds ...ledger.Kind) bool {
	return slices.ContainsFunc(s.Open, func(o *ledger.Order) bool { return o.Is(kinds...) })
}
