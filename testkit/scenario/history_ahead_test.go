package scenario

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"planlane/engine/ledger"
)

// This file has verify jobs review ahead. The oracle counts their answers only once the ledger does, and only for what they read.

// runReviewAhead plays the reviewers in the verify job of an order. landed is the code that they read.
func (h *history) runReviewAhead(order, review *ledger.Order, landed simTree) []ledger.Answer {
	o := h.oracle
	o.mu.Lock()
	defer o.mu.Unlock()
	h.note("order %s reviews ahead", order.ID)
	maps.DeleteFunc(landed, func(path, _ string) bool { return strings.HasPrefix(path, ".github/") })
	o.trees[review.Commit] = landed
	// What they spend is the order's.
	review.ID, review.Commit = order.ID, order.Commit
	if h.happens(6, "a verify job foresees the wrong review") {
		work := review.Work.(ledger.DiffReview)
		work.Round.Lanes = nil
		review.Work = work
	}
	earlier, made := len(o.answers), results{}
	h.runReview(review, made)
	o.ahead[order.ID] = slices.Clone(o.answers[earlier:])
	o.answers = o.answers[:earlier]
	if result := made[ledger.ReviewArtifact]; result != nil {
		return result.Answers
	}
	return nil
}

// takeReviewsAhead finds the reviews that have answers although they never had a run.
func (o *oracle) takeReviewsAhead() {
	if len(o.ahead) == 0 {
		return
	}
	record := o.w.record(o.w.pull)
	for _, review := range record.OrdersWhere(func(r *ledger.Order) bool { return r.Is(ledger.KindDiffReview) && !r.Open() && len(r.Dispatches) == 0 }) {
		if _, taken := o.dispatchedOn[review.ID]; taken {
			continue
		}
		source := o.w.Run(review.RunID).Inputs["order"]
		answers, asked := o.ahead[source]
		if !asked {
			o.w.Errorf("order %s has answers that no reviewer gave", review.ID)
		}
		delete(o.ahead, source)
		o.dispatchedOn[review.ID] = o.dispatchedOn[source]
		o.reached["a review done ahead counts"]++
		for _, answer := range answers {
			if answer.reviewed != o.subject(review) || !sameBrief(answer.order, review) {
				o.w.Errorf("order %s counts an answer to another review", review.ID)
			}
			answer.order = review
			o.answers = append(o.answers, answer)
		}
	}
}

// evenWithAnswersAhead returns a reason against a status only if that holds with the answers given ahead for its commit too.
// A status is posted beside the write of the ledger, which may be the very write that takes them in.
func (o *oracle) evenWithAnswersAhead(commit string, why func() string) string {
	reason := why()
	if reason == "" || len(o.ahead) == 0 {
		return reason
	}
	counted := o.answers
	defer func() { o.answers = counted }()
	for source, answers := range o.ahead {
		if order := o.w.record(o.w.pull).Order(source); cmp.Or(order.Landing, order.Commit) == commit {
			o.answers = slices.Concat(o.answers, answers)
		}
	}
	return why()
}

func sameBrief(a, b *ledger.Order) bool {
	first, second := a.Round(), b.Round()
	sameQuestions := len(a.Panel().Questions)+len(b.Panel().Questions) == 0 || reflect.DeepEqual(a.Panel().Questions, b.Panel().Questions)
	return sameQuestions && slices.Equal(first.Lanes, second.Lanes) && slices.Equal(first.Findings, second.Findings) && first.Rebuttal == second.Rebuttal
}

// checkNotWasted is for a review that is paid for. If nobody has acted since a verify job did it ahead, that was the same review.
func (o *oracle) checkNotWasted(review *ledger.Order) {
	for source, answers := range o.ahead {
		passed := o.w.record(o.w.pull).Order(source).Outcome == ledger.Passed
		foresawRight := len(answers) > 0 && answers[0].order.Round().Lanes != nil
		if passed && foresawRight && o.dispatchedOn[source].deeds == o.deeds && answers[0].reviewed == o.subject(review) {
			o.w.Errorf("order %s pays for the review that order %s did ahead", review.ID, source)
		}
	}
}
