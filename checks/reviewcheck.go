package checks

import (
	"fmt"
	"strings"

	"planlane/engine/command"
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/plan"
	"planlane/engine/state"
)

var reviewButton = Button{"Review", "Ask the models for their review", command.Review}

func (p Pull) reviewCheck() *Check {
	verdict := gate.PlanReview(p.State)
	check := &Check{Name: ReviewCheck, Title: verdict.Reason, Summary: nextStep(verdict)}
	switch {
	case p.PlanReview.Running:
		return check
	case len(p.PlanReview.Orders) == 0:
		check.Conclusion = neutral
		if !gate.PlanCheck(p.State).OK() {
			check.Title = "Not reviewed"
			check.Summary = "The review starts once the plan check passes."
		}
	default:
		p.showReview(check, verdict)
	}
	if verdict.Command == command.Review.With() {
		check.Buttons = []Button{reviewButton}
	}
	return check
}

func (p Pull) showReview(check *Check, verdict gate.Verdict) {
	judged := p.PlanReview.Verdict
	var body page
	check.Title = judged.Reason
	check.Conclusion = success
	if !judged.Passed {
		check.Conclusion = failure
	}
	body.block(ReviewMarkdown(judged, p.Waivers))
	if !judged.Passed && len(judged.Open) == 0 {
		body.block(nextStep(gate.Verdict{Reason: "Next:", Next: verdict.Next, Command: verdict.Command}))
	}
	body.block(clearedMarkdown(judged, p.PlanReview.Orders[0].Panel().Questions, commentPartBytes))
	check.Summary = body.String()
	check.annotateFindings(p.Tree, judged.Findings, p.Waivers)
}

func (c *Check) annotateFindings(tree *plan.Tree, findings []state.Finding, waivers map[string]string) {
	for _, finding := range findings {
		level := "notice"
		if finding.IsOpen(waivers) {
			level = "failure"
		}
		var said []string
		for _, opinion := range finding.Said {
			said = append(said, fmt.Sprintf("%s (%s): %s", opinion.Model, opinion.Severity, opinion.Evidence))
		}
		if _, inRepository := tree.Kinds[finding.Path]; inRepository {
			c.annotate(finding.Path, finding.Line, level, finding.ID+": "+finding.Title, strings.Join(said, " "))
		}
	}
}

// ReviewFile is the review of the current plan as the ledger keeps it for people, or nil if there is none.
func (p Pull) ReviewFile() []byte {
	if !p.PlanReview.Answered {
		return nil
	}
	rev := p.Revision
	return fmt.Appendf(nil, "# Plan review\n\n- Plan: %s\n- Digest: `%s`\n\n%s", escape.Code(rev.Plan), rev.Digest, ReviewMarkdown(p.PlanReview.Verdict, p.Waivers))
}
