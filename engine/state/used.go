package state

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

// This file says which plan a pull request runs, and what follows if a maintainer took it from the base branch.

// NamedPlan is a plan that a use command names.
type NamedPlan struct {
	// Report is of the plan as the head has it.
	Report *plan.Report
	// OnBase is the plan as the merge base has it, or nil.
	OnBase *plan.Plan
}

// PlansWithUsed returns the plans that the pull request adds or changes, and the one that a maintainer last named.
func PlansWithUsed(record *ledger.Record, loaded Facts) []*plan.Report {
	use := record.Last(command.Use)
	if use == nil || PlanAt(loaded.Plans, use.Target) != nil || loaded.Named[use.Target].Report == nil {
		return loaded.Plans
	}
	return rules.WithoutBound(append(slices.Clone(loaded.Plans), loaded.Named[use.Target].Report))
}

// ChosenPlan returns the only plan, or the one that a maintainer chose, or nil.
func ChosenPlan(record *ledger.Record, plans []*plan.Report) *plan.Report {
	if len(plans) == 1 {
		return plans[0]
	}
	use := record.Last(command.Use)
	if use == nil {
		return nil
	}
	// A plan that came after the choice would merge with no review or approval, and no maintainer has set it aside.
	isNew := func(report *plan.Report) bool { return !slices.Contains(use.Among, report.Plan.Path) }
	if use.Among != nil && slices.ContainsFunc(plans, isNew) {
		return nil
	}
	return PlanAt(plans, use.Target)
}

// readBase notes whether the plan was taken from the base branch, and which lanes were done there.
func (s *State) readBase() {
	use := s.record.Last(command.Use)
	if use == nil || use.Target != s.Plan.Plan.Path {
		return
	}
	onBase := s.Named[use.Target].OnBase
	if onBase == nil {
		return
	}
	s.FromBase = true
	for i := range onBase.Lanes {
		was := &onBase.Lanes[i]
		if lane := s.Lane(was.ID); was.Done && lane.Done && !lane.Landed {
			// Under an old tick, new text would be work that nobody has verified.
			lane.DoneOnBase = was.Digest() == lane.Digest()
		}
	}
}
