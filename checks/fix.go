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
	feedback := ledger.Feedback{Threads: p.OpenThreads(time.Time{}), Checks: p.FailedChecks}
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
	icon := "➖"
	words := fixOutcome(request, 0)
	switch {
	case request.Passed():
		icon = "✅"
	case request == p.Fix && request.Unmet():
		icon = outcomeIcon(gate.RequestedFix(p.State).Outcome)
		if words == "" && request.Order == nil {
			words = "Yet to start."
		}
		words = cmp.Or(words, "At work.")
	case words == "":
		words = "Not done, as they no longer have the right to ask for it."
	}
	lines := []string{gateLine(icon, "Fix asked for by "+escape.Phrase(request.Actor), words)}
	parts := feedbackParts(request.Feedback)
	if request.Reason != "" {
		parts = append(parts, "“"+escape.Markdown(escape.Label(request.Reason, 200))+"”")
	}
	for _, part := range parts {
		lines = append(lines, "  - "+part)
	}
	if record := failedRecord(request); request == p.Fix && request.Unmet() && record != nil && record.Command != "" {
		lines = append(lines, "  - This failed: "+escape.Code(escape.Label(record.Command, 200)))
	}
	return lines
}

// failedRecord returns the first record of the request's order that has a problem, or nil.
func failedRecord(request *state.FixRequest) *ledger.LaneRecord {
	if request.Order == nil {
		return nil
	}
	lanes := request.Order.Lanes
	if at := slices.IndexFunc(lanes, func(lane ledger.LaneRecord) bool { return lane.Problem != "" }); at >= 0 {
		return &lanes[at]
	}
	return nil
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
	for _, thread := range p.Threads {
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
