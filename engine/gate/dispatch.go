package gate

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// Dispatch passes when lanes may start, or land: every gate is open.
func Dispatch(f *Facts) Verdict {
	return first(f, PlanCheck, chosen, Runnable, ready, Review, Approval, requested)
}

// Runnable passes when this pull request is one whose lanes can ever run.
func Runnable(f *Facts) Verdict {
	p := f.Pull
	const elsewhere = "Open the pull request from a branch of its own in this repository."
	switch {
	case p.Closed:
		return verdict(Failed, "Lanes never run for a closed pull request.").then("Reopen it first.", "")
	case p.Fork:
		return verdict(Failed, "Lanes never run for a fork.").then(elsewhere, "")
	case p.Branch == p.DefaultBranch || p.Branch == ledger.Branch || p.Protected:
		return verdict(Failed, "Lanes never land on %s, a default, protected or state branch.", p.Branch).then(elsewhere, "")
	case p.SharesBranchWith != 0:
		return verdict(Failed, "Pull request %d has the same head branch, so lanes would land in both.", p.SharesBranchWith).then("Close one of the two.", "")
	case len(f.Config.Classes.Executors) == 0 || !Reviewing(f):
		return verdict(Failed, "Lanes need executors and reviewers, and the config does not select both.").then("Set classes in .github/planlane.yml on the default branch.", "")
	}
	return Verdict{}
}

// Request returns the wave or run command that is still to be served, or nil.
// It lapses with its revision, on stop, with its maker's role, and when work fails after it.
func Request(f *Facts) *ledger.Command {
	request := f.Record.Last(command.Wave, command.Run, command.Stop, command.Dismiss)
	if request == nil || request.Verb != command.Wave && request.Verb != command.Run ||
		request.Revision != f.Record.Current().Number || f.People[request.Actor].Role < f.Config.Dispatch {
		return nil
	}
	spent := slices.ContainsFunc(f.Record.Orders, func(o ledger.Order) bool {
		if o.Kind == ledger.KindReview || o.Revision != request.Revision {
			return false
		}
		own := o.Request == request.Event
		return o.Outcome == ledger.Failed && (own || request.At.Before(o.EndedAt)) ||
			o.Outcome == ledger.Passed && own && request.Verb == command.Wave
	})
	if spent {
		return nil
	}
	return request
}

func requested(f *Facts) Verdict {
	if Request(f) != nil {
		return verdict(Passed, "Dispatch was asked for.")
	}
	work := "verify the lanes"
	if len(f.Plan().Waves) > 0 {
		work = "run " + Count(len(f.Plan().Waves), "wave")
	}
	return verdict(Waiting, "Waiting for %s to %s.", f.Maintainer(), work).
		then("Add the label "+command.Run.Label()+" ("+command.Wave.Label()+" for one wave), or comment", command.Run.With())
}

// MachineJobs returns the wave's jobs in which no lane asks for a person.
func MachineJobs(report *plan.Report, wave plan.Wave) [][]string {
	manual := map[string]bool{}
	for _, lane := range report.Plan.Lanes {
		if lane.Manual {
			manual[lane.ID] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(wave.Jobs), func(job []string) bool {
		return slices.ContainsFunc(job, func(id string) bool { return manual[id] })
	})
}

// NextWave numbers the next wave to run, counting those that landed.
func NextWave(f *Facts) int {
	landed := f.Record.LastOrder(func(o *ledger.Order) bool {
		return o.Kind == ledger.KindLanes && o.Outcome == ledger.Passed && o.Plan == f.Record.Current().Plan
	})
	if landed == nil {
		return 1
	}
	return landed.Wave + 1
}
