package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"planlane/engine/command"
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/engine/wording"
)

var fixButton = Button{"Fix", "Fix review threads and failing checks", command.Fix}

// fixOffer says which threads and checks a fix would take. With none, it only tells that finished work can still be changed:
// a check may fail, or a review come, some time before Planlane next looks.
func (p Pull) fixOffer() string {
	if !gate.Fixable(p.State).OK() || p.Fix.Unmet() {
		return ""
	}
	comment := p.Maintainer() + " can comment " + escape.Code(command.Fix.With())
	feedback := ledger.Feedback{Threads: p.OpenThreads(time.Time{}), Checks: p.Pull.FailedChecks}
	if parts := feedbackParts(feedback); len(parts) > 0 {
		return "⚠️ **To fix:** " + strings.Join(parts, "; ") + ". To have a model do that, " + comment
	}
	if p.Status.OK() {
		return "If a check fails or a reviewer asks for a change, " + comment
	}
	return ""
}

// feedbackParts counts the threads and the checks, and names the first few.
func feedbackParts(feedback ledger.Feedback) (parts []string) {
	const shown = 3
	if threads := feedback.Threads; len(threads) > 0 {
		places := wording.Each(threads, func(t ledger.Thread) string { return state.Finding{Path: t.Path, Line: t.Line}.Place() })
		parts = append(parts, fmt.Sprintf("%s (%s)", wording.Count(len(threads), "review thread"), escape.Names(places, shown)))
	}
	if failed := feedback.Checks; len(failed) > 0 {
		names := wording.Each(failed, func(c ledger.FailedCheck) string { return c.Name })
		parts = append(parts, fmt.Sprintf("%s (%s)", wording.Count(len(failed), "failing check"), escape.Names(names, shown)))
	}
	return parts
}

// fixLines say what the fix that was last asked for took, and where it stands.
func (p Pull) fixLines() []string {
	if len(p.FixRequests) == 0 {
		return nil
	}
	request := p.FixRequests[len(p.FixRequests)-1]
	lines := []string{p.fixLine(request)}
	parts := feedbackParts(request.Feedback)
	if request.Reason != "" {
		parts = append(parts, "“"+escape.Markdown(escape.Label(request.Reason, 200))+"”")
	}
	for _, part := range parts {
		lines = append(lines, "  - "+part)
	}
	if request == p.Fix && request.Unmet() && request.Order != nil {
		lines = append(lines, failedCommandLines(request.Order)...)
	}
	return lines
}

func (p Pull) fixLine(request *state.FixRequest) string {
	name := "Fix asked for by " + escape.Phrase(request.Actor)
	outcome := fixOutcome(request, 0)
	switch {
	case request.Passed():
		return gateLine("✅", name, outcome)
	case request != p.Fix || request.PassedOver:
		return gateLine("➖", name, cmp.Or(outcome, "not done, as they no longer have the right to ask for it"))
	case request.Order == nil:
		return gateLine("⏳", name, "yet to start")
	case request.Order.Open():
		return gateLine("⏳", name, withLinks("at work", p.Links.liveLog(request.Order)))
	}
	return gateLine("❌", name, withLinks(outcome, p.Links.run("transcript", request.Order.RunID)))
}

// failedCommandLines show the first command that failed in the order, and the end of its output. A fix has no check of its own for that.
func failedCommandLines(order *ledger.Order) []string {
	const shownBytes = 1500
	at := slices.IndexFunc(order.Lanes, func(lane ledger.LaneRecord) bool { return lane.Problem != "" && lane.Command != "" })
	if at < 0 {
		return nil
	}
	failed := order.Lanes[at]
	lines := []string{"  - This failed: " + escape.Code(escape.Label(failed.Command, 200))}
	if failed.Output != "" {
		end := strings.ToValidUTF8(failed.Output[max(len(failed.Output)-shownBytes, 0):], "")
		fence := strings.TrimSuffix(escape.Fence(end, "text"), "\n")
		lines = append(lines, "    "+strings.ReplaceAll(fence, "\n", "\n    "))
	}
	return lines
}

// fixOutcome says what was done about the request's thread of this number, or with 0 about all of it. It is "" until that is known.
func fixOutcome(request *state.FixRequest, thread int) string {
	order := request.Order
	switch {
	case order == nil && request.Withdrawn != "":
		return "The fix was cancelled. " + request.Withdrawn
	case order == nil || order.Open():
		return ""
	case order.Outcome == ledger.Failed:
		return "Nothing was changed. " + escape.Phrase(order.Reason)
	}
	record := cmp.Or(order.Lane(ledger.FixLane), &ledger.LaneRecord{})
	// GitHub makes a link of the commit.
	outcome := "The fix is verified, and landed as " + order.Landing + "."
	said := cmp.Or(record.Replies[thread], record.Summary)
	if order.Landing == "" {
		outcome = "No file was changed."
		said = cmp.Or(record.Replies[thread], record.Rebuttal, record.Summary)
	}
	if said == "" {
		return outcome
	}
	if thread == 0 {
		said = escape.Label(said, escape.MaxPhrase)
	}
	return outcome + " The agent says: " + escape.Markdown(escape.ModelText(said))
}

// ThreadAnswer is Planlane's answer in a review thread that a fix took.
type ThreadAnswer struct {
	// FirstComment is the id of the comment to reply to.
	FirstComment int64
	Body         string
}

// ThreadAnswers returns the answers that are due and that their threads lack. A thread that was resolved or deleted needs none.
func (p Pull) ThreadAnswers() (answers []ThreadAnswer) {
	if len(p.FixRequests) == 0 {
		return nil
	}
	unresolved := map[string]state.ReviewThread{}
	for _, thread := range p.Pull.Threads {
		unresolved[thread.ID] = thread
	}
	for _, request := range p.FixRequests {
		marker := ReplyMarker(request.Event)
		isAnswer := func(c state.ReviewComment) bool { return c.Own && strings.HasSuffix(c.Text, marker) }
		for i, taken := range request.Feedback.Threads {
			thread, found := unresolved[taken.ID]
			if !found || slices.ContainsFunc(thread.Comments, isAnswer) {
				continue
			}
			if outcome := fixOutcome(request, i+1); outcome != "" {
				answers = append(answers, ThreadAnswer{thread.Comments[0].ID, outcome + "\n\n" + marker})
			}
		}
	}
	return answers
}
