package gate

import (
	"maps"
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
)

// Verify passes when the lanes' proofs may run on the head. They are commands
// from the plan, so the plan must be approved, and dispatch asked for once.
func Verify(f *Facts) Verdict {
	return first(f, Tick, provable, func(f *Facts) Verdict {
		if f.Record.Last(command.Wave, command.Run, command.Verify) == nil {
			return unrequested(f)
		}
		return Verdict{}
	})
}

// SameCode returns the head, and the commits from which only Planlane's ticks and summary set it apart.
func SameCode(f *Facts) map[string]bool {
	commits, landings := map[string]bool{f.Pull.Head: true}, f.Record.Landings()
	for order := landings[f.Pull.Head]; order != nil && !order.Writes() && !commits[order.Parent()]; order = landings[order.Parent()] {
		commits[order.Parent()] = true
	}
	return commits
}

// passedOnHead returns the orders whose verify job passed on the head's code.
func passedOnHead(f *Facts) []*ledger.Order {
	rev, commits := f.Record.Current(), SameCode(f)
	return f.Record.OrdersWhere(func(order *ledger.Order) bool {
		// What landed onto other work was not tested together with it.
		together := order.Onto == "" || !order.Writes()
		samePlan := order.Digest == rev.Digest && order.Policy == rev.Policy
		return order.Outcome == ledger.Passed && commits[order.Head()] && together && samePlan
	})
}

// Verified returns the lanes whose proofs have passed on the head's code.
func Verified(f *Facts) map[string]bool {
	verified := map[string]bool{}
	for _, order := range passedOnHead(f) {
		for _, lane := range order.Lanes {
			verified[lane.ID] = verified[lane.ID] || lane.Verified
		}
	}
	return verified
}

// ProjectChecked reports whether the project's own check has passed on the head's code.
func ProjectChecked(f *Facts) bool {
	return slices.ContainsFunc(passedOnHead(f), func(o *ledger.Order) bool { return o.ProjectChecked })
}

// NeedsVerifying reports whether a lane's commands, or the project's own check, have yet to pass on the head.
func (p *Progress) NeedsVerifying() bool {
	return len(p.Unverified()) > 0 || len(p.Report.ProjectCheck) > 0 && len(p.Done()) > 0 && !ProjectChecked(p.f)
}

// Unverified returns the lanes that the merge waits for and whose proofs have not passed on the head.
func (p *Progress) Unverified() []string {
	verified := Verified(p.f)
	var ids []string
	for _, lane := range p.Report.Plan.Lanes {
		byPerson := (lane.Manual || p.ByHand[lane.ID] != nil) && !p.ran[lane.ID] && len(p.Report.Proofs[lane.ID].Commands) == 0
		if p.Owed(lane.ID) && !verified[lane.ID] && !byPerson && p.Waived[lane.ID] == nil {
			ids = append(ids, lane.ID)
		}
	}
	return ids
}

// ByPeople returns the unticked lanes that a standing verify command says are written.
func (p *Progress) ByPeople() []string {
	if p.request == nil || p.request.Verb != command.Verify {
		return nil
	}
	return slices.DeleteFunc(p.Unverified(), func(id string) bool { return !p.ToDo(id) })
}

// VerifyDue reports whether a verify order should start now, or go on.
func (p *Progress) VerifyDue() bool {
	f := p.f
	if !owesLanes(f) || Dismissal(f) != nil || !Verify(f).OK() || len(p.Setbacks()) > 0 {
		return false
	}
	// After a stop, lanes that someone unticked must still verify.
	return (p.Finished() || p.stopped() || len(p.ByPeople()) > 0) && p.NeedsVerifying()
}

// provable passes when there is a command for every lane that must be verified.
func provable(f *Facts) Verdict {
	p := NewProgress(f)
	const gone = "Lane %s landed, but the plan no longer has it, so it cannot be verified."
	if len(p.landed) > 0 && len(p.Done()) == 0 {
		// There is no lane left to review the work for.
		return verdict(Failed, gone, slices.Min(slices.Collect(maps.Keys(p.landed)))).
			then("Bring it back, or "+f.Maintainer()+" can comment", command.Dismiss.With("REASON"))
	}
	if missing := p.Missing(); len(missing) > 0 {
		return verdict(Failed, gone, missing[0]).
			then("Bring it back, or "+f.Maintainer()+" can comment", command.Waive.With(command.Quote(missing[0]), "REASON"))
	}
	if len(p.landed) > 0 && !Reviewing(f) {
		return verdict(Failed, "The work that landed needs a review, and the config no longer selects reviewers.").
			then("Select some, or "+f.Maintainer()+" can comment", command.Dismiss.With("REASON"))
	}
	for _, id := range p.Unverified() {
		if len(p.Report.Proofs[id].Commands) == 0 {
			return verdict(Failed, "Lane %s has no command that could verify it.", id).then("Give it one in the plan, or set verify in the config.", "")
		}
	}
	return Verdict{}
}

// Repair returns the landed lanes that failed to verify on the head, and that a maintainer has since asked a model to mend.
func (p *Progress) Repair() []string {
	f := p.f
	last := f.Record.LastOrder(func(o *ledger.Order) bool {
		return o.Outcome != ledger.Cancelled && (o.Kind() == ledger.KindVerification || o.Kind() == ledger.KindFix && o.Round() == nil)
	})
	if last == nil || !p.failedHere(last) || len(p.Setbacks()) > 0 {
		return nil
	}
	var ids []string
	for _, c := range f.Record.Since(last) {
		if lane := p.Lanes[c.Target]; c.Verb == command.Retry && lane != nil && lane.Done && !slices.Contains(ids, c.Target) {
			ids = append(ids, c.Target)
		}
	}
	return ids
}
