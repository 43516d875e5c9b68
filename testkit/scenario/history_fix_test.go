package scenario

import (
	"fmt"
	"slices"
	"strings"

	"planlane/checks"
	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"
)

// This file has people ask for fixes, and holds Planlane to what it owes them.

const outsidersWords = "An outsider's words."

// askForFix has people review and CI fail, each by chance, and then has someone give the command.
func (h *history) askForFix(login string) {
	if file := pick(h.random, h.oracle.lanes...).file; !h.oracle.closed && file != "" && h.File(branch, file) != h.File("main", file) {
		h.note("a thread is opened on %s", file)
		thread := h.writer.CommentOnLine(h.pull, file, 1, "Round down.")
		h.stranger.ReplyInThread(h.pull, thread, outsidersWords)
		h.stranger.CommentOnLine(h.pull, file, 1, outsidersWords)
	}
	if h.random.IntN(3) == 0 {
		h.note("CI fails")
		h.FinishCI(h.head(), fakegithub.CI{App: "scanner", Name: "scan", Conclusion: "failure", Log: "A weak hash."})
	}
	if h.random.IntN(4) == 0 && !slices.Contains(h.Pull(h.pull).Labels, "planlane:fix") {
		h.press(login, "fix")
	} else {
		h.command(login, pick(h.random, "fix", "fix GUIDANCE"))
	}
}

// whyNotAsked says why no fix command stands.
func (t truth) whyNotAsked() string {
	if !slices.ContainsFunc(t.sinceStop(), func(w word) bool { return w.is("fix") && w.on == t.content }) {
		return "no maintainer has asked for a fix on this content"
	}
	return ""
}

// payRequestedFix allows one result for each command, and looks at what its job is told.
func (o *oracle) payRequestedFix(order *ledger.Order) {
	record := o.w.record(o.w.pull)
	for _, id := range o.fixes[order.Request] {
		if !o.cancelled(id) && !record.Order(id).HasCause(ledger.Collided) {
			o.w.Errorf("order %s pays again for the fix of order %s", order.ID, id)
		}
	}
	o.fixes[order.Request] = append(o.fixes[order.Request], order.ID)
	feedback := record.FixCommand(order).Feedback
	if strings.Contains(fmt.Sprint(feedback), outsidersWords) {
		o.w.Errorf("order %s gives the agent an outsider's words", order.ID)
	}
	if len(feedback.Checks) > 0 {
		o.reached["a fix is given a failing check"]++
	}
}

// whyFixIsOwed says which fix the merge still waits for: the last that was asked for, unless a maintainer went on after it failed.
func (o *oracle) whyFixIsOwed(t truth) string {
	said := t.sinceStop()
	for i, w := range slices.Backward(said) {
		if !w.is("fix") {
			continue
		}
		if !w.sure || w.comment == 0 || w.on != t.content || o.passedFixes[fmt.Sprint("IC_", w.comment)] {
			return ""
		}
		wasTried := o.w.record(o.w.pull).LastOrder(func(order *ledger.Order) bool { return order.Request == fmt.Sprint("IC_", w.comment) }) != nil
		wentOn := slices.ContainsFunc(said[i:], func(later word) bool { return later.is("dismiss") || wasTried && later.is("run", "wave", "verify") })
		if wentOn || o.landedUnseenSince(fmt.Sprint("IC_", w.comment)) {
			return ""
		}
		return "the fix that was asked for has not passed"
	}
	return ""
}

// landedUnseenSince reports whether, after this command, a landing was cancelled too late, or was buried before Planlane saw it.
// Either starts a new revision, as a push does, which withdraws the command.
func (o *oracle) landedUnseenSince(event string) bool {
	record := o.w.record(o.w.pull)
	return record.LastOrder(func(order *ledger.Order) bool {
		isAfter := slices.ContainsFunc(record.Commands, func(c ledger.Command) bool { return c.Event == event && c.Revision <= order.Revision })
		unseen := order.Landing != "" && !record.Revision(order.Revision).Has(order.Landing)
		arrived := slices.ContainsFunc(o.w.commits(branch), func(c fakegithub.Commit) bool { return c.SHA == order.Landing })
		return isAfter && unseen && arrived && order.Revision < record.Current().Number
	}) != nil
}

// checkThreads wants one answer in each thread of a fix that has come to a result, and each finding posted once at most.
func (o *oracle) checkThreads(record *ledger.Record) {
	posted := map[string]int{}
	count := func(what string) {
		posted[what]++
		if posted[what] > 1 {
			o.w.Errorf("%s was posted twice", what)
		}
	}
	for _, body := range o.w.ReviewBodies(o.w.pull, o.w.host.bot()) {
		o.reached["findings posted in a review"]++
		for _, id := range checks.FindingsIn(body) {
			count(id)
		}
	}
	for _, thread := range o.w.Threads(o.w.pull) {
		for _, comment := range thread.Comments[1:] {
			if comment.Author == o.w.host.bot() {
				count(fmt.Sprint("PRRT_", thread.ID, comment.Body[strings.LastIndex(comment.Body, "<!--"):]))
			}
		}
	}
	for _, order := range record.OrdersWhere(func(order *ledger.Order) bool { return order.Fix().Requested }) {
		if order.Open() || order.Outcome == ledger.Cancelled || order.GoesOn() {
			continue
		}
		for _, thread := range record.FixCommand(order).Feedback.Threads {
			o.reached["a thread answered"]++
			if posted[thread.ID+"<!-- reply to "+order.Request+" -->"] == 0 {
				o.w.Errorf("thread %s has no answer from order %s", thread.ID, order.ID)
			}
		}
	}
}
