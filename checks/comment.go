package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/run"
	"planlane/engine/summary"
	"planlane/engine/wording"
)

// The marker ends the one comment. It carries the record's sequence number, by
// which a ledger that was deleted or rewound is found out.
var commentMarker = regexp.MustCompile(`<!-- planlane (\d+) -->\s*$`)

func marker(sequence int) string { return fmt.Sprintf("<!-- planlane %d -->", sequence) }

// CommentSequence reports whether body is the one comment, and how many writes the record had when it was posted.
func CommentSequence(body string) (int, bool) {
	match := commentMarker.FindStringSubmatch(body[max(0, len(body)-100):])
	if match == nil {
		return 0, false
	}
	sequence, err := strconv.Atoi(match[1])
	return sequence, err == nil
}

// BrokenComment is the comment of a pull request that cannot be judged. It keeps the sequence number.
func BrokenComment(v gate.Verdict, sequence int) string {
	return nextStep(v) + "\n\n" + marker(sequence)
}

// ClosedComment replaces the next step in the comment of a closed pull request.
func ClosedComment(body string, merged bool) string {
	_, rest, _ := strings.Cut(body, "\n")
	if merged {
		return "**Merged.** This is how the plan stood.\n" + rest
	}
	return "**Closed.** Nothing runs unless the pull request is reopened. This is how the plan stood.\n" + rest
}

// Comment is the one comment: the next step, the gates, the lanes, the summary and the graph. The decision must have a record.
func (p Pull) Comment() string {
	f := &p.Facts
	var body page
	body.block(nextStep(gate.Next(f)))
	if report := p.Plan(); report != nil && len(report.Waves) > 0 && !gate.Approval(f).OK() {
		body.block(escape.Phrase(gate.Voided(f)))
	}
	if landing := p.Record.LastOrder(func(o *ledger.Order) bool { return o.Landing == p.Pull.Head }); landing != nil && p.LandingsStartNoCI && len(p.Record.OpenOrders()) == 0 {
		body.block("GitHub holds or skips CI for commits that a workflow makes. Click **Approve workflows to run** below or, if it is not there, close and reopen this pull request.")
	}
	s := p.scene()
	body.lines(p.gateLines(s), 12_000)
	body.lines(p.waiverLines(s), 4_000)
	body.lines(p.inheritedLines(), 4_000)
	body.lines(p.unreadLines(), 4_000)
	body.lines(p.faultLines(), 4_000)
	if s != nil {
		s.showRun(&body)
	}
	return body.String() + marker(p.Record.Sequence)
}

func (s *scene) showRun(body *page) {
	forecast := run.Expect(&s.Facts, s.Progress)
	stages := s.stages(forecast)
	s.showAdvice(body)
	body.lines(s.expectations(forecast), 2_000)
	body.lines(s.laneLines(stages), 18_000)
	if completion := summary.Of(&s.Facts, s.Progress); completion != nil {
		s.showSummary(body, completion)
	} else {
		showParts(body, workParts(summary.WorkOf(&s.Facts)))
	}
	if graph := flowchart(s.Report, stages); graph != "" {
		body.block(escape.Fence(graph, "mermaid"))
	}
}

func stateIcon(state gate.State) string { return [...]string{"✅", "⏳", "❌", "❌"}[state] }

func gateLine(icon, name, markdown string) string {
	return fmt.Sprintf("- %s **%s:** %s", icon, name, markdown)
}

// gateLines lists the gates in the order that a pull request passes them.
func (p Pull) gateLines(s *scene) []string {
	lines := convert(p.Plans, func(r *plan.Report) string {
		icon := map[plan.Status]string{plan.Ready: "✅", plan.Blocked: "⚠️", plan.Invalid: "❌"}[r.Status]
		return gateLine(icon, "Plan", escape.Code(escape.Label(r.Plan.Path, escape.MaxPhrase))+" is "+planVerdict(r))
	})
	lines = append(lines, p.planningLines()...)
	if p.Plan() != nil && gate.PlanCheck(&p.Facts).OK() {
		lines = append(lines, p.chosenPlanLines()...)
	}
	if s != nil {
		lines = slices.Concat(lines, s.putOffLines(), s.diffLines())
	}
	merge := gateLine(stateIcon(p.Status.State), "Merge", "blocked")
	if !p.Pull.Gated(p.Config) {
		merge = gateLine("➖", "Merge", "not gated, as "+escape.Code(p.Pull.Base)+" is not a gated branch")
	} else if p.Status.OK() {
		merge = gateLine("✅", "Merge", "not blocked")
	}
	return append(lines, merge)
}

func (p Pull) chosenPlanLines() (lines []string) {
	f, commit := &p.Facts, wording.Short(p.Record.Current().Commit())
	if gate.Reviewing(f) {
		outcome := "not yet"
		if len(gate.Answers(f)) > 0 {
			outcome = escape.Phrase(gate.Judged(f).Reason)
		}
		lines = append(lines, gateLine(stateIcon(gate.Review(f).State), "Review", outcome))
	}
	if approvers := gate.Approvers(f); len(approvers) > 0 {
		lines = append(lines, gateLine(stateIcon(gate.Approval(f).State), "Approval", "by "+escape.Phrase(wording.List(approvers))+", for "+commit))
	} else if !gate.Next(f).OK() {
		lines = append(lines, gateLine("⏳", "Approval", "none yet for "+commit))
	}
	if !gate.Approval(f).OK() && gate.Runnable(f).OK() && len(p.Plan().Waves) > 0 && gate.Dismissal(f) == nil {
		lines = append(lines, "  - "+scopeNote(f))
	}
	if runnable := gate.Runnable(f); !runnable.OK() && len(p.Plan().Waves) > 0 {
		lines = append(lines, "- ➖ "+escape.Phrase(runnable.Reason+" "+runnable.Next))
	}
	return lines
}

// faultLines lists the findings that hold the plan back. The plan check has the rest.
func (p Pull) faultLines() []string {
	var lines []string
	for _, report := range p.Plans {
		lines = append(lines, findingLines(slices.DeleteFunc(slices.Clone(report.Findings), func(x plan.Finding) bool {
			return x.Severity != plan.Error && !x.Blocks
		}))...)
	}
	if len(lines) == 0 {
		return nil
	}
	return append([]string{"**To mend**", ""}, lines...)
}
