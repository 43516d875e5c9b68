package engine

import (
	"fmt"
	"time"

	"planlane/engine/ledger"
	"planlane/engine/run"
)

const (
	// GitHub lists a run some seconds after its dispatch. After this long, the dispatch counts as lost.
	dispatchGrace = 2 * time.Minute
	// Enough to outlast a short outage, and few enough that a wrong run-name wastes little.
	maxDispatches = 8
)

// absorbReview records a finished review before anything can cancel it: it is paid for, and its findings must stand.
func (p *pass) absorbReview() {
	order, owner := p.Record.OpenOrder(), p.snapshot.Run
	if order == nil || order.Kind != ledger.KindReview || owner == nil || owner.EndedAt.IsZero() {
		return
	}
	order.RunID, order.Answers = owner.ID, run.Answers(order, owner.Results)
	outcome := ledger.Passed
	for _, answer := range order.Answers {
		if answer.Problem != "" {
			outcome = ledger.Failed
		}
	}
	p.end(order, outcome, "")
}

// tendOrder moves the open order one step on.
func (p *pass) tendOrder() {
	order, owner, now := p.Record.OpenOrder(), p.snapshot.Run, p.snapshot.Now
	if order == nil {
		return
	}
	if owner != nil {
		order.RunID = owner.ID
	}
	switch reason := run.Overtaken(p.facts, order); {
	case reason != "":
		p.end(order, ledger.Cancelled, reason)
	case p.snapshot.Refusal != "":
		p.fail(order, p.snapshot.Refusal)
	case order.Landing != "":
		p.Advance = order
	case owner != nil && !owner.EndedAt.IsZero():
		p.judge(order, owner.Results)
	case !now.Before(order.Deadline):
		p.fail(order, "its workflow run did not end by "+order.Deadline.UTC().Format(time.DateTime+" MST"))
	case owner != nil:
		p.WakeAt = order.Deadline
	default:
		p.awaitRun(order)
	}
}

// awaitRun dispatches again an order whose run never showed. A second run is
// harmless: only the first owns the order, and the others stop before they pay.
func (p *pass) awaitRun(order *ledger.Order) {
	tries := len(order.Dispatches)
	if tries > 0 {
		if p.WakeAt = order.Dispatches[tries-1].Add(dispatchGrace); p.snapshot.Now.Before(p.WakeAt) {
			return
		}
	}
	if tries >= maxDispatches {
		p.fail(order, fmt.Sprintf("the work workflow did not start after %d dispatches. Check its run-name, and that Actions are enabled", tries))
		return
	}
	order.Dispatches = append(order.Dispatches, p.snapshot.Now)
	p.Dispatch, p.WakeAt = order, p.snapshot.Now.Add(dispatchGrace)
}

func (p *pass) judge(order *ledger.Order, results run.Results) {
	var failure string
	order.Lanes, failure = run.Judge(p.facts, p.snapshot.Tree, order, results)
	switch {
	case failure != "":
		p.end(order, ledger.Failed, failure)
	case order.Kind == ledger.KindVerify:
		p.end(order, ledger.Passed, "")
	default:
		var err error
		if p.Commit, err = run.Land(p.facts, p.snapshot.Tree, order, results); err != nil {
			p.fail(order, err.Error())
		}
	}
}

// fail ends an order for a cause that lies with none of its lanes or reviewers.
func (p *pass) fail(order *ledger.Order, cause string) {
	what := "Verification failed"
	switch order.Kind {
	case ledger.KindLanes:
		what = fmt.Sprintf("Wave %d did not land", order.Wave)
	case ledger.KindReview:
		what, order.Answers = "The review failed", run.Answers(order, run.Results{ledger.ReviewArtifact: {Problem: cause}})
	}
	p.end(order, ledger.Failed, fmt.Sprintf("%s: %s.", what, cause))
}

func (p *pass) end(order *ledger.Order, outcome ledger.Outcome, reason string) {
	order.Outcome, order.Reason, order.EndedAt = outcome, reason, p.snapshot.Now
	p.WakeAt = time.Time{}
	if owner := p.snapshot.Run; owner != nil && owner.EndedAt.IsZero() {
		p.Cancel = owner.ID
	} else if owner != nil {
		order.EndedAt = owner.EndedAt
	}
}

func (p *pass) startOrder() {
	if p.Record.OpenOrder() != nil {
		return
	}
	if order := run.Next(p.facts, p.snapshot.Now); order != nil {
		p.Record.Orders = append(p.Record.Orders, *order)
		p.awaitRun(p.Record.OpenOrder())
	}
}
