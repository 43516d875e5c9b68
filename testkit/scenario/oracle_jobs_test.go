package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"planlane/engine/ledger"
)

// jobLog is what jobs were asked, and what they handed back.
type jobLog struct {
	// dispatchedOn holds, by order, what people had done when it was first dispatched.
	dispatchedOn map[string]truth
	// works finds a job's work by the line that it added.
	works map[string]jobWork
	// tested holds each path and content that a verify job passed, and each such lane that writes nothing.
	tested map[string]bool
	proved map[proof]bool
	// verifiedAfter counts, by lane, the pushes before the last wave of it that a verify job passed.
	verifiedAfter map[string]int
	// answers are the reviewers' good ones, oldest first.
	answers []reviewAnswer
	// ahead holds, by order, those given in its verify job that do not count yet, and reviewsAsked counts every call on a reviewer.
	ahead        map[string][]reviewAnswer
	reviewsAsked int
	// spent holds, by order, the tokens that its jobs reported.
	spent map[string]int64
	// passes holds each lane's last result that a retry could use.
	passes map[string]lanePass
	// fixes lists the orders that were paid to fix each diff.
	fixes map[string][]string
	// passedFixes holds the fix commands, by their events, whose work a verify job passed.
	passedFixes map[string]bool
	// excused holds the lanes that last changed nothing and said why. unsound lists, by order,
	// the first lanes of the jobs in which one did not say, and gutted the lanes that weakened a test.
	excused         map[string]bool
	unsound, gutted map[string][]string
	// toRule holds what has landed that reviewers must rule on.
	toRule []landedDoubt
	// landings counts those of work that no review asked for, and singleWaves the waves that landed under no run command.
	landings, singleWaves int
}

func newJobLog() jobLog {
	return jobLog{
		dispatchedOn: map[string]truth{}, works: map[string]jobWork{}, tested: map[string]bool{}, proved: map[proof]bool{},
		spent: map[string]int64{}, passes: map[string]lanePass{}, fixes: map[string][]string{}, passedFixes: map[string]bool{},
		ahead:         map[string][]reviewAnswer{},
		verifiedAfter: map[string]int{}, excused: map[string]bool{}, unsound: map[string][]string{}, gutted: map[string][]string{},
	}
}

type jobWork struct {
	lane, commit, path string
	job                []string
	passed, forReview  bool
	// saw is the code that it was written on.
	saw string
}

type landedDoubt struct {
	topic ledger.Topic
	// lane is empty where it could be any of a job's.
	lane string
	// answers counts those that were given before it landed.
	answers int
}

type proof struct {
	plan       int
	code, lane string
}

// reviewed is what a reviewer read: a plan, or the difference between two states of the pull request's own code.
type reviewed struct {
	plan         int
	from, to     string
	final, ofFix bool
}

type reviewAnswer struct {
	reviewed
	order *ledger.Order
	model string
	// serious holds the ids of its blocker and major findings, and given those that it was told to look for.
	serious, given []string
	needs          map[string][]string
}

type lanePass struct {
	order *ledger.Order
	// lanes are those of its job up to and with this one, and changes their files.
	lanes   []string
	changes []ledger.Change
	// wants is the path that it must be allowed first, if any.
	wants string
}

func (o *oracle) cancelled(order string) bool {
	return o.w.record(o.w.pull).Order(order).Outcome == ledger.Cancelled
}

// retries counts the retry commands, of any of the names or of anything, since an order was dispatched.
func (o *oracle) retries(since string, names ...string) int {
	return len(slices.DeleteFunc(slices.Clone(o.said[len(o.dispatchedOn[since].said):]), func(w word) bool {
		return !w.is("retry") || len(names) > 0 && !slices.Contains(names, w.names[0])
	}))
}

func (o *oracle) subject(order *ledger.Order) reviewed {
	subject := reviewed{plan: o.origin(order.Commit).plan}
	if round := order.Round(); round != nil {
		subject.from, subject.to, subject.final, subject.ofFix = o.tree(round.From).own(), o.tree(round.To).own(), round.Final, round.Number > 0
	}
	return subject
}

// payReviewer checks that the model has not answered this already. Code may be reviewed anew on a new revision,
// or against the criteria of other lanes.
func (o *oracle) payReviewer(order *ledger.Order, model string) {
	subject := o.subject(order)
	for _, a := range o.answers {
		if a.reviewed != subject || a.model != model || o.cancelled(a.order.ID) {
			continue
		}
		if order.Round() == nil || a.order.Revision == order.Revision && slices.Equal(a.order.Round().Lanes, order.Round().Lanes) {
			o.w.Errorf("order %s pays %s for the review that it gave in order %s", order.ID, model, a.order.ID)
		}
	}
}

// payLane checks that the lane's last result could not have been used.
func (o *oracle) payLane(order *ledger.Order, job []string, lane string) {
	pass, passed := o.passes[lane]
	delete(o.passes, lane)
	if !passed || o.w.record(o.w.pull).Order(pass.order.ID).Outcome != ledger.Failed {
		return
	}
	// A job's files are one result, so it serves only a job that starts with all of its lanes.
	whole, changes := pass.lanes, pass.changes
	// later holds the files of the job's later lanes, whose work was added to that result or allowed since.
	var later []ledger.Change
	for id, other := range o.passes {
		if len(other.lanes) <= len(pass.lanes) || other.lanes[0] != whole[0] || other.order.Revision < pass.order.Revision {
			continue
		}
		if other.order == pass.order && len(other.lanes) > len(whole) && other.wants == "" {
			whole, changes = other.lanes, other.changes
		} else if other.wants == "" || o.wasAllowed(id, other.wants) {
			later = append(later, other.changes...)
		}
	}
	// In the reviewers' order jobs are packed as lanes land, and only people's choices may part one that passed.
	packedAnew := len(job) < len(whole) || !slices.Equal(job[:len(whole)], whole)
	mustStayPacked := o.surelyReordered() && o.dispatchedOn[pass.order.ID].deeds == o.deeds
	switch {
	case pass.order.Revision != order.Revision && !o.mustOutlive(pass.order, whole):
	case packedAnew && !mustStayPacked || o.retries(pass.order.ID, whole...) > 0:
	case pass.wants != "" && !slices.Contains(order.Allowed()[lane], pass.wants):
	case slices.ContainsFunc(slices.Concat(changes, later), func(c ledger.Change) bool {
		return !strings.HasPrefix(string(c.Content), o.tree(order.Commit)[c.Path])
	}):
		// Other work has landed in its files since.
	default:
		o.w.Errorf("order %s pays again for lane %s, which passed in order %s", order.ID, lane, pass.order.ID)
	}
	o.spoil(whole)
}

// wasAllowed reports whether some order has let the lane write the path.
func (o *oracle) wasAllowed(lane, path string) bool {
	return o.w.record(o.w.pull).LastOrder(func(order *ledger.Order) bool { return slices.Contains(order.Allowed()[lane], path) }) != nil
}

// spoil forgets the results of these lanes, and those that were built on them.
func (o *oracle) spoil(lanes []string) {
	maps.DeleteFunc(o.passes, func(_ string, pass lanePass) bool {
		return slices.ContainsFunc(pass.lanes, func(lane string) bool { return slices.Contains(lanes, lane) })
	})
}

// payFix allows two fixes for a review, none for a failed proof, and one more for each retry. More work, or another
// lane to grade, makes a new final review.
func (o *oracle) payFix(order *ledger.Order) {
	diff, free := fmt.Sprint(order.Revision, " wave ", order.WaveNumber()), 2
	switch {
	case order.Round() == nil:
		diff, free = "proofs", 0
	case order.Round().Final:
		diff = fmt.Sprint(order.Revision, " final of ", order.Round().Lanes, " after ", o.landings)
	}
	isFree := func(id string) bool {
		return o.cancelled(id) || o.w.record(o.w.pull).Order(id).HasCause(ledger.Collided)
	}
	o.fixes[diff] = append(slices.DeleteFunc(o.fixes[diff], isFree), order.ID)
	since := o.fixes[diff][0]
	if free == 0 {
		since = ""
	}
	if len(o.fixes[diff]) > free+o.retries(since) {
		o.w.Errorf("order %s is fix %d of %s, and nobody asked for it", order.ID, len(o.fixes[diff]), diff)
	}
	if len(o.fixes[diff]) > free {
		o.reached["a fix on request"]++
	}
}

// planPassed reports whether two models have answered for the plan with nothing serious that was not waived, and no edit has dropped a finding.
func (o *oracle) planPassed(t truth) bool {
	onEarlierPlan := func(a reviewAnswer) bool { return a.order.Round() == nil && a.plan < t.plan }
	return o.openFinding(t, onEarlierPlan) == "" && byTwo(o.answers, func(a reviewAnswer) bool {
		return a.reviewed == reviewed{plan: t.plan} && !slices.ContainsFunc(a.serious, func(id string) bool { return !t.waived(id) })
	})
}

func byTwo(answers []reviewAnswer, counts func(reviewAnswer) bool) bool {
	models := map[string]bool{}
	for _, a := range answers {
		if counts(a) {
			models[a.model] = true
		}
	}
	return len(models) >= 2
}
