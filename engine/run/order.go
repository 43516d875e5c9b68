// Package run decides what to dispatch next, checks what jobs hand back, and
// says what a landing holds.
package run

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
)

const (
	// GitHub's smallest plan runs this many jobs at once, each for this long at most.
	parallelJobs = 20
	longestJob   = 6 * time.Hour
	// queueTime allows for waiting on a runner, and for set-up.
	queueTime = time.Hour
)

// Next returns the orders to give now. If the pull request's budget cannot cover them, it says so instead.
func Next(f *gate.Facts, now time.Time) (orders []ledger.Order, unfunded string) {
	orders = due(f)
	if len(orders) == 0 {
		return nil, ""
	}
	budget, unfunded := share(f, orders)
	if unfunded != "" {
		// What needs no model goes on. Open orders will give back what they do not spend.
		orders = slices.DeleteFunc(orders, func(o ledger.Order) bool { return o.Budgets() > 0 })
		if len(orders)+len(f.Record.OpenOrders()) > 0 {
			unfunded = ""
		}
	}
	for i := range orders {
		stamp(f, &orders[i], len(f.Record.Orders)+i+1, budget, now)
	}
	return orders, unfunded
}

func stamp(f *gate.Facts, order *ledger.Order, sequence int, budget ledger.Budget, now time.Time) {
	rev := f.Record.Current()
	order.Revision, order.Commit, order.CommandCount = rev.Number, f.Pull.Head, len(f.Record.Commands)
	order.Plan, order.Digest, order.Policy = rev.Plan, rev.Digest, rev.Policy
	order.CreatedAt = now
	if !order.NeedsRun() {
		order.ID = fmt.Sprintf("%d-%d-note", f.Pull.Number, sequence)
		return
	}
	// A job may take the time limit for its set-up, and again for each lane's model, each lane's commands and each proof.
	limit := func(steps int) time.Duration {
		return min(time.Duration(steps+1)*cmp.Or(f.Config.Budget.Timeout, longestJob), longestJob)
	}
	longest, rounds := 0, (len(order.Jobs())+parallelJobs-1)/parallelJobs
	for job := range order.Jobs() {
		longest = max(longest, len(order.Records(job)))
	}
	// The verify job may run each lane's commands three times: as they are, without its work, and with its earlier tests.
	verifying := len(order.Checks().Verify) + len(f.Config.Verify) + 2*len(order.LaneIDs())
	order.Budget = budget
	order.Deadline = now.Add(queueTime + time.Duration(rounds)*limit(2*longest) + limit(verifying))
	// The nonce keeps a run from before a restored ledger from owning a new order.
	nonce := sha256.Sum256(fmt.Appendf(nil, "%s %s %d", f.Record.Key(), order.Commit, now.Unix()))
	order.ID = fmt.Sprintf("%d-%d-%x", f.Pull.Number, sequence, nonce[:4])
}

func due(f *gate.Facts) []ledger.Order {
	if isOpen(f, ledger.KindPlanning) {
		return nil
	}
	if gate.ReviewDue(f) && len(f.Record.OpenOrders()) == 0 {
		return []ledger.Order{{
			Work:    ledger.PlanReview{Panel: ledger.Panel{ReviewPolicy: f.Config.ReviewPolicy(), Reviewers: gate.Judged(f).Unanswered, Questions: earlierFindings(f)}, ForeignSummary: gate.ForeignSummary(f)},
			Request: eventOf(gate.ReviewRequest(f)),
		}}
	}
	if gate.Dismissal(f) != nil || !gate.Tick(f).OK() {
		return nil
	}
	p := gate.NewProgress(f)
	if len(p.Ticks) > 0 {
		if isOpen(f, ledger.KindMarkDone, ledger.KindSummary) || slices.ContainsFunc(p.Setbacks(), func(s gate.Setback) bool { return s.Order.Kind() == ledger.KindMarkDone }) {
			return nil
		}
		return []ledger.Order{{Work: ledger.MarkDone{Lanes: p.Ticks}}}
	}
	if final := p.SummaryDue(); final != nil && len(f.Record.OpenOrders()) == 0 {
		return []ledger.Order{{Work: ledger.Summary{Subject: final.Round.Subject}}}
	}

	s := newScheduler(f, p)
	s.inspect()
	s.startLanes()
	s.verify()
	if request := gate.Request(f); request != nil {
		for i := range s.orders {
			s.orders[i].Request = request.Event
		}
	}
	return s.orders
}

func eventOf(c *ledger.Command) string {
	if c == nil {
		return ""
	}
	return c.Event
}

func isOpen(f *gate.Facts, kinds ...ledger.Kind) bool {
	return slices.ContainsFunc(f.Record.OpenOrders(), func(o *ledger.Order) bool { return slices.Contains(kinds, o.Kind()) })
}

func isEager(f *gate.Facts) bool {
	request := gate.Request(f)
	return f.Config.Schedule == config.ScheduleEager && request != nil && request.Verb == command.Run
}

// Overtaken says why an open order must be cancelled, or "" if it may go on.
func Overtaken(f *gate.Facts, order *ledger.Order) string {
	rev := f.Record.Current()
	switch {
	case f.Pull.Closed:
		return "The pull request was closed."
	case order.Kind() == ledger.KindPlanning:
		return whyNoPlanning(f, order)
	case order.Kind() == ledger.KindPlanReview:
		if order.Digest != rev.Digest || order.Panel().ReviewPolicy != f.Config.ReviewPolicy() {
			return "The plan or the reviewers changed."
		}
		if stop := f.Record.Last(command.Stop, command.Review); stop != nil && stop.Verb == command.Stop && stop.Revision == rev.Number {
			return "It was stopped."
		}
		return ""
	case order.Revision != rev.Number || !stillApplies(f, order):
		return "The pull request changed."
	case gate.Dismissal(f) != nil:
		return "The plan was dismissed."
	}
	check := gate.Tick
	switch order.Kind() {
	case ledger.KindWave:
		check = gate.Dispatch
	case ledger.KindFix:
		check = gate.Mend
	}
	if v := check(f); !v.OK() {
		return "A gate closed. " + v.Reason
	}
	return whyUnwanted(gate.NewProgress(f), order)
}

// stillApplies reports whether the order's results could still speak of the head.
func stillApplies(f *gate.Facts, order *ledger.Order) bool {
	switch {
	case order.Landing != "":
		return order.Parent() == f.Pull.Head
	case order.Kind() == ledger.KindDiffReview:
		return true
	case order.Kind() == ledger.KindVerification:
		return gate.SameCode(f)[order.Commit]
	}
	commit, landings := f.Pull.Head, f.Record.Landings()
	for commit != order.Commit && landings[commit] != nil {
		next := landings[commit].Parent()
		delete(landings, commit)
		commit = next
	}
	return commit == order.Commit
}

func whyUnwanted(p *gate.Progress, order *ledger.Order) string {
	switch order.Kind() {
	case ledger.KindWave:
		for _, id := range order.LaneIDs() {
			if !p.ToDo(id) || p.ByHand[id] != nil || p.Blocked[id] != "" {
				return fmt.Sprintf("Lane %s is no longer to be run.", id)
			}
		}
	case ledger.KindVerification:
		if !p.VerifyDue() || !slices.Equal(order.MarksDone(), p.ByPeople()) {
			return "There is nothing to verify for now."
		}
	case ledger.KindMarkDone, ledger.KindSummary:
		if order.Is(ledger.KindSummary) && p.SummaryDue() == nil || !isSubset(order.MarksDone(), p.Ticks) {
			return "It is no longer due."
		}
	case ledger.KindDiffReview, ledger.KindFix:
		if order.Round() != nil && !p.Awaits(order.Round()) {
			return "Its review is no longer due."
		}
	}
	return ""
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(id string) bool { return !slices.Contains(all, id) })
}
