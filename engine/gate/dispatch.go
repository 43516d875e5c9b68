package gate

import (
	"planlane/engine/command"
	"planlane/engine/ledger"
)

// Dispatch passes when lanes may start, or land: every gate is open.
func Dispatch(f *Facts) Verdict { return first(f, readyToRun, requested) }

func readyToRun(f *Facts) Verdict {
	return first(f, Chosen, Runnable, ready, Review, Approval)
}

// Mend passes when a model may change what has landed, or its fix may land.
func Mend(f *Facts) Verdict {
	return first(f, readyToRun, func(f *Facts) Verdict {
		if Request(f).mayFix() {
			return Verdict{}
		}
		return verdict(Waiting, "Waiting for %s to let a model fix it.", f.Maintainer()).then("Comment", command.Run.With())
	})
}

// Tick passes when Planlane may mark a lane as done that a person did.
func Tick(f *Facts) Verdict {
	gates := []func(*Facts) Verdict{Chosen, Landable}
	if Reviewing(f) {
		gates = append(gates, Review)
	}
	return first(f, append(gates, planApproval)...)
}

// Runnable passes when this pull request is one whose lanes can ever run.
func Runnable(f *Facts) Verdict {
	if v := Landable(f); !v.OK() || len(f.Config.Classes.Executors) > 0 && Reviewing(f) {
		return v
	}
	return verdict(Failed, "Lanes need executors and reviewers, and the config does not select both.").then("Set classes in .github/planlane.yml on the default branch.", "")
}

// Landable passes when Planlane may run the branch's code and commit to it.
func Landable(f *Facts) Verdict {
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
	}
	return Verdict{}
}

// NextWave numbers the next wave to run, counting those that landed or are at work.
func NextWave(f *Facts) int {
	next := 1
	for _, o := range f.Record.Orders {
		if o.Kind() == ledger.KindWave && (o.Outcome == ledger.Passed || o.Open()) && o.Plan == f.Record.Current().Plan {
			next = max(next, o.WaveNumber()+1)
		}
	}
	return next
}

// Base returns the commit on which the plan's first wave landed, or "" if none has.
func Base(f *Facts) string {
	for _, o := range f.Record.Orders {
		if o.Kind() == ledger.KindWave && o.Outcome == ledger.Passed && o.Plan == f.Record.Current().Plan {
			return o.Parent()
		}
	}
	return ""
}
