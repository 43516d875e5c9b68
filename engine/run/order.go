// Package run decides what to dispatch next, checks what jobs hand back, and
// says what a landing holds.
package run

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/state"
)

const (
	// GitHub's smallest plan runs this many jobs at once, each for this long at most.
	parallelJobs = 20
	longestJob   = 6 * time.Hour
	// queueTime allows for waiting on a runner, and for set-up.
	queueTime = time.Hour
)

// Next returns the orders to give now. If the pull request's budget cannot cover them, it says so instead.
func Next(s *state.State, now time.Time) (orders []ledger.Order, unfunded string) {
	orders = due(s)
	budget, unfunded := fund(s, orders)
	if unfunded != "" {
		// What needs no model goes on. Open orders will give back what they do not spend.
		orders = slices.DeleteFunc(orders, func(o ledger.Order) bool { return o.Budgets() > 0 })
		if len(orders)+len(s.Open) > 0 {
			unfunded = ""
		}
	}
	for i := range orders {
		fillHeader(s, &orders[i], s.OrderCount+i+1, budget, now)
	}
	return orders, unfunded
}

func fillHeader(s *state.State, order *ledger.Order, sequence int, budget ledger.Budget, now time.Time) {
	order.Revision = s.Revision.Number
	order.Commit = s.Pull.Head
	order.CommandCount = s.CommandCount
	order.Plan = s.Revision.Plan
	order.Digest = s.Revision.Digest
	order.Policy = s.Revision.Policy
	order.CreatedAt = now
	if !order.NeedsRun() {
		order.ID = fmt.Sprintf("%d-%d-note", s.Pull.Number, sequence)
		return
	}
	order.Budget = budget
	order.Deadline = deadline(s, order)
	// The nonce keeps a run from before a restored ledger from owning a new order.
	nonce := sha256.Sum256(fmt.Appendf(nil, "%s %s %d", s.Key, order.Commit, now.Unix()))
	order.ID = fmt.Sprintf("%d-%d-%x", s.Pull.Number, sequence, nonce[:4])
}

// deadline is when the order's jobs must have ended.
func deadline(s *state.State, order *ledger.Order) time.Time {
	// A job may take the time limit for its set-up, and again for each lane's model, each lane's commands and each proof.
	limit := func(steps int) time.Duration {
		return min(time.Duration(steps+1)*cmp.Or(s.Config.Budget.Timeout, longestJob), longestJob)
	}
	mostLanes := 0
	for job := range order.Jobs() {
		mostLanes = max(mostLanes, len(order.Records(job)))
	}
	batches := (len(order.Jobs()) + parallelJobs - 1) / parallelJobs
	// The verify job may run each lane's commands three times: as they are, without its work, and with its earlier tests.
	verifying := len(order.Checks().Verify) + len(s.Config.Verify) + 2*len(order.LaneIDs())
	return order.CreatedAt.Add(queueTime + time.Duration(batches)*limit(2*mostLanes) + limit(verifying+len(order.Ahead.Reviewers)))
}

// due returns the orders that should start now, with only their work and request.
func due(s *state.State) []ledger.Order {
	toMark := s.IDs((*state.Lane).ToMark)
	switch {
	case s.HasOpen(ledger.KindPlanning):
		return nil
	case gate.PlanReviewDue(s) && len(s.Open) == 0:
		return []ledger.Order{planReview(s)}
	case s.Dismissal != nil || !gate.CanMarkDone(s).OK():
		return nil
	case len(toMark) > 0:
		failed := slices.ContainsFunc(s.Failures, func(f state.Failure) bool { return f.Order.Is(ledger.KindMarkDone) })
		if failed || s.HasOpen(ledger.KindMarkDone, ledger.KindSummary) {
			return nil
		}
		return []ledger.Order{{Work: ledger.MarkDone{Lanes: toMark}}}
	case gate.SummaryDue(s) && len(s.Open) == 0:
		return []ledger.Order{{Work: ledger.Summary{Subject: s.FinalReview().Round.Subject}}}
	}
	return scheduleWork(s)
}

func planReview(s *state.State) ledger.Order {
	review := s.PlanReview
	panel := ledger.Panel{ReviewPolicy: s.Config.ReviewPolicy(), Reviewers: review.Verdict.Unanswered, Questions: s.EarlierFindings()}
	order := ledger.Order{Work: ledger.PlanReview{Panel: panel, ForeignSummary: review.ForeignSummary}}
	if review.Request != nil {
		order.Request = review.Request.Event
	}
	return order
}
