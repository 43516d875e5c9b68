package checks

import (
	"fmt"
	"strings"

	"planlane/engine/command"
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/plan"
)

var reviewButton = Button{"Review", "Ask the models for their review", command.Review}

func (p Pull) reviewCheck() *Check {
	f := &p.Facts
	verdict, orders := gate.Review(f), gate.Reviews(f)
	check := &Check{Name: ReviewCheck, Title: verdict.Reason, Summary: nextStep(verdict)}
	switch {
	case len(orders) > 0 && orders[len(orders)-1].Open():
		return check
	case len(orders) == 0:
		check.Conclusion = neutral
		if !gate.PlanCheck(f).OK() {
			check.Title, check.Summary = "Not reviewed", "The review starts once the plan check passes."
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
	judged, waivers := gate.Judged(&p.Facts), gate.Waivers(&p.Facts)
	var summary page
	if check.Conclusion, check.Title = success, judged.Reason; !judged.Passed {
		check.Conclusion = failure
	}
	summary.block(ReviewMarkdown(judged, waivers))
	if !judged.Passed && len(judged.Open) == 0 {
		summary.block(nextStep(gate.Verdict{Reason: "Next:", Next: verdict.Next, Command: verdict.Command}))
	}
	summary.block(clearedMarkdown(judged, gate.Reviews(&p.Facts)[0].Panel().Questions, commentPartBytes))
	check.Summary = summary.String()
	check.annotateFindings(p.Tree, judged.Findings, waivers)
}

func (c *Check) annotateFindings(tree *plan.Tree, findings []gate.Finding, waivers map[string]string) {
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
	f := &p.Facts
	if len(gate.Answers(f)) == 0 {
		return nil
	}
	rev := p.Record.Current()
	return fmt.Appendf(nil, "# Plan review\n\n- Plan: %s\n- Digest: `%s`\n\n%s", escape.Code(rev.Plan), rev.Digest, ReviewMarkdown(gate.Judged(f), gate.Waivers(f)))
}
