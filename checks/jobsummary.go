package checks

import (
	"fmt"
	"strings"

	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/plan"
)

// maxJobSummaryBytes is within GitHub's 1 MiB for a step, past which it shows nothing.
const maxJobSummaryBytes = 1_000_000

// PlansSummary is the job summary of a plan check: the whole report if it
// fits, and otherwise each plan's verdict and first findings.
func PlansSummary(tree *plan.Tree, plans []CheckedPlan) string {
	if whole := plansMarkdown(tree, plans); len(whole) <= maxJobSummaryBytes {
		return whole
	}
	var body page
	body.block("The whole report is too long to show here. Run `planlane check --format markdown` to see it.")
	for _, checked := range plans {
		if body.block("## " + escape.Code(escape.Label(checked.Plan.Path, escape.MaxPhrase)) + ": " + planSize(checked.Report)) {
			body.lines(findingLines(checked.Findings), maxPageBytes/len(plans))
		}
	}
	return body.String()
}

// PullSummary is the job summary of a reconcile. link is the pull request's address.
func PullSummary(status gate.Verdict, number int, link string) string {
	return fmt.Sprintf("[Pull request %d](%s): %s\n", number, link, nextStep(status))
}

// OrderSummary is the job summary of a job that has worked on an order.
func OrderSummary(order string, number int, link string) string {
	return fmt.Sprintf("This job did its part of work order %s. The results will be on [pull request %d](%s).\n", escape.Code(order), number, link)
}

// FailureSummary is the job summary of a step that failed.
func FailureSummary(err error) string {
	var lines []string
	for line := range strings.Lines(err.Error()) {
		lines = append(lines, escape.Label(line, escape.MaxPhrase))
	}
	var body page
	body.block("**This step failed.** The log has the rest.")
	body.block(escape.Fence(strings.Join(lines, "\n"), "text"))
	return body.String()
}
