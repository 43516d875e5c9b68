package checks

import "planlane/engine/gate"

// unreadLines lists the files that look like plans and yield no lanes.
func (p Pull) unreadLines() []string {
	if len(p.Unread) == 0 {
		return nil
	}
	return append([]string{"**Not read as a plan**", ""}, findingLines(p.Unread)...)
}

// withUnread adds those files to the plan check.
func (p Pull) withUnread(check *Check) *Check {
	if len(p.Unread) == 0 {
		return check
	}
	verdict := gate.AllRead(p.State)
	level := "warning"
	if !verdict.OK() {
		level = "failure"
		check.Conclusion = failure
		check.Title = verdict.Reason
	}
	for _, finding := range p.Unread {
		check.annotate(finding.Path, finding.Line, level, finding.Rule, causeAndNext(finding))
	}
	var body page
	body.block(check.Summary)
	body.lines(p.unreadLines(), 4_000)
	check.Summary = body.String()
	return check
}
