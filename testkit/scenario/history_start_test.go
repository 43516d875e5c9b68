package scenario

import (
	"slices"
	"strings"

	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"
)

// This file has histories take their plan from the base branch, and have the planner revise it.

// baseLog is what the oracle knows of a plan that the base branch has.
type baseLog struct {
	fromBase bool
	// unused is set until a maintainer has named that plan.
	unused bool
	// firstDoneOnBase is set if its first lane is ticked there.
	firstDoneOnBase bool
}

// openPull opens a pull request that adds the plan or, in one history of four, that takes it from the base branch.
func (s *simulation) openPull() {
	defer s.steer()
	o := s.oracle
	files := map[string]string{planPath: o.lanes.text()}
	o.fromBase = s.random.IntN(4) == 0
	if !o.fromBase {
		s.open(files)
		o.origins[s.head()] = content{}
		return
	}
	o.unused = true
	o.firstDoneOnBase = s.random.IntN(2) == 0
	s.note("the plan is on the base, with its first lane done: %t", o.firstDoneOnBase)
	if o.firstDoneOnBase {
		files[planPath] = strings.Replace(files[planPath], "[ ]", "[x]", 1)
		files[o.lanes[0].file] = "merged earlier\n"
	}
	s.admin.Push("main", fakegithub.Change{Files: files})
	s.open(map[string]string{"NOTES.md": "A part.\n"})
	o.origins[s.head()] = content{}

	// Nobody can act on a plan that the pull request does not have yet.
	s.finishing = true
	s.deed(func() { s.command(pick(s.random, "writer", "author", "stranger"), "use "+planPath) })
	s.quiet()
	if s.File(ledger.Branch, ledger.RecordPath(s.pull)) != "" {
		s.Errorf("someone who is no maintainer took a plan from the base")
	}
	s.deed(func() { s.command("maintainer", "use "+planPath) })
	s.quiet()
	o.update(func() { o.unused = false })
	s.finishing = false
}

// steer starts some histories with steps that chance alone would seldom put in a row.
func (s *simulation) steer() {
	approveAnd := func(line string) {
		s.drain()
		s.deed(func() { s.approve("writer") })
		s.deed(func() { s.command("maintainer", line) })
		s.drain()
	}
	switch roll := s.random.IntN(12); {
	case s.oracle.fromBase && roll < 3:
		approveAnd("run 1 2")
	case roll == 3:
		s.quiet()
		s.deed(func() { s.command("maintainer", "plan GUIDANCE") })
		s.drain()
	case roll == 4 || roll == 5:
		// A wave is to fail in part, and be answered with a push.
		s.drain()
		s.mishaps *= 3
		approveAnd("wave")
		s.mishaps /= 3
		if !s.oracle.closed && !s.oracle.broken {
			s.deed(pick(s.random, s.pushCode, s.changePlan, s.editFirstLane))
			s.drain()
		}
	}
}

// isOwed reports whether the merge surely waits for a lane that is not skipped. wanted is set if a standing request covers it.
func (o *oracle) isOwed(t truth, head simTree, lane string, wanted bool, mode string) bool {
	switch {
	case !o.fromBase:
		return wanted || mode == "executed"
	case head.ticked(lane) && o.firstDoneOnBase && lane == o.lanes[0].id && t.laneEdits == 0:
		return false
	case head.ticked(lane):
		return len(t.asked()) > 0 || mode == "executed"
	}
	mayBeLeftOut := slices.ContainsFunc(t.sinceStop(), func(w word) bool { return w.is("run") && !w.covers(lane) })
	if mayBeLeftOut && !wanted {
		o.reached["a part of a plan from the base may merge"]++
	}
	return wanted || mode == "executed" && !mayBeLeftOut
}

// editFirstLane changes the text of one lane, and no other's.
func (h *history) editFirstLane() {
	text := strings.Replace(h.revisePlan(false), "### Task 1: Work", "### Task 1: Work more", 1)
	h.oracle.laneEdits++
	h.pushed("the first lane is edited", fakegithub.Change{Files: map[string]string{planPath: text}})
}

// runPlanner hands back the plan with a note added or, now and then, with a file that is not the plan's.
func (h *history) runPlanner(order *ledger.Order, made results) {
	record := ledger.LaneRecord{ID: ledger.PlanLane, Usage: jobUsage(order, "writer-model"), Summary: "Revised it."}
	h.oracle.spent[order.ID] += record.Usage.Tokens()
	text := strings.Replace(h.oracle.tree(order.Commit)[planPath], "# Coupons", "# Coupons\n\nRevised "+h.stamp(), 1)
	changes := []ledger.Change{written(planPath, text)}
	if h.happens(10, "a planner writes code") {
		changes = append(changes, written("shop.txt", "by the planner\n"))
	}
	made[ledger.LaneArtifact(0)] = &ledger.Result{Order: order.ID, Lanes: []ledger.LaneRecord{record}, Changes: changes}
}

// whyNotPlan says why no planner may work on the pull request, nor its plan land.
func (t truth) whyNotPlan() string {
	asked := slices.ContainsFunc(t.sinceStop(), func(w word) bool { return w.is("plan") && w.on == t.content })
	if !asked {
		return "no maintainer has asked for a plan on this content"
	}
	// A broken plan is no reason, as the planner is one way to repair it.
	if t.closed {
		return "the pull request closed"
	}
	return ""
}

// checkPlanLanding is for a commit of the planner's. It is a push like any other, which no earlier approval covers.
func (o *oracle) checkPlanLanding(before, after string) {
	o.unless("a plan landed", truth.whyNotPlan)
	if o.tree(before).code() != o.tree(after).code() {
		o.w.Errorf("the planner's commit changes code")
	}
	o.reached["a planner's revision landed"]++
	o.pushes++
	o.plan++
	o.origins[after] = o.content
	o.did()
}

// whyNotReused says why work from before a push may not land.
func (o *oracle) whyNotReused(t truth, work jobWork) string {
	switch {
	case work.lane == ledger.FixLane:
		return "its fix was made before a push"
	case slices.Contains(work.job[:slices.Index(work.job, work.lane)+1], o.lanes[0].id) && o.origin(work.commit).laneEdits != t.laneEdits:
		return "its work was done for another text of its lane"
	case o.verifiedAfter[work.lane] != t.pushes:
		return "its work was not verified after the push"
	}
	o.reached["work outlived a push"]++
	if o.origin(work.commit).plan != t.plan {
		o.reached["work outlived an edit of the plan"]++
	}
	return ""
}

// mustOutlive reports whether nothing but its files could keep the passing work of these lanes from being reused on a later revision.
func (o *oracle) mustOutlive(order *ledger.Order, lanes []string) bool {
	then := o.dispatchedOn[order.ID]
	sameTerms := then.base == o.base && then.policy == o.policy && then.laneEdits == o.laneEdits
	hasLanded := o.w.record(o.w.pull).LastOrder(func(other *ledger.Order) bool {
		return other.Landing != "" && slices.ContainsFunc(lanes, other.HasLane)
	}) != nil
	wentBeyond := len(order.Allowed()) > 0 || o.w.record(o.w.pull).Order(order.ID).HasCause(ledger.Held)
	return sameTerms && !hasLanded && !wentBeyond
}
