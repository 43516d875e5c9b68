package gate

import (
	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/ledger"
)

// SetAside is the verdict on a commit that the App's server kept dying of.
var SetAside = Verdict{State: Broken, Reason: "This commit was set aside, as the server kept crashing on it.", Next: "Push another commit to have it read again."}

// Merge is the verdict behind the commit status.
func Merge(f *Facts) Verdict {
	v := ownGates(f)
	for _, other := range []Verdict{AllRead(f), inherited(f)} {
		// Where there is no plan, even a pass says more than that.
		worthSaying := !other.OK() || other.Reason != "" && Unplanned(f)
		if worthSaying && other.State >= v.State {
			v = other
		}
	}
	return v
}

// ownGates judges the pull request's own plan and work.
func ownGates(f *Facts) Verdict {
	if v, decided := whilePlanning(f); decided {
		return v
	}
	if c := Dismissal(f); c != nil {
		return verdict(Passed, "Dismissed by %s: %s", c.Actor, c.Reason)
	}
	gates := []func(*Facts) Verdict{PlanCheck}
	if Reviewing(f) {
		gates = append(gates, Review)
	}
	switch {
	case owesLanes(f):
		gates = append(gates, chosen, lanes)
	case f.Config.Merge != config.MergeChecked:
		gates = append(gates, chosen, planApproval)
	}
	return funded(f, first(f, gates...))
}

// funded turns waiting for an order that the budget cannot cover into a failure.
func funded(f *Facts, v Verdict) Verdict {
	if v.State != Waiting || f.Unfunded == "" {
		return v
	}
	return verdict(Failed, "%s", f.Unfunded).then("Raise budget.pull_request in "+config.Path+" on the default branch. The approval and the work so far stay.", "")
}

// Next is the one next step: toward the merge and, once that is open, toward running the lanes.
func Next(f *Facts) Verdict {
	if planning := Planning(f); !planning.OK() && Unplanned(f) && inherited(f).OK() {
		return planning
	}
	merge := Merge(f)
	if !merge.OK() || Dismissal(f) != nil || !Runnable(f).OK() || f.Plan() == nil {
		return merge
	}
	if p := NewProgress(f); len(p.Left(Any)) == 0 {
		return merge
	} else if p.request != nil && !p.request.Serves() || len(p.Left(p.Wanted)) == 0 {
		// What was asked for is over, and lanes remain.
		return first(f, readyToRun, unrequested)
	}
	return Dispatch(f)
}

// Dismissal returns the dismiss command that opens the gate, or nil. It lasts
// for its revision or, once the plan is removed, until a plan comes back.
func Dismissal(f *Facts) *ledger.Command {
	c := f.Record.Last(command.Dismiss, command.Wave, command.Run, command.Verify)
	if c == nil || c.Verb != command.Dismiss {
		return nil
	}
	since := f.Record.Revisions[c.Revision-1:]
	for _, rev := range since {
		if rev.Digest != "" && len(since) > 1 {
			return nil
		}
	}
	return c
}
