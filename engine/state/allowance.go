package state

import (
	"slices"

	"planlane/catalog/config"
	"planlane/engine/ledger"
)

// PauseUSD is how much a pull request may cost between pauses.
const PauseUSD = 50

var defaultPullBudget = config.Default().PullBudget

// PauseAt is the total in US dollars at which the run waits for a maintainer. It is
// zero if the config caps the pull request itself, or none of its models has a price.
func (s *State) PauseAt() float64 {
	ownCap := s.Config.PullBudget != defaultPullBudget
	priced := slices.ContainsFunc(s.Config.Classes.Selected(), func(key string) bool { return s.Config.Models[key].HasPrice() })
	if ownCap || !priced {
		return 0
	}
	return max(PauseUSD, s.Allowance.PauseAt)
}

// Paused reports whether no model may start until a maintainer says to go on.
func (s *State) Paused() bool { return s.PauseAt() > 0 && s.Spend.Spent.USD >= s.PauseAt() }

// SpendOf returns what a record's orders have used.
func SpendOf(record *ledger.Record) (spend Spend) {
	for i := range record.Orders {
		spend.add(&record.Orders[i], record.BillOf(&record.Orders[i]))
	}
	return spend
}
