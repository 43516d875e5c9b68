package gate

import (
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// CanRunLanes passes when lanes may start, or land: every gate is open.
func CanRunLanes(s *state.State) Verdict { return first(s, readyToRun, requested) }

func readyToRun(s *state.State) Verdict {
	return first(s, Chosen, Runnable, ready, reviewedIfRequired, Approval)
}

// CanFix passes when a model may change what has landed, or its fix may land.
func CanFix(s *state.State) Verdict {
	if v := readyToRun(s); !v.OK() || s.Run.PaysForFixes() || s.Fix != nil {
		return v
	}
	return verdict(Waiting, "Waiting for %s to let a model fix it.", s.Maintainer()).then("Comment", command.Run.With())
}

// CanMarkDone passes when Planlane may mark a lane as done that a person did. All other work on lanes needs at least as much.
func CanMarkDone(s *state.State) Verdict {
	return first(s, Chosen, Landable, reviewedIfRequired, planApproval)
}

// Runnable passes when this pull request is one whose lanes can ever run.
func Runnable(s *state.State) Verdict {
	hasModels := len(s.Config.Classes.Executors) > 0 && (s.Reviewing() || s.Pull.Local)
	if v := Landable(s); !v.OK() || hasModels {
		return v
	}
	return verdict(Failed, "Lanes need executors and reviewers, and the config does not select both.").then("Set classes in .github/planlane.yml on the default branch.", "")
}

// Landable passes when Planlane may run the branch's code and commit to it.
func Landable(s *state.State) Verdict {
	p := s.Pull
	const elsewhere = "Open the pull request from a branch of its own in this repository."
	switch {
	case p.Closed:
		return verdict(Failed, "Lanes never run for a closed pull request.").then("Reopen it first.", "")
	case p.Fork:
		return verdict(Failed, "Lanes never run for a fork.").then(elsewhere, "")
	case p.Branch == p.DefaultBranch || p.Branch == ledger.Branch || p.Protected:
		return verdict(Failed, "Lanes never land on %s, a branch that is the default, is protected or holds the ledger.", p.Branch).then(elsewhere, "")
	case p.SharesBranchWith != 0:
		return verdict(Failed, "Pull request %d has the same head branch, so lanes would land in both.", p.SharesBranchWith).then("Close one of the two.", "")
	}
	return Verdict{}
}

func requested(s *state.State) Verdict {
	if s.Run.StartsLanes() {
		return verdict(Passed, "A run was asked for.")
	}
	return unrequested(s)
}

// stopped starts a sentence about a run that was stopped.
func stopped(s *state.State) string {
	if s.Run.Stop == nil {
		return "The run was stopped"
	}
	return "Stopped by " + s.Run.Stop.Actor
}

func unrequested(s *state.State) Verdict {
	v := awaitingRequest(s)
	if s.Run.Status == state.Stopped {
		v.Reason = stopped(s) + ". " + v.Reason
	}
	return v
}

func awaitingRequest(s *state.State) Verdict {
	left := 0
	for _, wave := range s.Remaining {
		left += len(wave.Lanes())
	}
	if left == 0 {
		return verdict(Waiting, "Waiting for %s to verify the lanes.", s.Maintainer()).then("Comment", command.Verify.With())
	}
	return verdict(Waiting, "Waiting for %s to run %s.", s.Maintainer(), wording.Count(left, "lane")).
		then("Add the label "+command.Run.Label()+" ("+command.Wave.Label()+" for one wave), or comment", command.Run.With())
}
