package gate

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// lanes passes when every lane that the merge waits for is skipped, or done, verified on the head and reviewed.
// Its verdict names the most pressing thing that is missing.
func lanes(s *state.State) Verdict {
	if len(s.Failures) > 0 {
		return failureVerdict(s, s.Failures[0])
	}
	reviewed := diffReviews(s)
	if reviewed.Outcome == Failed {
		return reviewed
	}
	if v := atWork(s); !v.OK() {
		return v
	}
	if !readyToVerify(s) {
		return first(s, always(reviewed), unfinished)
	}
	if v := first(s, planApproval, provable); !v.OK() {
		return v
	}
	switch {
	case len(s.ToRepair) > 0:
		return first(s, CanFix, always(verdict(Waiting, "Waiting for a fix to start.")))
	case s.NeedsVerifying():
		return first(s, CanVerify, always(verdict(Waiting, "Waiting for the lanes to be verified on %s.", wording.Short(s.Pull.Head))))
	case !reviewed.OK():
		return reviewed
	case SummaryDue(s):
		return verdict(Waiting, "Waiting for the summary to land in the plan.")
	}
	return finished(s)
}

// finished says exactly how much was done and verified.
func finished(s *state.State) Verdict {
	waived := s.IDs(func(l *state.Lane) bool { return l.Waiver != nil })
	slices.Sort(waived)
	skipped := s.IDs(func(l *state.Lane) bool { return l.Phase == state.Skipped })
	switch {
	case len(waived) > 0:
		return verdict(Passed, "The work is done, with the verification of %s waived.", wording.Lanes(waived))
	case s.OwesOnlyLandedWork():
		return verdict(Passed, "%s, and what landed is verified and reviewed.", stopped(s))
	case s.FromBase:
		return partFinished(s)
	case len(skipped) > 0:
		return verdict(Passed, "Every lane is done and verified, but for %d skipped.", len(skipped))
	case len(s.Remaining) > 0:
		return verdict(Passed, "The lanes that were asked for are done and verified.")
	}
	return verdict(Passed, "Every lane is done and verified.")
}

// atWork waits for the open orders that write files, except the fixes of reviews, which their reviews' verdicts tell of.
func atWork(s *state.State) Verdict {
	var orders []*ledger.Order
	var ids []string
	for _, order := range s.Open {
		if order.Writes() && order.Round() == nil {
			orders = append(orders, order)
			for job := range order.Jobs() {
				ids = append(ids, order.ToRun(job)...)
			}
		}
	}
	switch {
	case len(orders) == 0:
		return Verdict{}
	case len(ids) == 0:
		return verdict(Waiting, "Waiting for the work that was kept to be verified.")
	case len(orders) > 1 || !orders[0].Is(ledger.KindWave):
		return verdict(Waiting, "Waiting for %s to finish.", wording.Lanes(ids))
	}
	return verdict(Waiting, "Waiting for wave %d to finish. At work: %s.", orders[0].WaveNumber(), wording.Lanes(ids))
}

// unfinished says what the lanes that are left wait for.
func unfinished(s *state.State) Verdict {
	if ids := s.IDs((*state.Lane).ToMark); len(ids) > 0 {
		return first(s, CanMarkDone, always(verdict(Waiting, "Waiting for %s to be ticked.", wording.Lanes(ids))))
	}
	if turn := s.NextTurn(); len(turn.Waves) == 0 && len(turn.Manual) > 0 && s.Run.Stands() {
		ids := slices.Concat(turn.Manual...)
		return first(s, CanMarkDone, always(verdict(Waiting, "Waiting for a person to do %s.", wording.Lanes(ids)).
			then("Push the work, if there is any. Then "+s.Maintainer()+" can comment", command.Done.With(command.Quote(ids[0]), "REASON"))))
	}
	if v := CanRunLanes(s); !v.OK() {
		return v
	}
	if len(s.Requested) > 0 {
		return verdict(Waiting, "Waiting for wave %d to start.", s.Run.NextWave)
	}
	if blocked := s.Waves(func(l *state.Lane) bool { return l.BlockedBy != "" && l.Owed }); len(blocked) > 0 {
		lane := s.Lane(blocked[0].Jobs[0][0])
		return verdict(Failed, "Lane %s is blocked, because lane %s was skipped.", lane.ID, lane.BlockedBy).
			then("To go on, "+s.Maintainer()+" can retry that one, run this one by name, or comment", command.Skip.With(command.Quote(lane.ID), "REASON"))
	}
	return unrequested(s)
}
