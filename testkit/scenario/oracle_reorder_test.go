package scenario

import (
	"fmt"
	"slices"
	"strings"

	"planlane/engine/ledger"
)

// This file holds a run to what docs/running.md promises of a plan that does not state its order.

// orderLog is what people saw of the reviewers' order, and what became of the lanes under it.
type orderLog struct {
	// shownInForce is what the pull request held when the comment last showed that order with an approval. A revoke forgets it.
	shownInForce *content
	// passedCode holds each state of the code on which a verify job passed all that it ran.
	passedCode map[string]bool
	// timesPaid counts the runs of each lane. stoppedInPlace holds those that last stopped with no earlier lane
	// still to land, and how often people had acted when that run was ordered.
	timesPaid, stoppedInPlace map[string]int
	// halved counts the jobs of waves that failed only in their verify job. Each may land by itself.
	halved int
}

func newOrderLog() orderLog {
	return orderLog{passedCode: map[string]bool{}, timesPaid: map[string]int{}, stoppedInPlace: map[string]int{}}
}

func (o *oracle) commentSays(words string) bool {
	return len(o.w.own()) > len(o.w.replies()) && strings.Contains(o.w.comment().Body, words)
}

// surelyReordered reports whether lanes can only be running in the reviewers' order.
func (o *oracle) surelyReordered() bool { return o.shownInForce != nil && *o.shownInForce == o.content }

// leftLanesOut reports whether a maintainer has ever skipped a lane, or named those to run.
func (t truth) leftLanesOut() bool {
	return slices.ContainsFunc(t.said, func(w word) bool { return w.is("skip", "run") && len(w.names) > 0 })
}

// stillToLand returns the lanes above this one in the plan that its job starts without.
func (o *oracle) stillToLand(order *ledger.Order, job []string, id string) (ids []string) {
	for _, earlier := range o.lanes[:slices.IndexFunc(o.lanes, func(lane simLane) bool { return lane.id == id })] {
		if !o.tree(order.Commit).ticked(earlier.id) && !slices.Contains(job[:slices.Index(job, id)], earlier.id) {
			ids = append(ids, earlier.id)
		}
	}
	return ids
}

// whyNotAhead says why a lane that states no needs may not start before those above it have landed.
func (o *oracle) whyNotAhead(t truth, order *ledger.Order, job []string, id string) string {
	lane := o.lanes.lane(id)
	if !lane.silent || t.leftLanesOut() {
		return ""
	}
	for _, other := range o.stillToLand(order, job, id) {
		earlier := o.lanes.lane(other)
		objects := func(a reviewAnswer) bool {
			named, answered := a.needs[id]
			stands := a.reviewed == reviewed{plan: t.plan} && !o.cancelled(a.order.ID)
			return stands && (!answered || slices.Contains(named, other))
		}
		switch {
		case !slices.ContainsFunc(t.approvals, func(a approval) bool { return a.on == t.content && a.sawOrder }):
			return fmt.Sprintf("lane %s comes after lane %s, and nobody approved another order with it in sight", id, other)
		case earlier.manual || earlier.file == lane.file:
			return fmt.Sprintf("lane %s comes after lane %s, which is manual or shares its file", id, other)
		case slices.ContainsFunc(o.answers, objects):
			return fmt.Sprintf("a reviewer left lane %s out, or said that it needs lane %s", id, other)
		}
		o.reached["a lane ran ahead of its turn"]++
	}
	return ""
}

// checkRerun allows a lane one run for its turn, one for each other lane that may land under it, and more as people act.
// None is for a lane that stopped in its written place.
func (o *oracle) checkRerun(order *ledger.Order, lane string) {
	if !o.lanes.unordered() || lane == ledger.FixLane {
		return
	}
	if deeds, stopped := o.stoppedInPlace[lane]; stopped && deeds == o.deeds {
		o.w.Errorf("order %s pays again for lane %s, which stopped in its written place, although nobody did anything", order.ID, lane)
	}
	delete(o.stoppedInPlace, lane)
	o.timesPaid[lane]++
	if o.timesPaid[lane] > 1+len(o.lanes)+len(o.said) {
		o.w.Errorf("order %s pays for lane %s for time %d", order.ID, lane, o.timesPaid[lane])
	}
}

// noteStop is for a lane that did not pass in its job.
func (o *oracle) noteStop(order *ledger.Order, job []string, lane string) {
	if !o.lanes.unordered() || lane == ledger.FixLane {
		return
	}
	if len(o.stillToLand(order, job, lane)) == 0 {
		o.stoppedInPlace[lane] = o.dispatchedOn[order.ID].deeds
	} else if o.lanes.lane(lane).silent {
		// It may run again in its turn, whatever it is allowed meanwhile.
		delete(o.passes, lane)
	}
}

// checkTestedAsLanded is for a landing of lanes.
func (o *oracle) checkTestedAsLanded(landed simTree, work jobWork, parent string) {
	if !o.surelyReordered() || work.lane == ledger.FixLane {
		return
	}
	if !o.passedCode[landed.code()] {
		o.w.Errorf("lane %s landed on code that it was not verified with", work.lane)
	}
	for _, lane := range o.lanes {
		waived := len(o.told(lane.id, "waive", "skip")) > 0
		if o.clashes(landed, lane.id) && !o.clashes(o.tree(parent), lane.id) && !waived {
			o.w.Errorf("a landing broke lane %s, which clashes with lane %s", lane.id, lane.clashes)
		}
	}
	if o.tree(work.commit).code() != o.tree(parent).code() {
		o.reached["verified again on a new head"]++
	}
}

// checkOrderWhenQuiet notes whose order is in force, and that no wrong guess waits for a person.
func (o *oracle) checkOrderWhenQuiet() {
	if !o.lanes.unordered() {
		return
	}
	step := o.w.nextStep()
	if strings.Contains(step, lacksWork) || strings.Contains(step, lanesClash) && o.surelyReordered() {
		o.w.Errorf("a wrong guess at the order stopped the run: %s", step)
	}
	if o.commentSays("**Order:** as written") {
		o.reached["approved before the order was shown"]++
	}
	if o.commentSays("✅ **Order:**") && o.commentSays("✅ **Approval:**") {
		o.shownInForce = new(o.content)
		if o.reached["approved before the order was shown"] > 0 {
			o.reached["the order taken up by another approval"]++
		}
	}
	if o.w.status().State != "success" || slices.ContainsFunc(o.lanes, func(lane simLane) bool { return !o.tree(o.w.head()).ticked(lane.id) }) {
		return
	}
	for _, mishap := range []string{lacksWork, lanesClash, "jobs fail together"} {
		if o.reached[mishap] > 0 {
			o.reached["green after: "+mishap]++
		}
	}
}
