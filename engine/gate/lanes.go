package gate

import (
	"maps"
	"slices"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// owesLanes reports whether the merge waits for any lane.
func owesLanes(f *Facts) bool {
	if f.Config.Merge == config.MergeExecuted || asked(f) != nil {
		return true
	}
	if f.Plan() != nil {
		return len(NewProgress(f).landed) > 0
	}
	return agentLanded(f.Record)
}

// agentLanded reports whether a wave or a fix has reached the branch.
func agentLanded(record *ledger.Record) bool {
	return record.LastOrder(func(o *ledger.Order) bool {
		return (o.Kind() == ledger.KindWave || o.Kind() == ledger.KindFix) && o.Outcome == ledger.Passed && o.Landing != ""
	}) != nil
}

// Unsettled says what the work that agents landed still waits for, or is "". The merge gate is what settles it.
func Unsettled(f *Facts) string {
	// A landing that was cancelled may have reached the branch all the same. Only the plan's ticks can tell.
	landed := len(f.Record.CodeLandings()) > 0
	if f.Plan() != nil {
		landed = len(NewProgress(f).landed) > 0
	}
	if !landed {
		return ""
	}
	if v := Merge(f); !v.OK() {
		return v.Reason
	}
	return ""
}

// stopped reports whether the merge waits only for what has landed.
func (p *Progress) stopped() bool { return !p.asked && p.f.Config.Merge != config.MergeExecuted }

// lanes passes when every lane that the merge waits for is skipped, or done, verified on the head and reviewed.
func lanes(f *Facts) Verdict {
	p := NewProgress(f)
	if setbacks := p.Setbacks(); len(setbacks) > 0 {
		return setbacks[0].verdict(p)
	}
	inspected := Verdict{}
	for _, x := range p.Inspections() {
		if v := p.Judge(x); v.State > inspected.State {
			inspected = v
		}
	}
	if inspected.State == Failed {
		return inspected
	}
	if v := p.atWork(); !v.OK() {
		return v
	}
	if !p.Finished() && !p.stopped() && len(p.ByPeople()) == 0 {
		if !inspected.OK() {
			return inspected
		}
		return p.unfinished()
	}
	if v := first(f, planApproval, provable); !v.OK() {
		return v
	}
	if len(p.Repair()) > 0 {
		return first(f, Mend, func(*Facts) Verdict { return verdict(Waiting, "Waiting for a fix to start.") })
	}
	switch {
	case p.NeedsVerifying():
		return first(f, Verify, func(*Facts) Verdict {
			return verdict(Waiting, "Waiting for the lanes to be verified on %s.", wording.Short(f.Pull.Head))
		})
	case !inspected.OK():
		return inspected
	case p.SummaryDue() != nil:
		return verdict(Waiting, "Waiting for the summary to land in the plan.")
	case len(p.Waived) > 0:
		return verdict(Passed, "The work is done, with the verification of lane %s waived.", wording.List(slices.Sorted(maps.Keys(p.Waived))))
	case p.stopped():
		return verdict(Passed, "The run was stopped, and what landed is verified and reviewed.")
	case len(p.Skipped) > 0:
		return verdict(Passed, "Every lane is done and verified, but for %d skipped.", len(p.Skipped))
	case len(p.Left(Any)) > 0:
		return verdict(Passed, "The lanes that were asked for are done and verified.")
	}
	return verdict(Passed, "Every lane is done and verified.")
}

func (p *Progress) atWork() Verdict {
	var ids []string
	orders := p.f.Record.OrdersWhere(func(o *ledger.Order) bool { return o.Open() && o.Writes() && o.Round() == nil })
	for _, order := range orders {
		for job := range order.Jobs() {
			ids = append(ids, order.ToRun(job)...)
		}
	}
	switch {
	case len(orders) == 0:
		return Verdict{}
	case len(ids) == 0:
		return verdict(Waiting, "Waiting for the work that was kept to be verified.")
	case len(orders) > 1 || orders[0].Kind() != ledger.KindWave:
		return verdict(Waiting, "Waiting for the lanes at work: %s.", wording.List(ids))
	}
	return verdict(Waiting, "Waiting for wave %d to finish. Lanes at work: %s.", orders[0].WaveNumber(), wording.List(ids))
}

// unfinished says what the lanes that are left wait for.
func (p *Progress) unfinished() Verdict {
	f, open := p.f, p.Open()
	if len(p.Ticks) > 0 {
		return first(f, Tick, func(*Facts) Verdict {
			return verdict(Waiting, "Waiting for lane %s to be ticked.", wording.List(p.Ticks))
		})
	}
	if turn := p.Turns(open)[0]; len(turn.Waves) == 0 && len(turn.Manual) > 0 && p.request != nil {
		ids := slices.Concat(turn.Manual...)
		return first(f, Tick, func(*Facts) Verdict {
			return verdict(Waiting, "Waiting for a person to do lane %s.", wording.List(ids)).
				then("Push the work, if there is any. Then "+f.Maintainer()+" can comment", command.Done.With(command.Quote(ids[0]), "REASON"))
		})
	}
	if v := Dispatch(f); !v.OK() {
		return v
	}
	if len(open) > 0 {
		return verdict(Waiting, "Waiting for wave %d to start.", NextWave(f))
	}
	if blocked := p.Left(func(id string) bool { return p.Blocked[id] != "" && p.Owed(id) }); len(blocked) > 0 {
		id := blocked[0].Jobs[0][0]
		return verdict(Failed, "Lane %s is blocked, because lane %s was skipped.", id, p.Blocked[id]).
			then("To go on, "+f.Maintainer()+" can retry that one, run this one by name, or comment", command.Skip.With(command.Quote(id), "REASON"))
	}
	return unrequested(f)
}
