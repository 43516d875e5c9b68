package gate

import (
	"slices"

	"planlane/engine/ledger"
)

// ForeignSummary returns the hash of the chosen plan's Completion Summary if Planlane did not write
// it for this pull request, or else "". A summary is outside the digest, but models can read it, so
// such a one needs a review that saw it.
func ForeignSummary(f *Facts) string {
	report := f.Plan()
	if report == nil || report.Plan.Summary == "" ||
		f.Record.LastOrder(func(o *ledger.Order) bool {
			summary, _ := o.Work.(ledger.Summary)
			return summary.Hash == report.Plan.Summary
		}) != nil {
		return ""
	}
	return report.Plan.Summary
}

// coveringSummary narrows the reviews of a digest to those that saw a foreign summary.
// While a finding is open they all stand, so that adding a summary cannot shake it off.
func coveringSummary(f *Facts, reviews []*ledger.Order) []*ledger.Order {
	summary := ForeignSummary(f)
	if summary == "" {
		return reviews
	}
	if len(JudgeReview(f.Config, AnswersOf(reviews), Waivers(f)).Open) > 0 {
		return reviews
	}
	return slices.DeleteFunc(reviews, func(o *ledger.Order) bool { return o.Work.(ledger.PlanReview).ForeignSummary != summary })
}
