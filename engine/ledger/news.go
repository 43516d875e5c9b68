package ledger

import (
	"cmp"
	"fmt"
	"strings"

	"planlane/engine/command"
)

// News says what the record has gained since an earlier state, for the body of
// its ledger commit. It holds no free text, which could mention people or close issues.
func (r *Record) News(before *Record) string {
	var news strings.Builder
	fmt.Fprintf(&news, "Pull request %d\n\n", r.PullRequest)
	for _, rev := range r.Revisions[len(before.Revisions):] {
		fmt.Fprintf(&news, "- revision %d is %s\n", rev.Number, rev.Commit())
	}
	for _, c := range r.Commands[len(before.Commands):] {
		fmt.Fprintf(&news, "- %s by %s (%s) on revision %d: %s\n", cmp.Or(c.Verb, "a command"), c.Actor, c.Via, c.Revision, c.Effect)
	}
	for i, order := range r.Orders {
		if i >= len(before.Orders) || before.Orders[i].Open() {
			fmt.Fprintf(&news, "- %s order %s on %s: %s\n", order.Kind(), order.ID, order.Head(), cmp.Or(order.Outcome, "open"))
		}
	}
	if r.Closed && !before.Closed {
		news.WriteString("- closed\n")
	}
	return news.String()
}

// HasNewReviews reports whether a review of a diff has answered, or something was waived, since an earlier state.
func (r *Record) HasNewReviews(before *Record) bool { return r.reviewCount() != before.reviewCount() }

func (r *Record) reviewCount() int {
	count := len(r.OrdersWhere(func(o *Order) bool { return o.Is(KindDiffReview) && len(o.Answers) > 0 }))
	for _, c := range r.Accepted(0) {
		if c.Verb == command.Waive {
			count++
		}
	}
	return count
}
