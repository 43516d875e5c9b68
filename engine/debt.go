package engine

import (
	"slices"

	"planlane/catalog"
	"planlane/engine/gate"
	"planlane/engine/ledger"
)

// noteInherited records each debt of another pull request that this one is first seen to hold.
func (p *pass) noteInherited() {
	for _, debt := range p.Inherited {
		if p.Record.InheritanceOf(debt) == nil {
			noted := ledger.Inheritance{Pull: debt.Pull, Landings: debt.Landings, CommandCount: len(p.Record.Commands)}
			p.Record.Inherited = append(slices.Clip(p.Record.Inherited), noted)
		}
	}
}

// noteDebt records what this pull request's landed work owes. A landing is
// noted before the branch moves, so no other pull request can hold it unnoticed.
func (p *pass) noteDebt() {
	landings := p.Record.CodeLandings()
	committing := p.Commit != nil && p.Lander.WritesCode()
	if committing {
		landings = append(landings, p.Lander)
	}
	if len(landings) == 0 {
		return
	}
	debt := p.Record.CurrentDebt()
	debt.Branch = p.Pull.Branch
	justClosed := p.Pull.Closed && !debt.Closed
	debt.Closed = p.Pull.Closed
	debt.Landings = len(landings)
	if committing {
		debt.AddFiles(p.Commit.Changes)
	}
	// A writer may be able to make a gated branch of their own, and merge into it whatever the status.
	arrived := p.Pull.Base == p.Pull.DefaultBranch || p.Pull.Gated(p.Config) && debt.Reason == ""
	switch {
	case p.Pull.Merged && arrived:
		debt.Merged = true
		debt.Reason = ""
		debt.Files = nil
	case justClosed && debt.Reason == "" && !p.knowsHead():
		debt.Reason = "Its last push was never verified or reviewed."
	case p.Pull.Closed:
		// A closed pull request is loaded without its plan, so it owes what it last did.
	case slices.ContainsFunc(landings, (*ledger.Order).Open):
		debt.Reason = "Its latest landing has not been reviewed."
	default:
		debt.Reason = catalog.Redact(gate.Unsettled(p.state()))
	}
	if debt.Reason == "" && p.snapshot.LandedBlobs != nil {
		for i, file := range debt.Files {
			debt.Files[i].Replaced = p.snapshot.LandedBlobs[file.Path] != file.Blob
		}
	}
	p.Record.Debt = &debt
}

// knowsHead reports whether the head is one that an earlier pass has judged, or landed.
func (p *pass) knowsHead() bool {
	landed := p.Record.LastOrder(func(o *ledger.Order) bool { return o.Landing == p.Pull.Head }) != nil
	return landed || p.Record.Current().Has(p.Pull.Head)
}
