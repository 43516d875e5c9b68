package engine

import (
	"errors"
	"path"
	"slices"
	"strings"

	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan/scope"
	"planlane/engine/rules"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// This file handles the commands on one lane: retry, skip, done and allow.

// mayNameLane refuses the command unless there is a plan whose lanes could land.
func (p *pass) mayNameLane(entry *ledger.Command) bool {
	return passes(entry, gate.Landable(p.state())) && passes(entry, gate.Chosen(p.state()))
}

// targetLane returns the command's lane, and has the command spell it as the plan does. If there is none, it refuses the command and returns nil.
func (p *pass) targetLane(entry *ledger.Command) *state.Lane {
	if !p.mayNameLane(entry) {
		return nil
	}
	lane := findLane(p.state(), entry, entry.Target)
	if lane != nil {
		entry.Target = lane.ID
	}
	return lane
}

// findLane takes a name in any letter case. If the plan has no such lane, it refuses the command and returns nil.
func findLane(s *state.State, entry *ledger.Command, name string) *state.Lane {
	if lane := s.Lane(name); !lane.Absent {
		return lane
	}
	var ids []string
	for _, lane := range s.Lanes {
		if strings.EqualFold(lane.ID, name) {
			return lane
		}
		ids = append(ids, lane.ID)
	}
	refuse(entry, "%s is not one of the plan's lanes: %s.", name, wording.List(ids))
	return nil
}

func (p *pass) done(entry *ledger.Command, _ command.Event) {
	if lane := p.targetLane(entry); lane != nil && lane.Done {
		refuse(entry, "Lane %s is already done. To take that back, untick it in the plan and push.", lane.ID)
	}
}

func (p *pass) skip(entry *ledger.Command, _ command.Event) {
	lane := p.targetLane(entry)
	switch {
	case lane == nil || !lane.Done:
	case lane.Landed:
		refuse(entry, "Lane %s is already done, and an agent's work for it has landed. To merge that unverified, comment:", lane.ID)
		entry.Retry = command.Waive.With(command.Quote(lane.ID), entry.Reason)
	default:
		// All that is left to skip of a person's lane is its verification.
		entry.Verb = command.Waive
	}
}

// retry takes a lane, or a finding that awaits its fix.
func (p *pass) retry(entry *ledger.Command, _ command.Event) {
	s := p.state()
	if !p.mayNameLane(entry) {
		return
	}
	if finding := strings.ToLower(entry.Target); s.Lane(entry.Target).Absent && awaitsFix(s, finding) {
		entry.Target = finding
	} else if p.targetLane(entry) == nil {
		return
	}
	if !passes(entry, gate.Runnable(s)) {
		return
	}
	id := entry.Target
	lane := s.Lane(id)
	wouldRun := lane.ToDo() || lane.Phase == state.Skipped
	switch {
	case lane.Running != nil && !p.snapshot.Runs[lane.Running.ID].ended():
		refuse(entry, "Lane %s is running. Ask again once it has ended.", id)
	case !s.HasFailed(id) && lane.Phase != state.Skipped && !awaitsFix(s, id):
		refuse(entry, "Lane %s has not failed, so there is nothing to try again.", id)
	case !s.Run.Resumable() || wouldRun && !lane.Wanted:
		refuse(entry, "No run of this plan is under way that has lane %s. Start one:", id)
		entry.Retry = command.Run.With()
	}
}

// awaitsFix reports whether the name is a lane or a finding of a review that no fix is at work on.
func awaitsFix(s *state.State, name string) bool {
	return slices.ContainsFunc(s.Reviews, func(r *state.Review) bool {
		return (r.Step == state.Undecided || r.Step == state.ToFix) && r.Concerns(name)
	})
}

// allow lifts a lane's own scope, and nothing else. A folder is recorded with its trailing slash.
func (p *pass) allow(entry *ledger.Command, _ command.Event) {
	if p.targetLane(entry) == nil {
		return
	}
	for i, name := range entry.Names {
		if _, err := scope.Parse(name); err != nil {
			refuse(entry, "%s %s. Give a path from the repository's root.", name, err)
			return
		}
		clean := path.Clean(name)
		if strings.HasSuffix(name, "/") || p.snapshot.Tree.HasFolder(clean) {
			clean += "/"
		}
		entry.Names[i] = clean
		if refusal, refused := errors.AsType[*rules.Refusal](rules.MayWriteIn(p.state().Scoped, entry.Target, clean)); refused && !refusal.OutOfScope {
			refuse(entry, "No lane can be allowed that: %s.", refusal)
			return
		}
	}
}
