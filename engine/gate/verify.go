package gate

import (
	"planlane/engine/command"
	"planlane/engine/state"
)

// CanVerify passes when the lanes' commands may run on the head. They come
// from the plan, so the plan must be approved, and a run asked for once.
func CanVerify(s *state.State) Verdict {
	if v := first(s, CanMarkDone, provable); !v.OK() || s.Run.Status != state.NotRequested {
		return v
	}
	return unrequested(s)
}

// VerifyDue reports whether a verification should start now, or go on.
func VerifyDue(s *state.State) bool {
	if !s.OwesLanes() || s.Dismissal != nil || len(s.Failures) > 0 {
		return false
	}
	return CanVerify(s).OK() && readyToVerify(s) && s.NeedsVerifying()
}

// readyToVerify reports whether all the work that the merge waits for is there. After a stop, even lanes that someone unticked must verify.
func readyToVerify(s *state.State) bool {
	return s.Finished() || s.OwesOnlyLandedWork() || len(s.WrittenByPeople()) > 0
}

// provable passes when there is a command for every lane that must be verified, and reviewers for what has landed.
func provable(s *state.State) Verdict {
	const gone = "Lane %s landed, but the plan no longer has it, so it cannot be verified."
	bringBack := "Bring it back, or " + s.Maintainer() + " can comment"
	switch missing := s.Missing(); {
	case len(s.Landed.Gone) > 0 && len(s.Written()) == 0:
		// There is no lane left to review the work for.
		return verdict(Failed, gone, s.Landed.Gone[0]).then(bringBack, command.Dismiss.With("REASON"))
	case len(missing) > 0:
		return verdict(Failed, gone, missing[0]).then(bringBack, command.Waive.With(command.Quote(missing[0]), "REASON"))
	case s.Landed.Any && !s.Reviewing() && !s.Pull.Local:
		return verdict(Failed, "The work that landed needs a review, and the config no longer selects reviewers.").
			then("Select some, or "+s.Maintainer()+" can comment", command.Dismiss.With("REASON"))
	}
	for _, lane := range s.Lanes {
		if lane.Unverified() && len(lane.Commands) == 0 {
			return verdict(Failed, "Lane %s has no command that could verify it.", lane.ID).then("Give it one in the plan, or set verify in the config.", "")
		}
	}
	return Verdict{}
}
