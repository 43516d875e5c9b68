package run

import (
	"slices"
	"time"

	"planlane/engine/ledger"
	"planlane/engine/state"
)

// AllowReviewAhead lets the verify job of a new order do the review that will follow its landing.
// It does so only where that holds up no other work, and narrows no model's budget.
func AllowReviewAhead(s *state.State, orders []ledger.Order) {
	isAlone := len(orders) == 1 && len(s.Open) == 0
	// Under eager, the next lanes start from the landing, and do not wait for its review.
	holdsUpLanes := isEager(s) && !s.Finished()
	// The job cannot tell which lanes of a plan from the base branch were done there.
	if !isAlone || holdsUpLanes || s.FromBase || !orders[0].WritesCode() {
		return
	}
	widened := orders[0]
	widened.Ahead.Reviewers = s.Config.Classes.Reviewers
	if budget, unfunded := fund(s, []ledger.Order{widened}); unfunded == "" && budget == widened.Budget {
		widened.Deadline = deadline(s, &widened)
		orders[0] = widened
	}
}

// KeepReviewAhead stores in the order what reviewers said in its verify job, if they were asked.
func KeepReviewAhead(order *ledger.Order, results Results) {
	result, reviewers := reviewResult(order, results)
	if len(reviewers) > 0 && len(result.Answers) > 0 {
		order.Ahead.Fingerprint = sanitizeLine(result.Reviewed)
		order.Ahead.Answers = answersOf(order, result, reviewers)
	}
}

// TakeReviewAhead returns the review that is due, with its answers, if it was done ahead on the very
// code that landed and with the very same brief. The answers leave the record's order that held them.
func TakeReviewAhead(s *state.State, record *ledger.Record, now time.Time) (_ ledger.Order, found bool) {
	source := record.LastOrder(func(o *ledger.Order) bool {
		return len(o.Ahead.Answers) > 0 && o.Outcome == ledger.Passed && o.Onto == "" && o.Head() == s.Pull.Head
	})
	if source == nil {
		return ledger.Order{}, false
	}
	for _, order := range due(s) {
		review, isReview := order.Work.(ledger.DiffReview)
		if !isReview || review.Round.To != source.Head() || review.Fingerprint() != source.Ahead.Fingerprint {
			continue
		}
		fillHeader(s, &order, s.OrderCount+1, source.Budget, now)
		order.RunID = source.RunID
		order.Answers = withRulings(slices.Clone(source.Ahead.Answers), review.Questions)
		source.Ahead.Answers = nil
		return order, true
	}
	return ledger.Order{}, false
}
