package dialect

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"planlane/catalog/textfile"
	"planlane/engine/dialect/internal/prose"
	"planlane/engine/plan"
)

var (
	// summaryStatus matches a status in a summary's front matter, or in a line or a heading below its title.
	summaryStatus = regexp.MustCompile(`(?im)^(?:(?:[->] )?\*\*status(?::\*\*|\*\*:)|(?:## )?status:)[ \t]*([^\r\n]+)`)
	summaryState  = regexp.MustCompile(`(?m)^state:[ \t]*([^\r\n]+)`)
	// stoppage is for a summary with no such status: it matches a line, or the last part of the title, that says so.
	stoppage = regexp.MustCompile(`(?m)(?:^[#>* ]*|^# .*[(:—-] ?)(PAUSED|BLOCKED|Paused|Blocked on)\b`)
	// finished allows a note after its words, but no further word, which could take them back: "completed-partially".
	finished = regexp.MustCompile(`(?i)^[^\pL\d]*([ _-]?(complet|done|finish|succe|pass|shipped|verified|approved)\pL*)+([^\pL _-]|[ _-]\PL|[ _-]?$)`)
)

// maxSummaryHead is as far into a summary as its own status is looked for.
const maxSummaryHead = 8 << 10

// readPhaseProgress says whether a gsd lane is done, and prepares its tick. summary is "" if it has none.
func (r *reading) readPhaseProgress(lane *draft, front frontMatter, summary string) {
	record := cmp.Or(summary, summaryFor(lane.Source))
	r.plan.Records = append(r.plan.Records, record)
	switch {
	case isSuperseded(front):
		// Another file has its work, so its checks need not hold.
		lane.Done = true
		lane.Verify = nil
	case summary == "":
		lane.tick = []edit{{source: record, text: fmt.Sprintf("# Summary of %s\n\nDone, as recorded by Planlane.\n", lane.ID)}}
	default:
		r.readSummaryStatus(lane, summary)
	}
}

func isSuperseded(front frontMatter) bool {
	successor := front["superseded_by"].text()
	hasSuccessor := successor != "" && !prose.SaysNone(successor)
	return hasSuccessor || front["superseded"].text() == "true" || strings.HasPrefix(strings.ToLower(front["status"].text()), "superseded")
}

// readSummaryStatus takes a summary for proof of work done, unless its status says something else.
func (r *reading) readSummaryStatus(lane *draft, summary string) {
	content, loaded := r.tree.Content[summary]
	if !loaded {
		r.syntaxError(summary, 1, "the file could not be loaded", "run the check again")
		return
	}
	text := textfile.Decode(content)
	// A section's status is that of a task or a deviation.
	head := text[:min(len(text), maxSummaryHead)]
	first, _, _ := strings.Cut(strings.ReplaceAll(head, "\n## Status", " ## Status"), "\n## ")
	head = head[:len(first)]
	at := summaryStatus.FindStringSubmatchIndex(head)
	if at == nil {
		at = summaryState.FindStringSubmatchIndex(head)
	}
	if at == nil {
		at = stoppage.FindStringSubmatchIndex(head)
	}
	lane.Done = at == nil || finished.MatchString(head[at[2]:at[3]])
	if lane.Done {
		return
	}
	r.texts[summary] = text
	lane.tick = []edit{{summary, at[2], at[3], "complete"}}
	r.report(plan.Finding{
		Rule: "unread", Severity: plan.Note, Lanes: []string{lane.ID}, Path: summary, Line: lineAt(text, at[2]),
		Message: fmt.Sprintf("the summary's status is %.60q, so lane %s is still to do", head[at[2]:at[3]], lane.ID),
		Next:    "if the work is done, write `status: complete`",
	})
}

// gapRounds orders the plans that close a phase's gaps. They are written once
// the others have run, and may count their waves from 1 again.
type gapRounds struct {
	round, lastRank int
	inGaps          bool
}

// place takes each file's wave, in the order of the files.
func (g *gapRounds) place(w *wave, closesGaps bool) {
	if w == nil {
		return
	}
	if closesGaps && (!g.inGaps || w.rank < g.lastRank) {
		g.round++
	}
	g.inGaps = closesGaps
	g.lastRank = w.rank
	w.rank += g.round * (maxWave + 1) * subWaves
}
