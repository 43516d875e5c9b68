package run

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/state"
)

// scheduler gathers the orders that may start on an approved plan.
type scheduler struct {
	*state.State
	// writers are the lanes whose files an order that is open, or about to be, may write.
	writers  []string
	nextWave int
	orders   []ledger.Order
}

func scheduleWork(now *state.State) []ledger.Order {
	s := &scheduler{State: now, nextWave: now.Run.NextWave}
	for _, order := range s.Open {
		s.writers = append(s.writers, order.LaneIDs()...)
	}
	s.orderRequestedFix()
	s.orderReviewsAndFixes()
	s.orderLanes()
	s.orderVerification()
	return s.orders
}

func (s *scheduler) give(work ledger.Work) {
	order := ledger.Order{Work: work}
	if order.Fix().Requested {
		order.Request = s.Fix.Event
	} else if s.Run.Stands() {
		order.Request = s.Run.Command.Event
	}
	s.orders = append(s.orders, order)
}

// orderRequestedFix comes first, as its landing calls for a new final review.
func (s *scheduler) orderRequestedFix() {
	if s.Fix != nil && s.Fix.Order == nil {
		s.orderFix(ledger.Fix{Lanes: s.FixableLanes(), Guidance: s.Fix.Reason, Requested: true})
	}
}

func (s *scheduler) orderReviewsAndFixes() {
	for _, review := range s.Reviews {
		switch {
		case review.Step == state.ToReview && s.worthReviewing(review):
			round, questions := s.NextRound(review)
			panel := ledger.Panel{ReviewPolicy: s.Config.ReviewPolicy(), Reviewers: review.Verdict.Unanswered, Questions: questions}
			s.give(ledger.DiffReview{Panel: panel, Wave: review.Wave, Round: round})
		case review.Step == state.ToFix:
			was := review.Round
			round := ledger.Round{
				Subject: was.Subject, Final: was.Final, Partial: was.Partial, Lanes: was.Lanes,
				Number: review.Fixes + 1, Findings: review.Verdict.OpenFindings(),
			}
			s.orderFix(ledger.Fix{Lanes: round.Lanes, Guidance: guidanceOf(review.Retry), Wave: review.Wave, Round: &round})
		}
	}
	if len(s.ToRepair) > 0 && !s.HasOpen(ledger.KindFix) {
		s.orderFix(ledger.Fix{Lanes: s.ToRepair, Guidance: guidanceOf(s.Lane(s.ToRepair[0]).Retry)})
	}
}

// worthReviewing spares a final review of what people wrote until it verifies. Planlane's own landings have, if only apart.
func (s *scheduler) worthReviewing(review *state.Review) bool {
	if !s.ReviewsWanted() || !gate.CanVerify(s.State).OK() {
		return false
	}
	if !review.Round.Final {
		return true
	}
	aboutToChange := len(s.writers)+len(s.ToRepair) > 0
	justLanded := s.Head.Landing != nil && len(s.Failures) == 0
	return !aboutToChange && (justLanded || !s.NeedsVerifying())
}

func (s *scheduler) orderFix(fix ledger.Fix) {
	if !gate.CanFix(s.State).OK() {
		return
	}
	mustWait := len(s.writers) > 0 && newFileLocks(s.State, s.writers).taken(fix.Lanes)
	// A fix that must wait still holds its files, so that new lanes cannot keep it waiting for ever.
	s.writers = append(s.writers, fix.Lanes...)
	if !mustWait {
		s.give(s.briefFix(fix))
	}
}

func (s *scheduler) orderVerification() {
	// What is about to land would only have to be verified again.
	aboutToChange := len(s.writers)+len(s.ToRepair) > 0 || s.HasOpen(ledger.KindMarkDone, ledger.KindSummary)
	if !aboutToChange && !s.HasOpen(ledger.KindVerification) && gate.VerifyDue(s.State) {
		checks := ledger.Checks{Verify: s.IDs((*state.Lane).Unverified), Corrections: s.Landed.Corrections}
		s.give(ledger.Verification{Checks: checks, MarkDone: s.WrittenByPeople()})
	}
}

// orderLanes starts each job as soon as it can under the eager schedule. Otherwise it starts the
// next of the waves that approvers were shown, once all before it has landed and passed its review.
func (s *scheduler) orderLanes() {
	if !gate.CanRunLanes(s.State).OK() || slices.ContainsFunc(s.Reviews, (*state.Review).NeedsPerson) {
		return
	}
	if isEager(s.State) {
		s.orderEagerly()
		return
	}
	if len(s.Failures)+len(s.writers)+len(s.Open) > 0 || s.UncleanReview() != nil {
		return
	}
	if waves := s.NextTurn().Waves; len(waves) > 0 {
		jobs := waves[0].Jobs
		// No lane is paid for on top of work that may be at fault.
		if !s.isSuspect(jobs[0]) {
			jobs, _ = firstWave(s.State, waves)
		}
		s.orderWave(s.keepApart(s.halveSuspects(jobs)))
	}
}

func (s *scheduler) orderWave(jobs [][]string) {
	s.give(s.briefWave(jobs))
	s.writers = append(s.writers, slices.Concat(jobs...)...)
	s.nextWave++
}

func isEager(s *state.State) bool {
	return s.Eager() && s.Run.Stands() && s.Run.Mode == command.Run
}
