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
)

// recover takes a retry, skip, done or allow command.
func (p *pass) recover(entry *ledger.Command) {
	if v := gate.Landable(p.facts); !v.OK() {
		refuse(entry, "%s %s", v.Reason, v.Next)
		return
	}
	progress := p.progress(entry)
	if progress == nil {
		return
	}
	if id := strings.ToLower(entry.Target); entry.Verb == command.Retry && progress.Lanes[entry.Target] == nil && awaitsFix(progress, id) {
		entry.Target = id
	} else if entry.Target = findLane(entry, progress, entry.Target); entry.Effect != ledger.Accepted {
		return
	}
	switch lane := progress.Lanes[entry.Target]; {
	case entry.Verb == command.Retry:
		p.retry(entry, progress)
	case entry.Verb == command.Allow:
		p.allow(entry, progress)
	case lane.Done && entry.Verb == command.Skip && progress.HasLanded(lane.ID):
		refuse(entry, "Lane %s is already done, and an agent's work for it has landed. To merge that unverified, comment:", lane.ID)
		entry.Retry = command.Waive.With(command.Quote(lane.ID), entry.Reason)
	case lane.Done && entry.Verb == command.Skip:
		// All that is left to skip of a person's lane is its verification.
		entry.Verb = command.Waive
	case lane.Done:
		refuse(entry, "Lane %s is already done. To take that back, untick it in the plan and push.", lane.ID)
	}
}

// awaitsFix reports whether the name is a lane or a finding of a review that no fix is at work on.
func awaitsFix(progress *gate.Progress, name string) bool {
	return slices.ContainsFunc(progress.Inspections(), func(x *gate.Inspection) bool {
		return (x.Step == gate.Undecided || x.Step == gate.ToFix) && x.Concerns(name)
	})
}

func (p *pass) retry(entry *ledger.Command, progress *gate.Progress) {
	id := entry.Target
	failed := p.Record.LastOrder(func(o *ledger.Order) bool {
		if progress.Lanes[id] != nil && progress.Lanes[id].Done {
			lane := o.Lane(id)
			return o.Outcome == ledger.Failed && o.Commit == p.Pull.Head && o.Kind() == ledger.KindVerification && lane != nil && lane.Problem != ""
		}
		return o.Kind() == ledger.KindWave && o.Outcome != ledger.Passed && o.HasLane(id)
	}) != nil
	switch v := gate.Runnable(p.facts); {
	case !v.OK():
		refuse(entry, "%s %s", v.Reason, v.Next)
	case progress.Running[id] != nil && !p.snapshot.Runs[progress.Running[id].ID].ended():
		refuse(entry, "Lane %s is running. Ask again once it has ended.", id)
	case !failed && progress.Skipped[id] == nil && !awaitsFix(progress, id):
		refuse(entry, "Lane %s has not failed, so there is nothing to try again.", id)
	case !gate.Resumable(p.facts) || (progress.ToDo(id) || progress.Skipped[id] != nil) && !progress.Wanted(id):
		refuse(entry, "No run of this plan is under way that has lane %s. Start one:", id)
		entry.Retry = command.Run.With()
	}
}

// allow lifts a lane's own scope, and nothing else. A folder is recorded with its trailing slash.
func (p *pass) allow(entry *ledger.Command, progress *gate.Progress) {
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
		if refusal, refused := errors.AsType[*rules.Refusal](rules.MayWriteIn(progress.Report, entry.Target, clean)); refused && !refusal.OutOfScope {
			refuse(entry, "No lane can be allowed that: %s.", refusal)
			return
		}
	}
}
