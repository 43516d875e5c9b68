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
	"planlane/engine/wording"
)

var runAll = Button{"Run all", "Run every wave that remains", command.Run}

func (p Pull) planCheck() *Check {
	if p.NeverPlanned {
		return p.unplannedCheck()
	}
	verdict := gate.PlanCheck(p.State)
	check := &Check{Name: PlanCheck, Conclusion: success, Title: verdict.Reason}
	var body page
	switch {
	case len(p.Plans) == 0 && p.Dismissal != nil:
		check.Conclusion = neutral
		check.Title = p.Status.Reason
		body.block(nextStep(p.Status))
	case !verdict.OK():
		check.Conclusion = failure
		body.block(nextStep(verdict))
	case slices.ContainsFunc(p.Plans, func(r *plan.Report) bool { return r.Status == plan.Blocked }):
		check.Conclusion = neutral
		check.Title = "The plan has no errors, but a lane is blocked, so none can run"
	case len(p.Plans) == 1:
		check.Title = "The plan is " + planSize(p.Plan)
	}
	if verdict.OK() && p.Plan != nil && gate.Runnable(p.State).OK() {
		body.block(p.scopeNote())
	}
	for _, report := range p.Plans {
		p.showPlan(check, &body, report)
	}
	check.Summary = body.String()
	if verdict.OK() && p.Plan != nil {
		check.Buttons = []Button{{"Approve", "Approve this revision", command.Approve}}
		if gate.Runnable(p.State).OK() {
			check.Buttons = append(check.Buttons, Button{"Run next wave", "Run one wave", command.Wave}, runAll)
		}
	}
	return check
}

func (p Pull) showPlan(check *Check, body *page, report *plan.Report) {
	isChosen := p.Plan != nil && report.Plan.Path == p.Plan.Plan.Path
	scheduled := report
	if isChosen {
		scheduled = p.Plan
	}
	findings := slices.Concat(report.Findings, rules.Elsewhere(report, p.Elsewhere))
	// Where not all fit, the ones that hold the plan back must.
	slices.SortStableFunc(findings, func(a, b plan.Finding) int { return urgency(a) - urgency(b) })
	for _, x := range findings {
		check.annotate(x.Path, x.Line, [...]string{"failure", "warning", "warning", "notice"}[urgency(x)], x.Rule, causeAndNext(x))
	}
	if !body.block("## " + escape.Code(escape.Label(report.Plan.Path, escape.MaxPhrase)) + ": " + planSize(scheduled)) {
		return
	}
	budget := maxPageBytes / 2 / len(p.Plans)
	body.lines(findingLines(findings), budget)
	checked := CheckedPlan{Report: report}
	checked.Repair, checked.NoRepair = rules.Fix(p.Tree, report, p.Config)
	if !body.block(repairMarkdown(p.Tree, checked)) {
		body.block("The repair is too long to show here. Run `planlane fix` to see it.")
	}
	firstWave := 1
	if isChosen {
		firstWave = p.firstWave()
		p.showOrder(body, budget/2)
	}
	body.lines(strings.Split(dispatchMarkdown(scheduled, firstWave), "\n"), budget)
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
	return wording.Each(findings, func(x plan.Finding) string {
		place := escape.Code(escape.Label(fmt.Sprintf("%s:%d", x.Path, x.Line), escape.MaxPhrase))
		return fmt.Sprintf("- %s %s, %s: %s", place, severityLabel(x), x.Rule, escape.Phrase(causeAndNext(x)))
	})
}
