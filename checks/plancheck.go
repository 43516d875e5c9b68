package checks

import (
	"fmt"
	"slices"
	"strings"

	"planlane/engine/command"
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

var runAll = Button{"Run all", "Run every wave that remains", command.Run}

func (p Pull) planCheck() *Check {
	f := &p.Facts
	if gate.Unplanned(f) {
		return p.unplannedCheck()
	}
	verdict := gate.PlanCheck(f)
	check := &Check{Name: PlanCheck, Conclusion: success, Title: verdict.Reason}
	var summary page
	switch {
	case len(p.Plans) == 0 && gate.Dismissal(f) != nil:
		check.Conclusion, check.Title = neutral, p.Status.Reason
		summary.block(nextStep(p.Status))
	case !verdict.OK():
		check.Conclusion = failure
		summary.block(nextStep(verdict))
	case slices.ContainsFunc(p.Plans, func(r *plan.Report) bool { return r.Status == plan.Blocked }):
		check.Conclusion, check.Title = neutral, "The plan has no errors, but a lane is blocked, so none can run"
	case len(p.Plans) == 1:
		check.Title = "The plan is " + planSize(p.Plans[0])
	}
	if verdict.OK() && p.Plan() != nil && gate.Runnable(f).OK() {
		summary.block(scopeNote(f))
	}
	for _, report := range p.Plans {
		p.showPlan(check, &summary, report)
	}
	check.Summary = summary.String()
	if verdict.OK() && p.Plan() != nil {
		check.Buttons = []Button{{"Approve", "Approve this revision", command.Approve}}
		if gate.Runnable(f).OK() {
			check.Buttons = append(check.Buttons, Button{"Run next wave", "Run one wave", command.Wave}, runAll)
		}
	}
	return check
}

func (p Pull) showPlan(check *Check, summary *page, report *plan.Report) {
	findings := slices.Concat(report.Findings, rules.Elsewhere(report, p.Elsewhere))
	// Where not all fit, the ones that hold the plan back must.
	slices.SortStableFunc(findings, func(a, b plan.Finding) int { return urgency(a) - urgency(b) })
	for _, x := range findings {
		check.annotate(x.Path, x.Line, [...]string{"failure", "warning", "warning", "notice"}[urgency(x)], x.Rule, causeAndNext(x))
	}
	if !summary.block("## " + escape.Code(escape.Label(report.Plan.Path, escape.MaxPhrase)) + ": " + planSize(report)) {
		return
	}
	budget := maxPageBytes / 2 / len(p.Plans)
	summary.lines(findingLines(findings), budget)
	checked := CheckedPlan{Report: report}
	checked.Repair, checked.NoRepair = rules.Fix(p.Tree, report, p.Config)
	if !summary.block(repairMarkdown(p.Tree, checked)) {
		summary.block("The repair is too long to show here. Run `planlane fix` to see it.")
	}
	firstWave := 1
	if report == p.Plan() {
		firstWave = p.firstWave()
	}
	summary.lines(strings.Split(dispatchMarkdown(report, firstWave), "\n"), budget)
}

func urgency(x plan.Finding) int {
	switch {
	case x.Severity == plan.Error:
		return 0
	case x.Blocks:
		return 1
	case x.Severity == plan.Warning:
		return 2
	}
	return 3
}

// findingLines is a list, not a table, so that it reads well on a phone.
func findingLines(findings []plan.Finding) []string {
	return convert(findings, func(x plan.Finding) string {
		place := escape.Code(escape.Label(fmt.Sprintf("%s:%d", x.Path, x.Line), escape.MaxPhrase))
		return fmt.Sprintf("- %s %s, %s: %s", place, severityLabel(x), x.Rule, escape.Phrase(causeAndNext(x)))
	})
}
