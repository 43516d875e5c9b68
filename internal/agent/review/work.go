package review

import (
	"context"
	"fmt"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/internal/agent/harness"
)

// Work is what a diff review reads: lanes or a fix that have landed.
type Work struct {
	// Goals says what the plan asked of the work.
	Goals string
	// Diff may be of any length, and may be empty.
	Diff string
	// Lanes are the records of the lanes that did the work.
	Lanes []ledger.LaneRecord
	// Guidelines are the default branch's instructions for agents.
	Guidelines string
	Questions  []ledger.Question

	// OfFix is set when the diff is a fix.
	OfFix bool
	// Earlier are findings to report again if they still hold, and Rebuttal is why the fix holds some to be false.
	Earlier  []ledger.ReviewFinding
	Rebuttal string

	// Final is set for the last review of a run, which grades each of Criteria.
	Final    bool
	Criteria []string
	// Partial is set when that run left out some of the plan's lanes.
	Partial bool
}

// RunOnWork is Run for landed work. A long diff is laid out in files in base.Dir for as long as it runs.
func RunOnWork(ctx context.Context, cfg *config.Config, reviewers []string, in Work, base harness.Task) []ledger.Answer {
	if !in.Final {
		in.Criteria = nil
	}
	diff, err := splitDiff(in.Diff, base.Dir)
	if err != nil {
		return refuse(cfg, reviewers, fmt.Errorf("the diff cannot be laid out for review: %w", err))
	}
	defer diff.remove()

	p := in.fullPrompt(diff)
	if err := checkSize(p.Len()); err != nil {
		return refuse(cfg, reviewers, err)
	}
	replies := form{checkout: base.Dir, questions: len(in.Questions), criteria: in.Criteria, earlier: in.Earlier, parts: diff.parts}
	start := func(title, brief string) *prompt { return in.startPrompt(title, brief, diff) }
	return panel{cfg: cfg, base: base, startPrompt: start}.review(ctx, reviewers, replies.request(p))
}

const (
	diffBrief = `Review the change below before it is merged. The repository holds the code with the change
applied; read it for context. Where a plan is given, the change claims to carry it out. Look for:

- bugs, unhandled failures, races and security flaws in the changed code;
- callers, tests or documents that the change leaves wrong;
- acceptance criteria of the plan that are not met, and changes that its goal does not explain;
- tests that were weakened, skipped, or cannot fail.

A plan is a forecast. Work that departs from its sample code or its list of files is no fault if it
does what the plan is for. Nor are the plan's own boxes and commit steps the work's to tick or carry out.
`
	someLanesScope = `
The change is one part of the plan. Other lanes do the rest, so a criterion of the whole plan that
these lanes were not asked to meet is no fault. Work that goes against one is.
`
	fixScope = `
The change is a fix for earlier findings, and the work before it has had its review. Look above all
for regressions: what worked before the fix, and does not now.
`
	lanesBrief = `
## What the lanes report

A summary and its deviations are the agent's own account: claims to test, not evidence. The proof is
what Planlane saw when it ran the lane's commands:

- "proven": they failed without the lane's work, and pass with it.
- "passes": they pass, but nothing shows that they would fail without the work.
- "no check of its own": the lane has no command that tests its work.

Unless a lane is proven, only your reading shows that its work was done. That alone is no fault.
`
	rebuttalBrief = `
## A rebuttal

The agent that was to fix the earlier findings holds some of them to be false, and may have changed
nothing. Test its reasons against the code. A finding that they disprove no longer holds; any other does.
`
	earlierBrief = `
## Earlier findings

Test each of these against the repository as it is now. Report every one that still holds, with the
same severity, path, line and title, word for word. One that you leave out counts as fixed.
`
	gradingBrief = `
## Criteria to grade

Grade each of these against the whole repository as it is now, not against the change alone.
`
)

func (in Work) fullPrompt(diff *quotedDiff) *prompt {
	p := in.startPrompt(reviewTitle, diffBrief+either(in.OfFix, fixScope, ""), diff)
	if len(in.Earlier) > 0 {
		p.WriteString(earlierBrief)
		p.quote("the earlier findings, one to a line", numbered(in.Earlier, jsonLine))
	}
	askQuestions(p, in.Questions)
	if len(in.Criteria) > 0 {
		p.WriteString(gradingBrief)
		p.quote("the criteria", numbered(in.Criteria, func(text string) string { return strings.Join(strings.Fields(text), " ") }))
	}
	return p
}

// startPrompt starts a prompt about the work.
func (in Work) startPrompt(title, brief string, diff *quotedDiff) *prompt {
	if !in.Final || in.Partial {
		brief += someLanesScope
	}
	p := newReviewPrompt(title, brief, in.Guidelines)
	p.WriteString("\n## The change\n")
	p.quote("what the plan asks for", in.Goals)
	diff.quote(p)
	if len(in.Lanes) > 0 {
		p.WriteString(lanesBrief)
		p.quote("the lanes' reports, one to a line", listLanes(in.Lanes, describeWork))
	}
	if in.Rebuttal != "" {
		p.WriteString(rebuttalBrief)
		p.quote("the rebuttal", in.Rebuttal)
	}
	return p
}

func describeWork(lane ledger.LaneRecord) string {
	return jsonLine(ledger.LaneRecord{ID: lane.ID, Proof: lane.Proof, Summary: lane.Summary, Deviations: lane.Deviations})
}
