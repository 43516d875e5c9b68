package checks

import (
	"strings"

	"planlane/engine/escape"
	"planlane/engine/summary"
)

// A part of the summary may take commentPartBytes in the comment. Past unfoldedPartBytes, which is about ten lines on a phone, it is folded.
const (
	commentPartBytes  = 4_000
	unfoldedPartBytes = 400
)

// showSummary folds away all but what a reviewer must see before merging.
func (p Pull) showSummary(body *page, s *summary.Summary) {
	body.block("### Completion Summary\n\n" + s.Head())
	if failure := p.Head.SummaryFailure; failure != "" {
		body.block("⚠️ This summary is not in the plan, which does not block the merge. " + escape.Phrase(failure))
	}
	showParts(body, s.Parts())
}

func showParts(body *page, parts []summary.Part) {
	for _, part := range parts {
		markdown := part.Markdown(commentPartBytes)
		switch {
		case len(part.Lines) == 0 && part.Closing == "":
		case part.Gist != "":
			body.block(folded(part))
		case len(markdown) > unfoldedPartBytes:
			body.block(fold(part.Title, "show all", markdown))
		default:
			body.block("**" + part.Title + "**\n\n" + markdown)
		}
	}
}

func folded(part summary.Part) string {
	return fold(part.Title, part.Gist, part.Markdown(commentPartBytes))
}

// fold hides Markdown behind a title and a gist, which are HTML and must hold no one else's words.
func fold(title, gist, markdown string) string {
	return "<details><summary><b>" + title + ":</b> " + gist + "</summary>\n\n" + strings.TrimSpace(markdown) + "\n\n</details>"
}
