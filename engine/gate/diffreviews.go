package gate

import (
	"slices"
	"time"

	"planlane/engine/ledger"
)

// DiffReview is one reading of a diff, by all the reviewers that it took.
type DiffReview struct {
	// Wave is zero for the final review.
	Wave      int
	Round     ledger.Round
	Questions []ledger.Question
	Verdict   ReviewVerdict
	// StartedAt is when its first order was given, and EndedAt when its last ended.
	StartedAt, EndedAt time.Time
}

// DiffReviews returns the chosen plan's reviews of diffs that have had an answer, oldest first.
func DiffReviews(f *Facts) []*DiffReview {
	type key struct {
		subject string
		number  int
	}
	var reviews []*DiffReview
	byKey, answers := map[key]*DiffReview{}, map[*DiffReview][]ledger.Answer{}
	for _, order := range EndedOrders(f) {
		if order.Kind() != ledger.KindDiffReview || order.Outcome == ledger.Cancelled {
			continue
		}
		at := key{order.Round().Subject, order.Round().Number}
		review := byKey[at]
		if review == nil {
			review = &DiffReview{Wave: order.WaveNumber(), Questions: order.Panel().Questions, StartedAt: order.CreatedAt}
			byKey[at] = review
			reviews = append(reviews, review)
		}
		review.Round = *order.Round()
		review.EndedAt = order.EndedAt
		answers[review] = append(answers[review], order.Answers...)
	}
	waivers := Waivers(f)
	for _, review := range reviews {
		review.Verdict = JudgeReview(f.Config, answers[review], waivers)
	}
	return reviews
}

// Cleared returns the questions that every reviewer cleared, once enough have answered.
func (r *DiffReview) Cleared() []ledger.Question { return r.Verdict.Cleared(r.Questions) }

// Cleared returns those of the review's questions that left no finding, once enough reviewers have answered.
func (v ReviewVerdict) Cleared(questions []ledger.Question) []ledger.Question {
	if !v.Complete {
		return nil
	}
	found := map[string]bool{}
	for _, finding := range v.Findings {
		found[finding.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(questions), func(q ledger.Question) bool { return found[q.Finding.ID] })
}

// EndedOrders returns the ended orders of the chosen plan, through its edits and renames.
func EndedOrders(f *Facts) []*ledger.Order {
	paths, digest := planPaths(f.Record), f.Record.Current().Digest
	return f.Record.OrdersWhere(func(o *ledger.Order) bool { return !o.Open() && (paths[o.Plan] || o.Digest == digest) })
}

// planPaths holds the current plan's path, and each that it was renamed from.
func planPaths(record *ledger.Record) map[string]bool {
	paths := map[string]bool{record.Current().Plan: true}
	digests := map[string]bool{}
	for _, rev := range slices.Backward(record.Revisions) {
		if rev.Plan != "" && (paths[rev.Plan] || digests[rev.Digest]) {
			paths[rev.Plan] = true
			digests[rev.Digest] = true
		}
	}
	return paths
}
