package checks

import (
	"fmt"
	"strings"

	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/engine/summary"
)

// describe gives a lane's phase as a check's conclusion and in plain words, which may hold users' and models' text.
// It has no words for a lane that has yet to start, or that landed earlier and is not verified on the head.
func (p Pull) describe(lane *state.Lane) (conclusion, words string) {
	switch lane.Phase {
	case state.Skipped:
		return skipped, "Skipped by " + summary.SaidBy(lane.Skip)
	case state.Blocked:
		return neutral, "Blocked, because lane " + lane.BlockedBy + " was skipped"
	case state.Marking:
		return neutral, "To be ticked, as done by hand by " + summary.SaidBy(lane.ByHand)
	case state.Running:
		if lane.Reused {
			return inProgress, fmt.Sprintf("Its work was kept, and is to land with wave %d", lane.Running.WaveNumber())
		}
		return inProgress, fmt.Sprintf("Running in wave %d", lane.Running.WaveNumber())
	case state.Fixing:
		return inProgress, "Being fixed"
	case state.Verifying:
		return inProgress, "Being verified"
	case state.Cancelled:
		if strings.HasPrefix(lane.Try.Reason, "Stopped by ") {
			return cancelled, lane.Try.Reason
		}
		return cancelled, "Cancelled. " + lane.Try.Reason
	case state.Failed, state.Asking, state.Held:
		if lane.Result == nil {
			return failure, lane.Try.Reason
		}
		return failure, causeWords(lane.Result.Cause) + ": " + lane.Result.Problem
	case state.Reusable:
		return neutral, fmt.Sprintf("Its own work passed and is kept, but wave %d did not land", lane.Try.WaveNumber())
	case state.Waiting:
		return neutral, waitingWords(lane)
	case state.Broken:
		return failure, fmt.Sprintf("Wave %d would break it: %s", lane.Try.WaveNumber(), lane.Result.Problem)
	case state.Verified:
		return success, doneWords(lane) + " and verified"
	case state.Waived:
		return neutral, doneWords(lane) + ", and its verification waived by " + summary.SaidBy(lane.Waiver)
	case state.Landed:
		return neutral, p.landedWords(lane)
	}
	return neutral, ""
}

func doneWords(lane *state.Lane) string {
	if lane.ByHand != nil {
		return "Done by hand (" + summary.SaidBy(lane.ByHand) + ")"
	}
	return "Done"
}

func (p Pull) landedWords(lane *state.Lane) string {
	after := p.Lane(p.Plan.Proofs[lane.ID].After)
	justLanded := lane.Landing != nil && p.Head.SameCode[lane.Landing.Landing]
	switch {
	case lane.ByHand == nil && !justLanded:
		return ""
	case lane.ByHand != nil && len(lane.Commands) == 0:
		return doneWords(lane) + ", with no command to verify it"
	case after.ToDo():
		return doneWords(lane) + ", and to be verified once lane " + after.ID + " is done"
	}
	return doneWords(lane) + ", and to be verified together with the other lanes"
}

func waitingWords(lane *state.Lane) string {
	switch result := lane.Result; {
	case result.Problem == "" && lane.Try.Is(ledger.KindVerification):
		return "Its own commands passed, but the verification as a whole did not"
	case result.Problem == "":
		return fmt.Sprintf("Its own work passed, but wave %d did not land", lane.Try.WaveNumber())
	case result.Cause == ledger.Unreached:
		return "Not run, because a lane before it in its job stopped"
	case result.Cause == ledger.TooEarly:
		return "To run again in its written place, as it stopped ahead of it: " + result.Problem
	case result.Cause.KeepsWork() && result.Cause.GoesOn():
		return "Its own work passed and is kept. It is verified again, because " + result.Problem
	case result.Cause == ledger.Collided:
		return "To run again, because " + result.Problem
	}
	return "Waits for the run to go on"
}

func causeWords(cause ledger.Cause) string {
	switch cause {
	case ledger.Asked:
		return "Has a question"
	case ledger.Blocked:
		return "Met a blocker"
	case ledger.NeedsScope:
		return "Needs more files"
	case ledger.Held:
		return "Held back"
	case ledger.Environment:
		return "Its environment failed"
	case ledger.Unfinished:
		return "Cut short"
	case ledger.FailedBefore:
		return "Not run"
	case ledger.Untested:
		return "Passed in its job"
	}
	return "Failed"
}
