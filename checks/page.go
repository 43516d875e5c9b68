package checks

import (
	"fmt"
	"regexp"
	"strings"

	"planlane/catalog"
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/wording"
)

const (
	// maxPageBytes leaves room for a marker within GitHub's 65,535 bytes for a check's
	// summary, which is also well within the limit for a comment.
	maxPageBytes = 64_000
)

// page is Markdown that stays valid and within GitHub's limits: what does not
// fit is left out whole, so the most important comes first.
type page struct{ strings.Builder }

// block adds a paragraph, heading or fence if it fits.
func (p *page) block(markdown string) bool {
	markdown = catalog.Redact(strings.TrimRight(markdown, "\n"))
	fits := p.Len()+len(markdown) <= maxPageBytes
	if fits && markdown != "" {
		p.WriteString(markdown + "\n\n")
	}
	return fits
}

// lines adds as many lines of a list or table as fit in budget bytes, and says how many did not.
func (p *page) lines(lines []string, budget int) {
	const roomToSaySo = 100
	shown, left := wording.Fit(lines, min(budget, maxPageBytes-p.Len()-roomToSaySo))
	p.block(shown)
	if left > 0 {
		p.block(fmt.Sprintf("… and %s that did not fit. Run `planlane check` to see all.", wording.Count(left, "more line")))
	}
}

// list adds short items under a heading, if there are any.
func (p *page) list(heading string, items []string) {
	if len(items) > 0 {
		p.block("**" + heading + "**\n\n- " + strings.Join(items, "\n- "))
	}
}

var labelName = regexp.MustCompile(`\bplanlane:[a-z]+`)

// nextStep shows a verdict on one line, with the command to paste.
func nextStep(v gate.Verdict) string {
	line := strings.TrimSpace("**" + escape.Phrase(v.Reason) + "** " + escape.Title(labelName.ReplaceAllString(v.Next, "`$0`"), escape.MaxPhrase))
	if v.Command != "" {
		line += " " + escape.Code(escape.Label(v.Command, escape.MaxPhrase))
	}
	return line
}
