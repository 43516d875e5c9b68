package state

import (
	"slices"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// This file sums up the lanes: which are left, and which the merge still waits for.

func (s *State) findRequested() {
	s.Remaining = s.Waves(func(*Lane) bool { return true })
	reruns, waveIsOver := s.rerunsOfWave()
	if waveIsOver && len(reruns) == 0 {
		s.Run.Status = Served
	}
	// A named lane can come to need one that was not named, when somebody takes a tick back.
	leftOut := map[string]bool{}
	s.Requested = s.Waves(func(lane *Lane) bool {
		needsLeftOut := slices.ContainsFunc(s.Plan.Needs[lane.ID], func(need string) bool { return leftOut[need] })
		leftOut[lane.ID] = !lane.Wanted || needsLeftOut
		inThisWave := len(reruns) == 0 || reruns[lane.ID]
		return !leftOut[lane.ID] && lane.CanRun() && inThisWave
	})
}

// rerunsOfWave reports whether a request for one wave has had it, and which of its lanes must be tried again.
func (s *State) rerunsOfWave() (reruns map[string]bool, isOver bool) {
	if !s.Run.Stands() || s.Run.Mode != command.Wave {
		return nil, false
	}
	orders := s.record.OrdersWhere(func(o *ledger.Order) bool { return o.Is(ledger.KindWave) && o.Request == s.Run.Command.Event })
	// Skips and ticks can leave a wave with no lane to run.
	if !slices.ContainsFunc(orders, func(o *ledger.Order) bool {
		return o.Outcome == ledger.Passed || !s.AnyLane(o.LaneIDs(), (*Lane).CanRun)
	}) {
		return nil, false
	}
	reruns = map[string]bool{}
	for _, order := range orders {
		for _, record := range order.Lanes {
			if record.Cause == ledger.TooEarly {
				// It now belongs to a later wave.
				delete(reruns, record.ID)
			} else if record.Cause.GoesOn() && s.Lane(record.ID).CanRun() {
				reruns[record.ID] = true
			}
		}
	}
	return reruns, true
}

// Waves returns the plan's waves with only the lanes that are still to do and that match.
func (s *State) Waves(match func(*Lane) bool) []plan.Wave {
	leaveOut := func(id string) bool { return !s.Lane(id).ToDo() || !match(s.Lane(id)) }
	var waves []plan.Wave
	for _, wave := range s.Plan.Waves {
		var jobs [][]string
		for _, job := range wave.Jobs {
			if left := slices.DeleteFunc(slices.Clone(job), leaveOut); len(left) > 0 {
				jobs = append(jobs, left)
			}
		}
		if len(jobs) > 0 {
			waves = append(waves, plan.Wave{Jobs: jobs})
		}
	}
	return waves
}

// OwesLanes reports whether the merge waits for any lane.
func (s *State) OwesLanes() bool { return !s.OwesOnlyLandedWork() || s.Landed.Any }

// OwesOnlyLandedWork reports whether the merge waits for no lane that has yet to land, as after a stop.
func (s *State) OwesOnlyLandedWork() bool {
	return !s.Run.Requested() && s.Config.Merge != config.MergeExecuted
}

// Finished reports whether no lane that the merge waits for is left to do.
func (s *State) Finished() bool {
	return !slices.ContainsFunc(s.Lanes, func(l *Lane) bool { return l.ToDo() && l.Owed })
}

// AnySkipped reports whether a maintainer has left a lane out.
func (s *State) AnySkipped() bool {
	return slices.ContainsFunc(s.Lanes, func(l *Lane) bool { return l.Skip != nil })
}

// Written returns the lanes that the merge waits for and whose work is there: ticked, or landed.
func (s *State) Written() []string {
	return s.IDs(func(l *Lane) bool { return l.Done && l.Owed || l.Landed })
}

// Missing returns the landed lanes that the plan no longer has, and that no maintainer has waived.
func (s *State) Missing() []string {
	return slices.DeleteFunc(slices.Clone(s.Landed.Gone), func(id string) bool { return s.Waivers[id] != "" })
}

// Unverified reports whether the merge waits for the lane's commands to pass on the head.
func (l *Lane) Unverified() bool {
	byPerson := (l.Manual || l.ByHand != nil) && !l.ranByModel
	excused := l.Waiver != nil || byPerson && len(l.Commands) == 0
	return l.Owed && !l.Verified && !excused
}

// NeedsVerifying reports whether a lane's commands, or the project's own check, have yet to pass on the head.
func (s *State) NeedsVerifying() bool {
	projectUnchecked := len(s.Plan.ProjectCheck) > 0 && !s.Head.ProjectChecked
	return slices.ContainsFunc(s.Lanes, (*Lane).Unverified) || projectUnchecked && len(s.Written()) > 0
}

// WrittenByPeople returns the unticked lanes that a standing verify command says are written.
func (s *State) WrittenByPeople() []string {
	if !s.Run.Stands() || s.Run.Mode != command.Verify {
		return nil
	}
	return s.IDs(func(l *Lane) bool { return l.ToDo() && l.Unverified() })
}

// FilesAddedFor returns the unlisted files that these lanes, or their fixes, have added to the branch.
func (s *State) FilesAddedFor(lanes []string) (added []string) {
	for _, order := range s.Ended {
		fixesThem := order.Is(ledger.KindFix) && slices.Contains(lanes, order.LaneIDs()[0])
		for _, record := range order.Lanes {
			if order.Outcome == ledger.Passed && len(record.Added) > 0 && (fixesThem || slices.Contains(lanes, record.ID)) {
				added = append(added, record.Added...)
			}
		}
	}
	return plan.Distinct(added)
}
