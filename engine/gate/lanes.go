package gate

import (
	"maps"
	"slices"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/ledger"
)

// debt says which lanes the merge waits for.
type debt int

const (
	owedNothing debt = iota
	owedLanded
	owedAll
)

func owed(f *Facts) debt {
	last := f.Record.Last(command.Wave, command.Run, command.Stop)
	switch {
	case f.Config.Merge == config.MergeExecuted || last != nil && last.Verb != command.Stop:
		return owedAll
	case len(landed(f)) > 0:
		return owedLanded
	}
	return owedNothing
}

// landed maps the lanes whose work Planlane put on the branch to whether the chosen plan still has them.
func landed(f *Facts) map[string]bool {
	ids, ticked, rev := map[string]bool{}, map[string]bool{}, f.Record.Current()
	if report := f.Plan(); report != nil {
		for _, lane := range report.Plan.Lanes {
			ticked[lane.ID] = lane.Done
		}
	}
	for _, order := range f.Record.Orders {
		samePlan := order.Plan == rev.Plan || order.Digest == rev.Digest
		for _, id := range slices.Concat(order.Jobs...) {
			done, inPlan := ticked[id]
			if !samePlan {
				id, done, inPlan = id+" of "+order.Plan, false, false
			}
			// A push may bury a landing before Planlane has seen it arrive; its ticks still tell.
			if order.Outcome == ledger.Passed || order.Landing != "" && done {
				ids[id] = inPlan
			}
		}
	}
	return ids
}

// Unverified returns the lanes that the merge waits for and whose proofs have not passed on the head.
func Unverified(f *Facts) []string {
	verified, rev := map[string]bool{}, f.Record.Current()
	for _, order := range f.Record.Orders {
		if order.Outcome == ledger.Passed && order.Head() == f.Pull.Head && order.Digest == rev.Digest && order.Policy == rev.Policy {
			for _, lane := range order.Lanes {
				verified[lane.ID] = verified[lane.ID] || lane.Verified
			}
		}
	}
	all, landed, report := owed(f) == owedAll, landed(f), f.Plan()
	var ids []string
	for _, lane := range report.Plan.Lanes {
		byPerson := lane.Manual && len(report.Proofs[lane.ID].Commands) == 0
		if (all || landed[lane.ID]) && !verified[lane.ID] && !byPerson {
			ids = append(ids, lane.ID)
		}
	}
	return ids
}

// failure returns the failed order that nobody has asked to try again, or nil.
func failure(f *Facts) *ledger.Order {
	last := f.Record.LastOrder(func(o *ledger.Order) bool { return o.Kind != ledger.KindReview && o.Outcome != ledger.Cancelled })
	if last == nil || last.Outcome != ledger.Failed || last.Revision != f.Record.Current().Number || Request(f) != nil {
		return nil
	}
	if last.Kind == ledger.KindVerify && last.Commit != f.Pull.Head || last.Kind == ledger.KindLanes && owed(f) != owedAll {
		return nil
	}
	return last
}

// FailedWork is the verdict on a lane or an order that failed, with the way to try again.
func FailedWork(f *Facts, reason string) Verdict {
	return verdict(Failed, "%s", reason).then("Push a fix or, to try again, "+f.Maintainer()+" can comment", command.Run.With())
}

// lanes passes when every lane that the merge waits for is done and verified on the head.
func lanes(f *Facts) Verdict {
	if order := f.Record.OpenOrder(); order != nil && order.Kind == ledger.KindLanes {
		return verdict(Waiting, "Waiting for wave %d to finish. Lanes at work: %s.", order.Wave, List(slices.Concat(order.Jobs...)))
	}
	if order := failure(f); order != nil {
		return FailedWork(f, order.Reason)
	}
	if report := f.Plan(); owed(f) == owedAll && len(report.Waves) > 0 {
		if v := Dispatch(f); !v.OK() {
			return v
		}
		if len(MachineJobs(report, report.Waves[0])) == 0 {
			return verdict(Waiting, "Waiting for a person to do lane %s.", List(slices.Concat(report.Waves[0].Jobs...))).then("Tick it in the plan and push.", "")
		}
		return verdict(Waiting, "Waiting for wave %d to start.", NextWave(f))
	}
	if v := first(f, planApproval, provable); !v.OK() {
		return v
	}
	if len(Unverified(f)) == 0 {
		if owed(f) == owedLanded {
			return verdict(Passed, "The run was stopped, and what landed is verified.")
		}
		return verdict(Passed, "Every lane is done and verified.")
	}
	if v := Verify(f); !v.OK() {
		return v
	}
	return verdict(Waiting, "Waiting for the lanes to be verified on %s.", Short(f.Pull.Head))
}

// Verify passes when the proofs of finished lanes may run on the head. They are
// commands from the plan, so the plan must be approved, and dispatch asked for once.
func Verify(f *Facts) Verdict {
	return first(f, PlanCheck, chosen, Runnable, Review, planApproval, provable, func(f *Facts) Verdict {
		if f.Record.Last(command.Wave, command.Run) == nil {
			return requested(f)
		}
		return Verdict{}
	})
}

// VerifyDue reports whether a verify order should start now.
func VerifyDue(f *Facts) bool {
	if owed(f) == owedNothing || Dismissal(f) != nil || !Verify(f).OK() || failure(f) != nil {
		return false
	}
	return (owed(f) == owedLanded || len(f.Plan().Waves) == 0) && len(Unverified(f)) > 0
}

// provable passes when there is a command for every lane that must be verified.
func provable(f *Facts) Verdict {
	if landed := landed(f); owed(f) == owedLanded {
		for _, id := range slices.Sorted(maps.Keys(landed)) {
			if !landed[id] {
				return verdict(Failed, "Lane %s landed, but the plan no longer has it, so it cannot be verified.", id).
					then("Bring it back, or "+f.Maintainer()+" can comment", command.Dismiss.With("REASON"))
			}
		}
	}
	for _, id := range Unverified(f) {
		if len(f.Plan().Proofs[id].Commands) == 0 {
			return verdict(Failed, "Lane %s has no command that could verify it.", id).then("Give it one in the plan, or set verify in the config.", "")
		}
	}
	return Verdict{}
}
