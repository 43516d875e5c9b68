package gate

import (
	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// SetAside is the verdict on a commit that the App's server kept dying of.
var SetAside = Verdict{Outcome: Broken, Reason: "This commit was set aside, as the server kept crashing on it.", Next: "Push another commit to have it read again."}

// NoPlan is the verdict on a pull request that nothing holds back, as it has never had a plan.
var NoPlan = Verdict{Reason: "This pull request has no plan."}

// Merge is the verdict behind the commit status.
func Merge(s *state.State) Verdict { return withinQuota(s, worse(s, ownMerge(s), inherited(s))) }

// Unsettled says what the work that agents landed still waits for, or is "".
// What the pull request holds of others is left out, or two of them could wait for each other.
func Unsettled(s *state.State) string {
	if v := ownMerge(s); s.Landed.Any && !v.OK() {
		return v.Reason
	}
	return ""
}

func ownMerge(s *state.State) Verdict { return worse(s, planAndWork(s), AllRead(s)) }

// worse prefers the other verdict where the two are as bad. Where there is no plan, even its pass says more than that.
func worse(s *state.State, v, other Verdict) Verdict {
	worthSaying := !other.OK() || other.Reason != "" && s.NeverPlanned
	if worthSaying && other.Outcome >= v.Outcome {
		return other
	}
	return v
}

func planAndWork(s *state.State) Verdict {
	switch planning := Planning(s); {
	case planning.Outcome == Waiting:
		return planning
	case s.NeverPlanned:
		return NoPlan
	case s.Dismissal != nil:
		return dismissed(s)
	case s.Fix.Unmet():
		return funded(s, RequestedFix(s))
	case s.OwesLanes():
		return funded(s, first(s, reviewedIfRequired, Chosen, lanes))
	case s.Config.Merge != config.MergeChecked:
		return funded(s, first(s, reviewedIfRequired, Chosen, planApproval))
	}
	return funded(s, reviewedIfRequired(s))
}

func dismissed(s *state.State) Verdict {
	return verdict(Passed, "Dismissed by %s: %s", s.Dismissal.Actor, s.Dismissal.Reason)
}

// funded says so if the order that is waited for cannot start for want of money.
func funded(s *state.State, v Verdict) Verdict {
	if v.Outcome != Waiting || s.Unfunded == "" {
		return v
	}
	if s.Paused() {
		return paused(s)
	}
	return verdict(Failed, "%s", s.Unfunded).then("Raise budget.pull_request in "+config.Path+" on the default branch. The approval and the work so far stay.", "")
}

// paused offers the command that goes on with what was asked for, and asks for no more.
func paused(s *state.State) Verdict {
	goOn := command.Review.With()
	if s.Run.Status == state.Active && !s.Fix.Unmet() {
		goOn = repeatRequest(s)
	}
	return verdict(Waiting, "Paused, as this pull request has cost %s.", wording.Dollars(s.Spend.Spent.USD)).then("To go on, "+s.Maintainer()+" can comment", goOn)
}

// Next is the one next step: toward the merge and, once that is open, toward running the lanes.
func Next(s *state.State) Verdict {
	if planning := Planning(s); !planning.OK() && s.NeverPlanned && inherited(s).OK() {
		return planning
	}
	merge := Merge(s)
	couldRun := len(s.Remaining) > 0 && s.Dismissal == nil && Runnable(s).OK()
	if !merge.OK() || !couldRun {
		return merge
	}
	if len(s.Waves(func(l *state.Lane) bool { return l.Wanted })) == 0 {
		// The lanes that were named are done, and others remain.
		if s.FromBase {
			return merge
		}
		return first(s, readyToRun, unrequested)
	}
	return CanRunLanes(s)
}

// repeatRequest spells the command that repeats the last request.
func repeatRequest(s *state.State) string {
	if s.Run.OnThisPlan() {
		return s.Run.Command.Spell()
	}
	return command.Verify.With()
}
