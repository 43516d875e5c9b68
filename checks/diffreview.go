package checks

import (
	"fmt"
	"slices"
	"strings"

	"planlane/engine/command"
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// maxDiffReviewFile bounds what a write to the ledger carries.
const maxDiffReviewFile = 256 << 10

// judgedDiff is an inspection with its verdict.
type judgedDiff struct {
	*gate.Inspection
	gate.Verdict
}

// currentDiffs returns the inspections that are not clean, the worst first, or else the latest. It counts the others.
func (s *scene) currentDiffs() (current []judgedDiff, earlier int) {
	for i, x := range s.inspections {
		if x.Step != gate.Clean || i == len(s.inspections)-1 && len(current) == 0 {
			current = append(current, judgedDiff{x, s.Judge(x)})
		}
	}
	slices.SortStableFunc(current, func(a, b judgedDiff) int { return int(b.State - a.State) })
	return current, len(s.inspections) - len(current)
}

// words say where it stands, without its name.
func (d judgedDiff) words() string {
	open := wording.Count(len(d.Inspection.Verdict.Open), "finding")
	switch fixing := d.Inspection.Verdict.Complete && len(d.Inspection.Verdict.Open) > 0; {
	case d.Step == gate.Clean && d.Fixes > 0:
		return "passed after " + wording.Count(d.Fixes, "fix round")
	case d.Step == gate.Clean:
		return "passed"
	case d.Step == gate.Unanswered:
		return "too few models answered"
	case d.Step == gate.AtWork && fixing:
		return fmt.Sprintf("%s open, and fix round %d is at work", open, d.Fixes+1)
	case fixing && d.Fixes > 0:
		return open + " open after " + wording.Count(d.Fixes, "fix round")
	case fixing:
		return open + " open"
	case d.Step == gate.AtWork && d.Fixes > 0:
		return fmt.Sprintf("the models are reading fix %d", d.Round.Number)
	case d.Step == gate.AtWork:
		return "the models are reading the diff"
	}
	return "not yet"
}

// diffLines lists, for the comment, each review of a diff that matters now with its open findings.
func (s *scene) diffLines() (lines []string) {
	current, earlier := s.currentDiffs()
	if earlier > 0 {
		lines = append(lines, gateLine("✅", "Reviews of waves", fmt.Sprintf("%d passed", earlier)))
	}
	for _, d := range current {
		lines = append(lines, gateLine(stateIcon(d.State), wording.Capital(strings.TrimPrefix(d.Name(), "the ")), d.words()))
		// The line on the merge comes after these, and must fit.
		open := convert(d.Inspection.Verdict.Open, func(x gate.Finding) string { return "  - " + findingLine(x) })
		shown, left := fitting(open, 5_000/len(current))
		if shown != "" {
			lines = append(lines, shown)
		}
		if left > 0 {
			lines = append(lines, fmt.Sprintf("  - … %d more in the check %s", left, escape.Code(DiffCheck)))
		}
	}
	return lines
}

// diffCheck is nil until a diff is due a review.
func (s *scene) diffCheck() *Check {
	current, _ := s.currentDiffs()
	if len(current) == 0 {
		if !s.Posted[DiffCheck] {
			return nil
		}
		return &Check{Name: DiffCheck, Conclusion: neutral, Title: "No review of a diff is due", Summary: "The merge waits for none."}
	}
	worst := current[0]
	check := &Check{Name: DiffCheck, Conclusion: neutral, Title: wording.Capital(worst.Name()) + ": " + worst.words()}
	switch {
	case worst.OK():
		check.Conclusion = success
	case worst.State == gate.Failed || slices.ContainsFunc(current, func(d judgedDiff) bool { return len(d.Inspection.Verdict.Open) > 0 }):
		check.Conclusion = failure
	case slices.ContainsFunc(current, func(d judgedDiff) bool { return d.Step == gate.AtWork }):
		check.Conclusion = inProgress
	}
	if worst.Command == command.Review.With() {
		check.Buttons = []Button{reviewButton}
	}
	var body page
	if !worst.OK() {
		body.block(nextStep(worst.Verdict))
	}
	waivers := gate.Waivers(&s.Facts)
	for _, d := range current {
		if judged := d.Inspection.Verdict; len(judged.Answers) > 0 {
			review := &gate.DiffReview{Wave: d.Wave, Round: d.Round, Questions: d.Questions, Verdict: judged}
			body.block(reviewSection(review, waivers, (maxReviewBytes-10_000)/len(current)))
			// Annotations cannot be taken back from a run that is updated in place.
			if check.Conclusion != inProgress {
				check.annotateFindings(s.Tree, judged.Findings, waivers)
			}
		}
	}
	var rounds []string
	for _, x := range slices.Backward(s.inspections) {
		for _, order := range slices.Backward(x.Orders) {
			rounds = append(rounds, "- "+wording.Capital(orderName(order))+": "+roundOutcome(order))
		}
	}
	if len(rounds) > 0 && body.block("## Rounds, the latest first") {
		body.lines(rounds, 8_000)
	}
	check.Summary = body.String()
	return check
}

func roundOutcome(order *ledger.Order) string {
	switch {
	case order.Open():
		return "at work"
	case order.Reason != "":
		return escape.Phrase(order.Reason)
	}
	return orderOutcome(order)
}

func reviewSection(review *gate.DiffReview, waivers map[string]string, limit int) string {
	round := &review.Round
	heading := fmt.Sprintf("## %s\n\nIt read %s...%s.\n\n", wording.Capital(roundName(review.Wave, round)), escape.Markdown(wording.Short(round.From)), escape.Markdown(wording.Short(round.To)))
	cleared := clearedMarkdown(review.Verdict, review.Questions, limit/4)
	return heading + reviewMarkdown(review.Verdict, waivers, limit-len(cleared)) + cleared
}

// DiffReviewFile is every review of a diff, the latest first, as the ledger keeps it for people.
// It is nil unless an answer or a waiver has come since the record was stored.
func (p Pull) DiffReviewFile(stored *ledger.Record) []byte {
	if reviewNews(stored) == reviewNews(p.Record) {
		return nil
	}
	reviews, waivers := gate.DiffReviews(&p.Facts), gate.Waivers(&p.Facts)
	if len(reviews) == 0 {
		return nil
	}
	file := []byte("# Reviews of diffs\n")
	for i, review := range slices.Backward(reviews) {
		if len(file) > maxDiffReviewFile {
			return fmt.Appendf(file, "\n%s did not fit here. The record beside this file has them all.\n", wording.Count(i+1, "earlier review"))
		}
		file = fmt.Appendf(file, "\n%s", reviewSection(review, waivers, maxReviewBytes))
	}
	return file
}

func reviewNews(record *ledger.Record) (count int) {
	for _, c := range record.Commands {
		if c.Verb == command.Waive && c.Effect == ledger.Accepted {
			count++
		}
	}
	return count + len(record.OrdersWhere(func(o *ledger.Order) bool { return o.Kind() == ledger.KindDiffReview && len(o.Answers) > 0 }))
}
