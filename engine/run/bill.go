package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"planlane/engine/ledger"
)

// Account is what GitHub has of a run that gave no full account when its order ended.
type Account struct {
	Results Results
	// Ran says, by name, for how long each job that got a runner has had it. It is nil if the run was deleted.
	Ran map[string]time.Duration
}

// These are jobs of the work workflow. The last pays no model.
const (
	verifyJob = "verify"
	settleJob = "settle"
)

// Bill charges an order by its run's results and, for each job that started and left none, by the time that it ran.
func Bill(order *ledger.Order, account *Account) ledger.Bill {
	bill := ledger.Bill{Order: order.ID}
	meter := func(usage ledger.Usage, recorded bool) {
		usage = sanitizeUsage(usage)
		if !recorded && (usage.Tokens() > 0 || usage.USD > 0) {
			bill.Metered = append(bill.Metered, usage)
		}
	}
	estimate := func(lost int, budgets float64) {
		if lost > 0 && budgets > 0 {
			bill.Lost += lost
			bill.Estimate.Add(order.Budget.Times(min(budgets, float64(lost))))
		}
	}

	review, reviewers := reviewResult(order, account.Results)
	for _, answer := range review.Answers[:min(len(review.Answers), len(reviewers))] {
		meter(answer.Usage, order.Ahead.Fingerprint != "" || slices.ContainsFunc(order.Answers, func(a ledger.Answer) bool {
			return a.Usage.Model == answer.Usage.Model && a.Usage.Tokens() > 0
		}))
	}
	// Reviewers work side by side in one job.
	reviewJob := ""
	if !order.IsReview() {
		reviewJob = verifyJob
	}
	lost := missing(order, review, len(reviewers), len(review.Answers))
	estimate(lost, float64(lost)*order.Budget.Share(account.longest(order, reviewJob)))

	for _, job := range order.Matrix() {
		result := account.Results.of(order.ID, ledger.LaneArtifact(job))
		ids := order.Records(job)
		for _, lane := range result.Lanes[:min(len(result.Lanes), len(ids))] {
			meter(lane.Usage, metered(order, []string{lane.ID}) > 0)
		}
		// A job's lanes take turns. GitHub ends the name of a matrix job with its index.
		lost := missing(order, result, len(ids), max(len(result.Lanes), metered(order, ids)))
		estimate(lost, order.Budget.Share(account.longest(order, fmt.Sprintf("(%d)", job))))
	}
	return bill
}

// metered counts those of the lanes whose spend the order records. Their result may have expired since.
func metered(order *ledger.Order, ids []string) (count int) {
	for _, lane := range order.Lanes {
		if lane.Usage.Tokens() > 0 && slices.Contains(ids, lane.ID) {
			count++
		}
	}
	return count
}

// missing counts the accounts that a job's result lacks. A job that says why it stopped early spent nothing on the rest.
func missing(order *ledger.Order, result ledger.Result, wanted, given int) int {
	if result.Order == order.ID && result.Problem != "" {
		return 0
	}
	return max(0, wanted-given)
}

// longest returns the most time that a job with this end to its name has run. Of a deleted run, only the order's times are known.
func (a *Account) longest(order *ledger.Order, nameEnd string) (longest time.Duration) {
	if a.Ran == nil {
		return order.EndedAt.Sub(order.CreatedAt)
	}
	for name, ran := range a.Ran {
		if name != settleJob && strings.HasSuffix(name, nameEnd) {
			longest = max(longest, ran)
		}
	}
	return longest
}
