package checks

import (
	"fmt"
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/gate"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

// maxJobSummaryBytes is within GitHub's 1 MiB for a step, past which it shows nothing.
const maxJobSummaryBytes = 1_000_000

// WithRepairs pairs each report with what `planlane fix` would do to it.
func WithRepairs(tree *plan.Tree, reports []*plan.Report, cfg *config.Config) []CheckedPlan {
	return convert(reports, func(report *plan.Report) CheckedPlan {
		repair, obstacle := rules.Fix(tree, report, cfg)
		return CheckedPlan{report, repair, obstacle}
	})
}

// Worst returns the worst status among reports, and whether it passes the
// check. A blocked plan passes unless strict is set.
func Worst(reports []*plan.Report, strict bool) (worst plan.Status, passes bool) {
	for _, status := range []plan.Status{plan.Invalid, plan.Blocked, plan.Ready} {
		if slices.ContainsFunc(reports, func(report *plan.Report) bool { return report.Status == status }) {
			return status, status == plan.Ready || status == plan.Blocked && !strict
		}
	}
	return plan.NotAPlan, true
}

// PlansSummary is the job summary of a plan check: the whole report if it
// fits, and otherwise each plan's verdict and first findings.
func PlansSummary(tree *plan.Tree, plans []CheckedPlan) string {
	if whole := plansMarkdown(tree, plans); len(whole) <= maxJobSummaryBytes {
		return whole
	}
	var summary page
	summary.block("The whole report is too long to show here. Run `planlane check --format markdown` to see it.")
	for _, checked := range plans {
		if summary.block("## " + Code(label(checked.Plan.Path, maxPhrase)) + ": " + planSize(checked.Report)) {
			summary.lines(findingLines(checked.Findings), maxPageBytes/len(plans))
		}
	}
	return summary.String()
}

// PullSummary is the job summary of a reconcile. link is the pull request's address.
func PullSummary(status gate.Verdict, number int, link string) string {
	return fmt.Sprintf("[Pull request %d](%s): %s\n", number, link, nextStep(status))
}

// OrderSummary is the job summary of a job that has worked on an order.
func OrderSummary(order string, number int, link string) string {
	return fmt.Sprintf("This job did its part of order %s. The results will be on [pull request %d](%s).\n", Code(order), number, link)
}

// FailureSummary is the job summary of a step that failed.
func FailureSummary(err error) string {
	var lines []string
	for line := range strings.Lines(err.Error()) {
		lines = append(lines, label(line, maxPhrase))
	}
	var summary page
	summary.block("**This step failed.** The log has the rest.")
	summary.block(Fence(strings.Join(lines, "\n"), "text"))
	return summary.String()
}
