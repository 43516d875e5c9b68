package checks

import (
	"fmt"
	"slices"
	"strings"

	"planlane/engine/command"
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/engine/summary"
	"planlane/engine/wording"
)

// maxDiffReviewFile bounds what a write to the ledger carries.
const maxDiffReviewFile = 256 << 10

// judgedDiff is the review of a diff with its gate's verdict.
type judgedDiff struct {
	*state.Review
	gate gate.Verdict
}

// currentDiffs returns the reviews that are not clean, the worst first, or else the latest. It counts the others.
func (p Pull) currentDiffs() (current []judgedDiff, earlier int) {
	for i, x := range p.Reviews {
		if x.Step != state.Clean || i == len(p.Reviews)-1 && len(current) == 0 {
			current = append(current, judgedDiff{x, gate.DiffReview(p.State, x)})
		}
	}
	slices.SortStableFunc(current, func(a, b judgedDiff) int { return int(b.gate.Outcome - a.gate.Outcome) })
	return current, len(p.Reviews) - len(current)
}

// words say where it stands, without its name.
func (d judgedDiff) words() string {
	open := wording.Count(len(d.Verdict.Open), "finding")
	switch fixing := d.Verdict.Complete && len(d.Verdict.Open) > 0; {
	case d.Step == state.Clean && d.Fixes > 0:
		return "passed after " + wording.Count(d.Fixes, "fix round")
	case d.Step == state.Clean:
		return "passed"
	case d.Step == state.Unanswered:
		return "too few models answered"
	case d.Step == state.AtWork && fixing:
		return fmt.Sprintf("%s open, and fix round %d is at work", open, d.Fixes+1)
	case fixing && d.Fixes > 0:
		return open + " open after " + wording.Count(d.Fixes, "fix round")
	case fixing:
		return open + " open"
	case d.Step == state.AtWork && d.Fixes > 0:
		return fmt.Sprintf("the models are reading fix %d", d.Round.Number)
	case d.Step == state.AtWork:
		return "the models are reading the diff"
	}
	return "not yet"
}

// diffLines lists, for the comment, each review of a diff that matters now with its open findings.
func (p Pull) diffLines() (lines []string) {
	current, earlier := p.currentDiffs()
	if earlier > 0 {
		lines = append(lines, gateLine("✅", "Reviews of waves", fmt.Sprintf("%d passed", earlier)))
	}
	for _, d := range current {
		words := withLinks(d.words(), p.Links.check("details", DiffCheck))
		if at := slices.IndexFunc(d.Orders, (*ledger.Order).Open); at >= 0 {
			words = withLinks(words, p.Links.liveLog(d.Orders[at]))
		}
		lines = append(lines, gateLine(outcomeIcon(d.gate.Outcome), wording.Capital(strings.TrimPrefix(d.Name(), "the ")), words))
		// The line on the merge comes after these, and must fit.
		lines = append(lines, openFindingLines(d.Verdict.Open, 5_000/len(current), DiffCheck)...)
	}
	return lines
}

// diffCheck is nil until a diff is due a review.
func (p Pull) diffCheck() *Check {
	current, _ := p.currentDiffs()
	if len(current) == 0 {
		if !p.Posted[DiffCheck] {
			return nil
		}
		return &Check{Name: DiffCheck, Conclusion: neutral, Title: "No review of a diff is due", Summary: "The merge waits for none."}
	}
	worst := current[0]
	check := &Check{Name: DiffCheck, Conclusion: neutral, Title: wording.Capital(worst.Name()) + ": " + worst.words()}
	switch {
	case worst.gate.OK():
		check.Conclusion = success
	case worst.gate.Outcome == gate.Failed || slices.ContainsFunc(current, func(d judgedDiff) bool { return len(d.Verdict.Open) > 0 }):
		check.Conclusion = failure
	case slices.ContainsFunc(current, func(d judgedDiff) bool { return d.Step == state.AtWork }):
		check.Conclusion = inProgress
	}
	if worst.gate.Command == command.Review.With() {
		check.Buttons = []Button{reviewButton}
	}
	if gate.Fixable(p.State).OK() {
		check.Buttons = append(check.Buttons, fixButton)
	}
	var body page
	if !worst.gate.OK() {
		body.block(nextStep(worst.gate))
	}
	for _, d := range current {
		if judged := d.Verdict; len(judged.Answers) > 0 {
			review := &state.ReviewRound{Wave: d.Wave, Round: d.Round, Questions: d.Questions, Verdict: judged}
			body.block(reviewSection(review, p.Waivers, (maxReviewBytes-10_000)/len(current)))
			// Annotations cannot be taken back from a run that is updated in place.
			if check.Conclusion != inProgress {
				check.annotateFindings(p.Tree, judged.Findings, p.Waivers)
			}
		}
	}
	var rounds []string
	for _, x := range slices.Backward(p.Reviews) {
		for _, order := range slices.Backward(x.Orders) {
			rounds = append(rounds, "- "+wording.Capital(summary.OrderName(order))+": "+roundOutcome(order))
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
	return summary.OrderOutcome(order)
}

func reviewSection(review *state.ReviewRound, waivers map[string]string, limit int) string {
	round := review.Round
	heading := fmt.Sprintf("## %s\n\nIt read %s...%s.\n\n", wording.Capital(summary.RoundName(review.Wave, round)), escape.Markdown(wording.Short(round.From)), escape.Markdown(wording.Short(round.To)))
	cleared := clearedMarkdown(review.Verdict, review.Questions, limit/4)
	return heading + reviewMarkdown(review.Verdict, waivers, limit-len(cleared)) + cleared
}

// DiffReviewFile is every review of a diff, the latest first, as the ledger keeps it for people.
func (p Pull) DiffReviewFile() []byte {
	file := []byte("# Reviews of diffs\n")
	for i, review := range slices.Backward(p.ReviewRounds()) {
		if len(file) > maxDiffReviewFile {
			return fmt.Appendf(file, "\n%s did not fit here. The record beside this file has them all.\n", wording.Count(i+1, "earlier review"))
		}
		file = fmt.Appendf(file, "\n%s", reviewSection(review, p.Waivers, maxReviewBytes))
	}
	return file
}
