package engine

import (
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/run"
	"planlane/engine/state"
)

// allowSpending records, on an accepted command that asks for work, how much that lets the pull request spend.
func (p *pass) allowSpending(entry *ledger.Command) {
	asksForWork := entry.Verb.Effect() == command.Starts || p.endsPause(entry)
	if entry.Effect != ledger.Accepted || !asksForWork {
		return
	}
	// The maintainer cannot have seen what this very pass has taken in.
	var seen state.Spend
	if p.snapshot.Record != nil {
		seen = state.SpendOf(p.snapshot.Record)
	}
	entry.Allowance = run.Grant(p.state(), seen.Spent.USD)
}

// endsPause reports whether the command is a maintainer's review at a pause. That goes on with reviews and their fixes, and asks for no lane.
func (p *pass) endsPause(entry *ledger.Command) bool {
	return entry.Verb == command.Review && p.state().Paused() && p.IsMaintainer(entry.Actor)
}
