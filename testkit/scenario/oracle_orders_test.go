package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planlane/engine/ledger"
)

// checkDispatch holds an order of any kind to the gates, the plan's order, the other orders' files and the budget.
func (o *oracle) checkDispatch(id string) {
	record := o.w.record(o.w.pull)
	order := record.Order(id)
	if order == nil || !order.Open() {
		o.w.Errorf("order %s was dispatched without being open in the ledger", id)
		return
	}
	if _, again := o.dispatchedOn[id]; !again {
		o.dispatchedOn[id] = o.known[0]
	}
	o.unless(fmt.Sprintf("%s order %s %v was dispatched", order.Kind(), id, order.Jobs()), func(t truth) string {
		switch order.Kind() {
		case ledger.KindPlanReview:
			return t.whyUnfit()
		case ledger.KindPlanning:
			return t.whyNotPlan()
		case ledger.KindWave:
			return cmp.Or(o.whyNotWrite(t, order.Commit), o.whyNotRun(t, order), o.whyNotWidened(t, order))
		case ledger.KindFix:
			return cmp.Or(o.whyNotWrite(t, order.Commit, "fix"), t.whyNotFix(order), o.whyNotWidened(t, order))
		}
		if !slices.ContainsFunc(t.said, func(w word) bool { return w.is("wave", "run", "verify") }) {
			return "no maintainer has ever asked"
		}
		return o.whyUnapproved(t)
	})
	o.checkApart(record.OpenOrders())
	o.checkBudget(record)
	o.checkPause(record, order)
}

func (t truth) whyUnfit() string {
	if t.broken || t.closed {
		return "the plan is broken, or the pull request closed"
	}
	return ""
}

// whyUnapproved says why the plan's commands may not run, nor its boxes be ticked. After a push Planlane verifies
// again by itself, so these need an approval of the plan and not of the code.
func (o *oracle) whyUnapproved(t truth) string {
	switch {
	case !o.planPassed(t):
		return "two models have not passed the plan"
	case !t.planApproved():
		return "nobody has approved this plan"
	}
	return t.whyUnfit()
}

// whyNotWrite says why no model may write on top of the commit, nor its work land there. also names further verbs that let it.
func (o *oracle) whyNotWrite(t truth, commit string, also ...string) string {
	switch {
	case o.origin(commit).pushes != t.pushes:
		return "somebody has pushed since"
	case !t.approved():
		return "nobody has approved this content"
	case !slices.ContainsFunc(t.sinceStop(), func(w word) bool {
		return w.on == t.content && (w.is("wave", "run", "verify", "retry", "allow", "skip", "done") || w.is(also...))
	}):
		return "no maintainer has asked on this content"
	}
	return o.whyUnapproved(t)
}

func (t truth) whyNotFix(order *ledger.Order) string {
	if why := t.whyNotAsked(); why == "" || order.Fix().Requested {
		return why
	}
	if !slices.ContainsFunc(t.sinceStop(), func(w word) bool { return w.on.plan == t.plan && w.is("wave", "run", "retry") }) {
		return "no maintainer has let a model write"
	}
	return ""
}

// whyNotRun says why the order's lanes may not run.
func (o *oracle) whyNotRun(t truth, order *ledger.Order) string {
	tree := o.tree(order.Commit)
	for _, job := range order.Jobs() {
		for i, id := range job {
			requests := slices.DeleteFunc(slices.Clone(t.sinceStop()), func(w word) bool { return !w.is("wave", "run") || w.on.plan != t.plan || !w.covers(id) })
			_, skipped := t.skipped(id)
			if lane := o.lanes.lane(id); lane.manual || skipped || tree.ticked(id) || len(requests) == 0 {
				return fmt.Sprintf("lane %s is manual, skipped, done or not asked for", id)
			}
			// Only a maintainer who skips lanes or names some can set the plan's waves aside.
			if !t.leftLanesOut() && slices.ContainsFunc(o.lanes.before(id), func(other string) bool { return !tree.ticked(other) && !slices.Contains(job[:i], other) }) {
				return fmt.Sprintf("lane %s follows the lanes %v of earlier waves", id, o.lanes.before(id))
			}
			if why := o.whyNotAhead(t, order, job, id); why != "" {
				return why
			}
			named := slices.ContainsFunc(requests, func(w word) bool { return len(w.names) > 0 })
			for _, need := range o.lanes.lane(id).needs {
				if tree.ticked(need) || slices.Contains(job[:i], need) {
					continue
				}
				skipped, _ := t.skipped(need)
				// An order that is sent again was given earlier, perhaps while a skip stood that has since ended.
				wasSkipped := len(order.Dispatches) > 1 && len(t.told(need, "skip")) > 0
				if !named || !skipped && !wasSkipped {
					return fmt.Sprintf("lane %s needs lane %s", id, need)
				}
				o.reached["a skip overridden"]++
			}
		}
	}
	return ""
}

func (o *oracle) whyNotWidened(t truth, order *ledger.Order) string {
	for lane, paths := range order.Allowed() {
		for _, path := range paths {
			// A fix may take back what landed unlisted.
			takesBack := order.Kind() == ledger.KindFix && o.scope == "open"
			if !t.allows(lane, path) && !takesBack {
				return fmt.Sprintf("nobody allowed lane %s to write %s", lane, path)
			}
		}
	}
	return ""
}

func (t truth) allows(lane, path string) bool {
	return slices.ContainsFunc(t.told(lane, "allow"), func(w word) bool { return slices.Contains(w.names[1:], path) })
}

func (o *oracle) checkApart(open []*ledger.Order) {
	writers, orders := map[string][]string{}, 0
	for _, order := range open {
		if order.Is(ledger.KindPlanning) {
			continue
		}
		orders += min(len(order.Jobs()), 1)
		for _, job := range order.Jobs() {
			taken := o.lanes.scope(job, order.Allowed())
			if order.Kind() == ledger.KindFix && o.scope == "open" {
				taken = o.lanes.scope(job, nil)
			}
			if order.Kind() == ledger.KindWave {
				taken = append(taken, job...)
			}
			for _, path := range taken {
				if other := writers[path]; other != nil {
					o.w.Errorf("the jobs %v and %v may both work on %s at once", other, job, path)
				}
				writers[path] = job
			}
		}
	}
	if orders > 1 {
		o.reached["orders side by side"]++
	}
}

// checkBudget adds what jobs have reported to all that the open orders let them spend.
func (o *oracle) checkBudget(record *ledger.Record) {
	var total int64
	for _, order := range record.Orders {
		models := len(order.Panel().Reviewers) + len(order.Ahead.Reviewers)
		for job := range order.Jobs() {
			models += len(order.Records(job))
		}
		switch {
		case order.Open() && models > 0 && order.Budget.Tokens <= 0:
			o.w.Errorf("order %s has no cap", order.ID)
		case order.Open():
			total += int64(models) * order.Budget.Tokens
		case order.Outcome != ledger.Cancelled:
			total += o.spent[order.ID]
		}
	}
	if total > o.budget {
		o.w.Errorf("%d tokens are spent or reserved, of %d", total, o.budget)
	}
}

// checkLanding looks at what a commit of Planlane's changes, not at what it says of itself.
func (o *oracle) checkLanding(before, after string) {
	if parents := o.w.commits(after)[0].Parents; !slices.Equal(parents, []string{before}) {
		o.w.Errorf("a landing on %v replaced %s", parents, before)
	}
	if o.w.record(o.w.pull).LastOrder(func(order *ledger.Order) bool { return order.Landing == after }).Is(ledger.KindPlanning) {
		o.checkPlanLanding(before, after)
		return
	}
	was, is := o.tree(before), o.tree(after)
	works := o.addedWork(was, is)
	landed := map[string]bool{}
	for _, work := range works {
		landed[work.lane] = true
	}
	for _, lane := range o.lanes {
		switch ticks := is.ticked(lane.id) && !was.ticked(lane.id); {
		case was.ticked(lane.id) && !is.ticked(lane.id) || landed[lane.id] && !ticks:
			o.w.Errorf("lane %s lost its tick, landed without one, or landed twice", lane.id)
		case ticks && !landed[lane.id]:
			o.checkTick(lane.id, before)
		}
	}
	o.unless("a commit landed", func(t truth) string {
		for _, work := range works {
			var also []string
			if work.lane == ledger.FixLane {
				also = []string{"fix"}
			}
			if why := cmp.Or(o.whyNotWrite(t, before, also...), o.whyNotLand(t, work)); why != "" {
				return why
			}
		}
		return o.whyUnapproved(t)
	})
	o.noteDoubts(after, works)
	if len(works) > 0 {
		o.countLanding(works[0], before)
		o.checkTestedAsLanded(is, works[0], before)
	}
}

// addedWork finds the jobs' work in a landing. Each job adds a line of its own to a file, so nothing may go missing.
func (o *oracle) addedWork(was, is simTree) (works []jobWork) {
	for path, text := range is {
		added, whole := strings.CutPrefix(text, was[path])
		if path == planPath || added == "" && whole {
			continue
		}
		if !whole || !o.tested[path+":"+text] {
			o.w.Errorf("%s landed as %q over %q: that loses a change, or no verify job passed it", path, text, was[path])
		}
		for line := range strings.Lines(added) {
			work := o.works[line]
			work.path = path
			works = append(works, work)
		}
	}
	for path := range was {
		if _, kept := is[path]; !kept {
			o.w.Errorf("a landing deleted %s", path)
		}
	}
	return works
}

func (o *oracle) whyNotLand(t truth, work jobWork) string {
	switch _, skipped := t.skipped(work.lane); {
	case !work.passed:
		return fmt.Sprintf("its work on %s had not passed", work.path)
	case !o.lists(t, work) && (o.scope == "listed" || len(o.lanes.scope(work.job, nil)) == 0):
		return fmt.Sprintf("%s is outside the scope of %v", work.path, work.job)
	case skipped:
		return fmt.Sprintf("lane %s was skipped", work.lane)
	case o.origin(work.commit).pushes != t.pushes:
		return o.whyNotReused(t, work)
	}
	return ""
}

func (o *oracle) lists(t truth, work jobWork) bool {
	return slices.ContainsFunc(work.job, func(id string) bool { return o.lanes.lane(id).file == work.path || t.allows(id, work.path) })
}

// noteDoubts keeps what reviewers must rule on in a landing.
func (o *oracle) noteDoubts(after string, works []jobWork) {
	order := o.w.record(o.w.pull).LastOrder(func(order *ledger.Order) bool { return order.Landing == after })
	doubt := func(topic ledger.Topic, lane string) {
		o.toRule = append(o.toRule, landedDoubt{topic, lane, len(o.answers)})
	}
	if order.Kind() != ledger.KindWave {
		return
	}
	for _, lane := range o.gutted[order.ID] {
		doubt(ledger.TestsChanged, lane)
	}
	for _, lane := range order.LaneIDs() {
		if o.lanes.lane(lane).file != "" && !slices.ContainsFunc(works, func(work jobWork) bool { return work.lane == lane }) {
			doubt(ledger.WorkLeftOut, lane)
		}
	}
	if slices.ContainsFunc(works, func(work jobWork) bool { return !o.lists(o.truth, work) }) {
		doubt(ledger.UnlistedFiles, "")
	}
}

// checkTick is for a lane that was ticked with no file of its own.
func (o *oracle) checkTick(lane, commit string) {
	o.unless("lane "+lane+" was ticked", func(t truth) string {
		switch {
		case o.tested[lane] && o.whyNotWrite(t, commit) == "":
			o.reached["a lane that writes nothing landed"]++
			o.landings++
		case len(t.told(lane, "done")) > 0:
			o.reached["ticked by done"]++
		case o.proved[proof{t.plan, o.tree(commit).code(), lane}] && slices.ContainsFunc(t.sinceStop(), func(w word) bool { return w.is("verify") }):
			o.reached["ticked by verify"]++
		default:
			return "nobody said that it was done, and it was not verified on request"
		}
		return ""
	})
}

func (o *oracle) countLanding(work jobWork, parent string) {
	if !work.forReview {
		o.landings++
	}
	if work.lane == ledger.FixLane {
		o.reached["a fix landed"]++
		return
	}
	for state, reached := range map[string]bool{
		"a wave landed": true, "a chain landed": len(work.job) > 1, "landed onto other work": work.commit != parent,
	} {
		if reached {
			o.reached[state]++
		}
	}
	count := func(words []word, verb string) int {
		return len(slices.DeleteFunc(slices.Clone(words), func(w word) bool { return !w.is(verb) }))
	}
	if said := o.heard(o.known[0]); count(said.sinceStop(), "run")+count(o.sinceStop(), "run") == 0 {
		// A lane that met another in a file lands after it, as a part of the same wave. So do the halves of one.
		if o.singleWaves++; o.singleWaves > count(o.heard(o.truth).said, "wave")+o.reached["lanes met in a file"]+o.reached["work is verified again after a push"]+o.halved {
			o.w.Errorf("more waves landed than were asked for")
		}
	}
}
