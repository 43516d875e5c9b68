package checks

import (
	"fmt"
	"regexp"
	"strings"

	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/engine/summary"
	"planlane/engine/wording"
)

// maxLineComments keeps a review readable, and within the time that GitHub gives one request.
const maxLineComments = 30

// findingsMarker ends a review and each of its comments. It names the findings, so that each is posted once.
var findingsMarker = regexp.MustCompile(`<!-- findings ((?:f-[0-9a-f]+ )+)-->\s*$`)

// FindingsIn returns the ids of the findings that one of Planlane's reviews, or a comment in it, has posted.
func FindingsIn(body string) []string {
	if match := findingsMarker.FindStringSubmatch(body); match != nil {
		return strings.Fields(match[1])
	}
	return nil
}

func markFindings(findings ...state.Finding) string {
	ids := wording.Each(findings, func(x state.Finding) string { return x.ID })
	return "<!-- findings " + strings.Join(ids, " ") + " -->"
}

// IsOwnThreadComment reports whether a comment by Planlane's bot is a finding or an answer. Other workflows share the Action's bot.
func IsOwnThreadComment(body string) bool {
	return len(FindingsIn(body)) > 0 || strings.Contains(body, replyMarkerStart)
}

// NewFindings are those of one review of a diff that lie in a file, and have yet to be posted.
type NewFindings struct {
	// Commit is the one whose lines they name.
	Commit   string
	name     string
	findings []state.Finding
	waivers  map[string]string
}

// NewFindings returns what to post of each review that has all its answers. posted holds the ids of the findings that are there.
func (p Pull) NewFindings(posted []string) (all []NewFindings) {
	seen := map[string]bool{}
	for _, id := range posted {
		seen[id] = true
	}
	for _, review := range p.Reviews {
		if !review.Verdict.Complete {
			continue
		}
		batch := NewFindings{name: summary.RoundName(review.Wave, review.Round), waivers: p.Waivers}
		for _, order := range review.Orders {
			if order.Is(ledger.KindDiffReview) {
				batch.Commit = order.Commit
			}
		}
		for _, finding := range review.Verdict.Findings {
			if finding.Path != "" && !seen[finding.ID] {
				seen[finding.ID] = true
				batch.findings = append(batch.findings, finding)
			}
		}
		if len(batch.findings) > 0 {
			all = append(all, batch)
		}
	}
	return all
}

// Review is a review on GitHub that neither approves nor asks for changes.
type Review struct {
	Commit, Body string
	Comments     []LineComment
}

// LineComment is a comment on a line of the pull request's diff.
type LineComment struct {
	Path string
	Line int
	Body string
}

// Review puts each finding on its line. GitHub takes comments only on the lines that its diff shows, so the body lists the others.
func (n NewFindings) Review(inDiff func(path string, line int) bool) Review {
	review := Review{Commit: n.Commit}
	var elsewhere []string
	for _, finding := range n.findings {
		if len(review.Comments) < maxLineComments && inDiff(finding.Path, finding.Line) {
			review.Comments = append(review.Comments, LineComment{finding.Path, finding.Line, n.lineComment(finding)})
		} else {
			elsewhere = append(elsewhere, "- "+summary.FindingLine(finding))
		}
	}
	var body page
	body.block(fmt.Sprintf("%s has %s. The check %s has the whole review.",
		wording.Capital(n.name), wording.Count(len(n.findings), "new finding"), escape.Code(DiffCheck)))
	body.lines(elsewhere, maxPageBytes/2)
	review.Body = body.String() + markFindings(n.findings...)
	return review
}

func (n NewFindings) lineComment(finding state.Finding) string {
	var body page
	body.block(fmt.Sprintf("**%s** %s", escape.Phrase(string(finding.Severity)+": "+finding.Title), escape.Code(finding.ID)))
	body.lines(wording.Each(finding.Said, func(said state.Opinion) string {
		return "- " + escape.Name(said.Model) + ": " + escape.Markdown(opinionLine(finding, said))
	}), commentPartBytes)
	if finding.IsOpen(n.waivers) {
		body.block("The merge waits until this is fixed or waived.")
	}
	return body.String() + markFindings(finding)
}

// openFindingLines list findings below a line of the comment. What does not fit in budget bytes is left to the check of this name.
func openFindingLines(open []state.Finding, budget int, check string) (lines []string) {
	shown, left := wording.Fit(wording.Each(open, func(x state.Finding) string { return "  - " + summary.FindingLine(x) }), budget)
	if shown != "" {
		lines = append(lines, shown)
	}
	if left > 0 {
		lines = append(lines, fmt.Sprintf("  - … %d more in the check %s", left, escape.Code(check)))
	}
	return lines
}
