package checks

import (
	"planlane/engine/escape"
	"planlane/engine/summary"
)

// commentPartBytes is what each part of the summary may take in the comment.
const commentPartBytes = 4_000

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
		switch {
		case len(part.Lines) == 0 && part.Closing == "":
			body.block("**" + part.Title + ":** none")
		case part.Gist != "":
			body.block(folded(part))
		default:
			body.block("**" + part.Title + "**\n\n" + part.Markdown(commentPartBytes))
		}
	}
}

func folded(part summary.Part) string {
	return "<details><summary><b>" + part.Title + ":</b> " + part.Gist + "</summary>\n\n" + part.Markdown(commentPartBytes) + "\n\n</details>"
}
