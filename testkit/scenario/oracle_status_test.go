package scenario

import (
	"fmt"
	"slices"
	"strings"

	"planlane/checks"
	"planlane/engine/ledger"
)

// checkQuiet holds the status to the truth, once nothing more is going to happen.
func (o *oracle) checkQuiet(mode string) {
	o.takeReviewsAhead()
	if o.closed || o.unused || o.neverShown(branch) {
		return
	}
	t, status, record := o.heard(o.truth), o.w.status(), o.w.record(o.w.pull)
	if status.State == "" || status.State == "error" || strings.Contains(status.Description, "try again") && status.State == "pending" {
		o.w.Errorf("the head was left with the status %q: %s", status.State, status.Description)
	}
	if _, step, _ := strings.Cut(o.w.nextStep(), "** "); status.State != "success" && len(record.OpenOrders()) == 0 && step == "" {
		o.w.Errorf("nothing is at work, and nobody is told what to do: %s", o.w.nextStep())
	}
	o.checkOrderWhenQuiet()
	o.checkThreads(record)
	for _, order := range record.Orders {
		if on, dispatched := o.dispatchedOn[order.ID]; dispatched && on.deeds == t.deeds && order.Outcome == ledger.Cancelled && order.Budgets() > 0 {
			o.w.Errorf("order %s was cancelled (%s) although nobody did anything", order.ID, order.Reason)
		}
	}
	if status.State != "success" || t.dismissed() {
		return
	}
	if why := o.whyNotGreen(t, mode, o.w.head()); why != "" {
		o.w.Errorf("the status is green (%s) although %s", status.Description, why)
	}
}

// checkPosted is for a status that was just posted. Green for a moment is enough for a merge.
func (o *oracle) checkPosted(commit, mode string) {
	o.takeReviewsAhead()
	if o.w.Status(commit, checks.StatusContext).State != "success" || o.unused || o.movedFrom == "" && o.neverShown(commit) {
		return
	}
	o.unless("the status turned green", func(t truth) string {
		// A label is removed before its refusal is posted, so nobody knows yet what became of one.
		for i, w := range t.said {
			t.said[i].sure = w.sure && w.comment != 0
		}
		switch {
		case t.dismissed():
			return ""
		case o.movedFrom != "":
			return o.whyStillOwed(t, o.movedFrom)
		}
		return o.evenWithAnswersAhead(commit, func() string { return o.whyNotGreen(t, mode, commit) })
	})
}

// neverShown holds for a commit with no plan, in a pull request of which Planlane has shown none.
func (o *oracle) neverShown(commit string) bool {
	return o.w.File(commit, planPath) == "" && len(o.w.own()) == len(o.w.replies())
}

func (t truth) dismissed() (may bool) {
	for _, w := range t.said {
		may = w.is("dismiss") || may && (!w.sure || !w.is("wave", "run", "verify"))
	}
	return may
}

// asked returns the requests of which one surely stands, or none.
func (t truth) asked() (requests []word) {
	for _, w := range slices.Backward(t.sinceStop()) {
		if w.is("wave", "run", "verify") {
			if requests = append(requests, w); w.sure {
				return requests
			}
		}
	}
	return nil
}

func (o *oracle) whyNotGreen(t truth, mode, commit string) string {
	head, requests := o.tree(commit), t.asked()
	var owed []simLane
	for _, lane := range o.lanes {
		wanted := len(requests) > 0 && !slices.ContainsFunc(requests, func(w word) bool { return !w.covers(lane.id) })
		if skipped, _ := t.skipped(lane.id); !skipped && o.isOwed(t, head, lane.id, wanted, mode) {
			owed = append(owed, lane)
		}
	}
	switch {
	case t.broken:
		return "the plan is broken"
	case !o.planPassed(t):
		return "two models have not passed the plan"
	case !t.planApproved() && (mode != "checked" || len(owed) > 0 || head.holdsAgentsWork()):
		return "nobody has approved this plan"
	case o.whyFixIsOwed(t) != "":
		return o.whyFixIsOwed(t)
	}
	for _, lane := range owed {
		if !lane.manual && !o.verified(t, head, lane.id) && len(t.told(lane.id, "skip")) == 0 {
			return fmt.Sprintf("lane %s is not verified on the head", lane.id)
		}
		if len(requests) > 0 && !head.ticked(lane.id) {
			return fmt.Sprintf("lane %s is not done", lane.id)
		}
	}
	if why := o.whyStillOwed(t, commit); why != "" || len(requests) == 0 || len(owed) == 0 {
		return why
	}
	o.reached["green after a run"]++
	if len(owed) < len(o.lanes) {
		o.reached["green with lanes left out"]++
	}
	if !o.inspected(t.plan, head.own(), false) {
		return "two models have not reviewed the whole diff, and each fix since"
	}
	return o.openFinding(t, func(a reviewAnswer) bool {
		return a.order.Round() != nil && o.dispatchedOn[a.order.ID].content == t.content
	})
}

func (t simTree) holdsAgentsWork() bool { return strings.Contains(t.own(), "lane ") }

func (o *oracle) verified(t truth, head simTree, lane string) bool {
	return o.proved[proof{t.plan, head.code(), lane}] || len(t.told(lane, "waive")) > 0
}

// whyStillOwed holds landed work to what it owes, whatever was asked for, stopped or skipped.
func (o *oracle) whyStillOwed(t truth, commit string) string {
	head := o.tree(commit)
	if !head.holdsAgentsWork() {
		return ""
	}
	for _, lane := range o.lanes {
		if strings.Contains(head.own(), "lane "+lane.id) && !o.verified(t, head, lane.id) {
			return fmt.Sprintf("lane %s has landed, and is not verified on the head", lane.id)
		}
	}
	if !o.inspected(t.plan, head.own(), true) {
		return "two models have not reviewed all that landed"
	}
	for _, doubt := range o.toRule {
		if !o.ruledOn(t, doubt) {
			return fmt.Sprintf("two models have not accepted the %s of lane %q", doubt.topic, doubt.lane)
		}
		o.reached["green with a ruling on "+string(doubt.topic)]++
	}
	if len(t.asked()) == 0 {
		o.reached["green after a stop"]++
	}
	return o.openFinding(t, func(a reviewAnswer) bool { return a.order.Round() != nil && strings.Contains(a.to, "lane ") })
}

// ruledOn reports whether two models have cleared a question on it since it landed, or a maintainer has waived one.
func (o *oracle) ruledOn(t truth, doubt landedDoubt) bool {
	about := func(a reviewAnswer, settles func(id string) bool) bool {
		return slices.ContainsFunc(a.order.Panel().Questions, func(q ledger.Question) bool {
			return q.Topic == doubt.topic && (doubt.lane == "" || q.Lane == doubt.lane) && settles(q.Finding.ID)
		})
	}
	since := o.answers[doubt.answers:]
	return slices.ContainsFunc(since, func(a reviewAnswer) bool { return about(a, t.waived) }) || byTwo(since, func(a reviewAnswer) bool {
		return about(a, func(id string) bool { return !slices.Contains(a.serious, id) })
	})
}

// inspected reports whether two models have read the code as a whole, and each fix since. With byWaves, each landing's own review will do.
func (o *oracle) inspected(plan int, code string, byWaves bool) bool {
	if byWaves && !strings.Contains(code, "lane ") {
		return true
	}
	return slices.ContainsFunc(o.answers, func(a reviewAnswer) bool {
		if a.order.Round() == nil || a.plan != plan || a.to != code || !byTwo(o.answers, func(b reviewAnswer) bool { return b.reviewed == a.reviewed }) {
			return false
		}
		return a.final && a.from == o.tree("main").own() || (a.ofFix || byWaves) && a.from != code && o.inspected(plan, a.from, byWaves)
	})
}

// openFinding names a serious finding of these answers that was not waived, and that two models have not since found gone.
func (o *oracle) openFinding(t truth, counts func(reviewAnswer) bool) string {
	for i, a := range o.answers {
		if len(a.serious) == 0 || !counts(a) || o.cancelled(a.order.ID) {
			continue
		}
		for _, id := range a.serious {
			switch {
			case t.waived(id):
				o.reached["green by a waiver"]++
			case byTwo(o.answers[i+1:], func(b reviewAnswer) bool { return slices.Contains(b.given, id) && !slices.Contains(b.serious, id) }):
				o.reached["green by a fix"]++
			default:
				return fmt.Sprintf("finding %s of order %s is open", id, a.order.ID)
			}
		}
	}
	return ""
}
