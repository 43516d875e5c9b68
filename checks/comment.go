package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/plan"
	"planlane/engine/run"
	"planlane/engine/state"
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

// ClosedComment replaces the next step in the comment of a closed pull request, and all other advice above its gates.
func ClosedComment(body string, merged bool) string {
	_, rest, _ := strings.Cut(body, "\n")
	if gates := strings.Index(rest, "\n- "); gates >= 0 {
		rest = rest[gates:]
	}
	if merged {
		return "**Merged.** The rest of this comment is from before the merge.\n" + rest
	}
	return "**Closed.** Nothing runs unless the pull request is reopened. The rest of this comment is from before it closed.\n" + rest
}

// Comment is the one comment: the next step, the gates, the lanes, the summary and the graph.
func (p Pull) Comment() string {
	var forecast run.Forecast
	if p.hasLanes() {
		forecast = run.Expect(p.State)
	}
	var body page
	next := gate.Next(p.State)
	body.block(nextStep(next))
	if quota := gate.Quota(p.State); !quota.OK() && quota != next {
		body.block(nextStep(quota))
	}
	if p.Plan != nil && len(p.Plan.Waves) > 0 && !gate.Approval(p.State).OK() {
		body.block(escape.Phrase(p.voidedNote()))
	}
	if p.Head.MadeByPlanlane && p.LandingsStartNoCI && len(p.Open) == 0 {
		body.block("GitHub does not start your CI for Planlane's commits. To start it, use the button \"Approve workflows to run\". If there is no such button, close and reopen this pull request.")
	}
	if p.MissesEvents {
		body.block(ConflictNote(p.Pull))
	}
	body.block(p.fixOffer())
	body.lines(p.gateLines(forecast), 12_000)
	body.lines(p.waiverLines(), 4_000)
	body.lines(p.inheritedLines(), 4_000)
	body.lines(p.unreadLines(), 4_000)
	body.lines(p.faultLines(), 4_000)
	if p.hasLanes() {
		p.showRun(&body, forecast)
	}
	body.block(p.Links.otherChecks(body.String()))
	return body.String() + marker(p.Sequence)
}

// ConflictNote says why labels and pushes get no answer.
func ConflictNote(pull state.Pull) string {
	return fmt.Sprintf("⚠️ Commit %s conflicts with %s. Until that is resolved, GitHub starts no workflow for a label or a push, so give commands as comments.", wording.Short(pull.Head), escape.Code(pull.Base))
}

// voidedNote says whose approval was last given on an earlier revision, and what has changed since. It is "" if none was.
func (p Pull) voidedNote() string {
	voided := p.Approvals.Voided
	if voided == nil {
		return ""
	}
	approver := p.Approvals.Standing[len(p.Approvals.Standing)-1].Actor
	return fmt.Sprintf("The approval of %s by %s no longer lets lanes run: %s.", wording.Short(voided.Commit()), approver, p.Revision.ChangesSince(voided))
}

func (p Pull) showRun(body *page, forecast run.Forecast) {
	stages := p.stages(forecast)
	p.showAdvice(body)
	body.block(p.expectations(forecast))
	p.showLanes(body, stages)
	if completion := summary.Of(p.State); completion != nil {
		p.showSummary(body, completion)
	} else {
		showParts(body, summary.WorkOf(p.State).Parts())
	}
	p.showGraph(body, stages)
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
	return append([]string{"**To correct**", ""}, lines...)
}
