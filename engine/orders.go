package engine

import (
	"fmt"
	"slices"
	"time"

	"planlane/engine/ledger"
	"planlane/engine/run"
)

// maxDispatches is enough to outlast a short outage, and few enough that a wrong run-name wastes little.
const maxDispatches = 8

// absorbReviews records finished reviews before anything can cancel them: they are paid for, and their findings must stand.
func (p *pass) absorbReviews() {
	for _, order := range p.Record.OpenOrders() {
		owner := p.snapshot.Runs[order.ID]
		if !order.IsReview() || owner == nil || owner.Finished == nil {
			continue
		}
		order.RunID = owner.ID
		order.Answers = run.Answers(order, owner.Results)
		p.endReview(order)
	}
}

func (p *pass) endReview(order *ledger.Order) {
	outcome := ledger.Passed
	if slices.ContainsFunc(order.Answers, func(a ledger.Answer) bool { return a.Problem != "" }) {
		outcome = ledger.Failed
	}
	p.end(order, outcome, "")
}

// tendOrders ends the open orders that are over. What is left of them is moved on by act.
func (p *pass) tendOrders() {
	for _, order := range p.Record.OpenOrders() {
		owner := p.snapshot.Runs[order.ID]
		if owner != nil {
			order.RunID = owner.ID
		}
		reason := run.CancelReason(p.state(), order)
		refusal := p.snapshot.Refusals[order.ID]
		switch {
		case reason != "":
			p.end(order, ledger.Cancelled, reason)
		case refusal != "":
			p.fail(order, refusal)
		case order.Landing != "" || !order.NeedsRun():
		case owner.ended():
			p.judge(order, owner)
		case !p.Pull.Local && !p.snapshot.Now.Before(order.Deadline):
			p.fail(order, "its workflow run did not end by "+order.Deadline.UTC().Format(time.DateTime+" MST"))
		case owner == nil && len(order.Dispatches) >= maxDispatches && !p.snapshot.Now.Before(nextDispatch(order)):
			p.fail(order, fmt.Sprintf("the work workflow did not start after %d dispatches. Check its run-name, and that Actions are enabled", maxDispatches))
		}
	}
	// The end of one order can leave an earlier one with nothing to do. The next pass cancels that.
	isNeedless := func(order *ledger.Order) bool { return run.CancelReason(p.state(), order) != "" }
	if p.Ended && slices.ContainsFunc(p.Record.OpenOrders(), isNeedless) {
		p.Again = true
	}
}

// judge takes in a run's results, unless another order is landing: they are checked against the head that they will land on.
func (p *pass) judge(order *ledger.Order, owner *Run) {
	if p.landing() || owner.Finished == nil {
		p.Again = true
		return
	}
	if order.Kind() == ledger.KindPlanning {
		p.judgePlan(order, owner.Finished)
		return
	}
	var failure string
	order.Lanes, failure = run.Judge(p.state(), p.snapshot.Tree, order, owner.Finished)
	run.KeepReviewAhead(order, owner.Results)
	p.recordChanged()
	switch {
	case failure != "":
		p.end(order, ledger.Failed, failure)
	case run.Lands(order, owner.Finished):
		p.land(order, owner.Finished)
	default:
		p.end(order, ledger.Passed, "")
	}
}

func (p *pass) landing() bool {
	return p.Commit != nil || slices.ContainsFunc(p.Record.OpenOrders(), func(o *ledger.Order) bool { return o.Landing != "" })
}

func (p *pass) land(order *ledger.Order, results *run.Finished) {
	landing, err := run.Land(p.state(), p.snapshot.Tree, order, results)
	if err != nil {
		p.fail(order, err.Error())
		return
	}
	p.Commit = landing
	p.Lander = order
	if p.Commit.Parent != order.Commit {
		order.Onto = p.Commit.Parent
	}
}

// fail ends an order for a cause that lies with none of its lanes or reviewers.
func (p *pass) fail(order *ledger.Order, cause string) {
	what := "Verification failed"
	switch order.Kind() {
	case ledger.KindWave:
		what = fmt.Sprintf("Wave %d did not land", order.WaveNumber())
	case ledger.KindFix:
		what = "The fix did not land"
	case ledger.KindPlanning:
		what = "No plan was written"
	case ledger.KindMarkDone, ledger.KindSummary:
		what = "The plan could not be marked"
	case ledger.KindPlanReview, ledger.KindDiffReview:
		what = "The review failed"
		order.Answers = run.Answers(order, run.Results{ledger.ReviewArtifact: {Problem: cause}})
	}
	p.end(order, ledger.Failed, fmt.Sprintf("%s: %s.", what, cause))
}

func (p *pass) end(order *ledger.Order, outcome ledger.Outcome, reason string) {
	order.Outcome = outcome
	order.Reason = reason
	order.EndedAt = p.snapshot.Now
	p.Ended = true
	p.recordChanged()
	owner := p.snapshot.Runs[order.ID]
	if owner == nil {
		return
	}
	if owner.EndedAt.IsZero() {
		p.Cancel = append(p.Cancel, owner.ID)
	} else {
		order.EndedAt = owner.EndedAt
	}
	var results run.Results
	if owner.Finished != nil && len(order.Lanes)+len(order.Answers) > 0 {
		results = owner.Results
	}
	order.Unaccounted = run.Unaccounted(order, results)
	if order.Unaccounted > 0 {
		// The next pass reads what the run spent, before any new order is given its share.
		p.Again = true
	}
}

// startOrders waits out a landing, so that new work starts from it.
func (p *pass) startOrders() {
	if p.landing() || p.Again {
		return
	}
	if review, found := run.TakeReviewAhead(p.state(), p.Record, p.snapshot.Now); found {
		p.endReview(&review)
		p.Record.Orders = append(p.Record.Orders, review)
	}
	orders, unfunded := run.Next(p.state(), p.snapshot.Now)
	if p.snapshot.ReviewsAhead {
		run.AllowReviewAhead(p.state(), orders)
	}
	if !p.snapshot.Quota.covers(orders) {
		p.awaitQuota()
		return
	}
	if len(orders) > 0 || unfunded != "" {
		p.Unfunded = unfunded
		p.Record.Orders = append(p.Record.Orders, orders...)
		p.recordChanged()
	}
}

// act asks for the next step of each open order.
func (p *pass) act() {
	for _, order := range p.Record.OpenOrders() {
		owner := p.snapshot.Runs[order.ID]
		refusal := p.snapshot.Refusals[order.ID]
		switch {
		case order.Landing != "":
			p.Advance = order
		case !order.NeedsRun() && refusal != "":
			// Such an order is given and made in one pass, so one whose commit was refused was never stored.
			p.fail(order, refusal)
		case !order.NeedsRun() && !p.landing():
			p.land(order, nil)
			p.Again = true
		case !order.NeedsRun() || owner.ended():
		case owner != nil:
			p.wakeBy(order.Deadline)
		default:
			p.awaitRun(order)
		}
	}
}

// awaitRun dispatches an order, and again if its run never showed. A second run is
// harmless: only the first owns the order, and the others stop before they pay.
func (p *pass) awaitRun(order *ledger.Order) {
	if !p.snapshot.Now.Before(nextDispatch(order)) {
		order.Dispatches = append(order.Dispatches, p.snapshot.Now)
		p.Dispatch = append(p.Dispatch, order)
	}
	p.wakeBy(nextDispatch(order))
}

func nextDispatch(order *ledger.Order) time.Time {
	if len(order.Dispatches) == 0 {
		return time.Time{}
	}
	return order.Dispatches[len(order.Dispatches)-1].Add(ledger.DispatchGrace)
}

func (p *pass) wakeBy(at time.Time) {
	if p.WakeAt.IsZero() || at.Before(p.WakeAt) {
		p.WakeAt = at
	}
}
