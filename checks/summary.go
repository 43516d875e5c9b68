package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/summary"
	"planlane/engine/wording"
)

// The bytes that each part of the summary may take. The plan has room for the whole of all but the largest runs.
const (
	planPartBytes    = 100_000
	commentPartBytes = 4_000
)

// PlanSummary is the Completion Summary as the plan holds it, less its heading. It is "" until the final review has answered.
func (p Pull) PlanSummary() string {
	s := summary.Of(&p.Facts, gate.NewProgress(&p.Facts))
	if s == nil {
		return ""
	}
	blocks := []string{summaryHead(s)}
	for _, part := range summaryParts(s) {
		blocks = append(blocks, "### "+part.title, part.markdown(planPartBytes))
	}
	return strings.Join(blocks, "\n\n") + "\n"
}

// showSummary folds away all but what a reviewer must see before merging.
func (p Pull) showSummary(body *page, s *summary.Summary) {
	body.block("### Completion Summary\n\n" + summaryHead(s))
	note := p.Record.LastOrder(func(o *ledger.Order) bool { return o.Is(ledger.KindSummary) })
	if note != nil && note.Outcome == ledger.Failed && note.Commit == p.Pull.Head {
		body.block("⚠️ This summary is not in the plan, which does not block the merge. " + escape.Phrase(note.Reason))
	}
	showParts(body, summaryParts(s))
}

func showParts(body *page, parts []summaryPart) {
	for _, part := range parts {
		switch {
		case len(part.lines) == 0 && part.closing == "":
			body.block("**" + part.title + ":** none")
		case part.gist != "":
			body.block(part.folded())
		default:
			body.block("**" + part.title + "**\n\n" + part.markdown(commentPartBytes))
		}
	}
}

func summaryHead(s *summary.Summary) string {
	status := "Complete — " + s.Date.UTC().Format(time.DateOnly)
	if len(s.Shortfalls) > 0 {
		status = fmt.Sprintf("Partial — %s (%s)", s.Date.UTC().Format(time.DateOnly), strings.Join(s.Shortfalls, "; "))
	}
	return fmt.Sprintf("- **Status:** %s\n- **Base SHA:** %s\n- **Reviewed at:** %s", status, escape.Markdown(s.Base), escape.Markdown(s.Commit))
}

// summaryPart is a list, which reads better on a phone than a table, and a closing paragraph.
type summaryPart struct {
	title   string
	lines   []string
	closing string
	// gist stands for a part that the comment folds away. It holds no one else's words.
	gist string
}

func (part summaryPart) markdown(budget int) string {
	list, left := fitting(part.lines, budget)
	if left > 0 {
		list += fmt.Sprintf("\n- … and %d more, which the ledger has", left)
	}
	return cmp.Or(strings.TrimSpace(list+"\n\n"+part.closing), "None.")
}

func (part summaryPart) folded() string {
	return "<details><summary><b>" + part.title + ":</b> " + part.gist + "</summary>\n\n" + part.markdown(commentPartBytes) + "\n\n</details>"
}

func summaryParts(s *summary.Summary) []summaryPart {
	criteria := []summaryPart{{title: "Criteria", lines: criteriaLines(s.Criteria)}}
	return slices.Concat(criteria, workParts(s.Work), []summaryPart{
		{title: "Deferred", lines: deferredLines(s)},
		{title: "Fixed", lines: convert(s.Fixed, tracedLine), gist: wording.Count(len(s.Fixed), "finding")},
		{title: "Filtered out", lines: convert(s.Filtered, filteredLine), gist: wording.Count(len(s.Filtered), "finding")},
		{title: "Tokens and cost", lines: convert(s.Spend.Models, spendLine), closing: spendNote(s.Spend), gist: spendTotal(s.Spend)},
		{title: "Timeline", lines: timelineLines(s.Timeline), closing: timeNote(s.Time), gist: timeSaved(s.Time) + " saved"},
	})
}

// criteriaLines puts those that did not pass first, so that they are never the ones left out.
func criteriaLines(criteria []summary.Criterion) []string {
	var short, passed []string
	for _, c := range criteria {
		icon := cmp.Or(map[ledger.Grade]string{ledger.Pass: "✅", ledger.Partial: "⚠️", ledger.Fail: "❌"}[c.Grade], "➖")
		line := fmt.Sprintf("- %s **%s** %s", icon, cmp.Or(c.Grade, "Not graded"), escape.Markdown(escape.Label(c.Text, 300)))
		if c.Evidence != "" {
			line += "\n  - " + escape.Name(c.Model) + ": " + escape.Phrase(c.Evidence)
		}
		if c.Grade == ledger.Pass {
			passed = append(passed, line)
		} else {
			short = append(short, line)
		}
	}
	return append(short, passed...)
}

func deferredLines(s *summary.Summary) []string {
	undone := convert(s.Undone, func(u summary.Undone) string {
		if u.Skip == nil {
			return "- Lane " + escape.Name(u.Lane) + " was not run."
		}
		return "- Lane " + escape.Name(u.Lane) + " was skipped by " + escape.Phrase(saidBy(u.Skip))
	})
	notes := convert(s.Notes, func(note summary.Note) string {
		who, did := "A fix", " discovered: "
		if note.Lane != "" {
			who = "Lane " + escape.Name(note.Lane)
		}
		if note.Deviation {
			did = " deviated: "
		}
		return "- " + who + did + escape.Phrase(note.Text)
	})
	open := convert(s.Open, func(x summary.Finding) string { return tracedLine(x) + " **Still open.**" })
	waived := convert(s.Waived, func(c *ledger.Command) string {
		return "- The verification of lane " + escape.Name(c.Target) + " was waived by " + escape.Phrase(saidBy(c))
	})
	return slices.Concat(open, undone, waived, convert(s.Deferred, tracedLine), notes)
}

func saidBy(c *ledger.Command) string { return c.Actor + ": " + c.Reason }

func tracedLine(x summary.Finding) string {
	source := "the review of the plan"
	if x.Review != nil {
		source = reviewName(x.Review.Wave, &x.Review.Round)
	}
	line := "- " + findingLine(x.Finding) + ", from " + source + "."
	if x.Waiver != "" {
		line += " Waived by " + escape.Phrase(x.Waiver)
	}
	return line
}

func findingLine(x gate.Finding) string {
	line := escape.Phrase(string(x.Severity) + ": " + strings.TrimSuffix(x.Title, "."))
	if x.ID != "" {
		line = escape.Code(x.ID) + " " + line
	}
	if x.Path != "" {
		line += " (" + escape.Code(findingPlace(x)) + ")"
	}
	return line
}

func filteredLine(x ledger.DroppedFinding) string {
	finding := gate.Finding{Severity: x.Severity, Path: x.Path, Line: x.Line, Title: x.Title}
	return "- " + findingLine(finding) + ". Refuted by " + escape.Name(x.By) + ": " + escape.Phrase(x.Why)
}

func spendLine(u ledger.Usage) string {
	return fmt.Sprintf("- %s: %s tokens in, %s out, %s", escape.Name(u.Model), wording.Thousands(u.InputTokens), wording.Thousands(u.OutputTokens), reviewCost(u))
}

func spendTotal(s summary.Spend) string {
	tokens := wording.Thousands(s.Total.Tokens()) + " tokens, "
	switch {
	case len(s.Unpriced) == 0:
		return tokens + reviewCost(s.Total)
	case s.Total.USD == 0:
		return tokens + "cost unknown"
	}
	return tokens + "more than " + reviewCost(s.Total)
}

func spendNote(s summary.Spend) string {
	note := "In all, with reviews and failed tries: " + spendTotal(s) + "."
	if len(s.Unpriced) > 0 {
		note += " No price is set for " + escape.Phrase(wording.List(s.Unpriced)) + "."
	}
	if s.Unaccounted > 0 {
		note += " The figures leave out " + wording.Count(s.Unaccounted, "model run") + " that gave no account." + estimateNote(s.Estimate)
	}
	return note
}

// timelineLines gives the date only where it changes.
func timelineLines(events []summary.Event) []string {
	day := ""
	return convert(events, func(e summary.Event) string {
		at := e.CreatedAt.UTC()
		when := at.Format("15:04")
		if at.Format(time.DateOnly) != day {
			day, when = at.Format(time.DateOnly), at.Format("2006-01-02 15:04 MST")
		}
		return fmt.Sprintf("- %s — %s: %s after %s", when, orderName(e.Order), orderOutcome(e.Order), wording.Span(e.Took))
	})
}

func orderName(order *ledger.Order) string {
	switch order.Kind() {
	case ledger.KindPlanning:
		return "planning"
	case ledger.KindPlanReview:
		return "the review of the plan"
	case ledger.KindDiffReview:
		return roundName(order.WaveNumber(), order.Round())
	case ledger.KindWave:
		return fmt.Sprintf("wave %d (%s)", order.WaveNumber(), escape.Phrase(wording.List(order.LaneIDs())))
	case ledger.KindVerification:
		return "verification"
	case ledger.KindMarkDone:
		return "ticks for work done by hand (" + escape.Phrase(wording.List(order.MarksDone())) + ")"
	}
	if order.Round() == nil {
		return "a fix for verification"
	}
	return fmt.Sprintf("fix %d for %s", order.Round().Number, reviewName(order.WaveNumber(), order.Round()))
}

func orderOutcome(order *ledger.Order) string {
	switch {
	case order.Collided():
		return "met other work in a file"
	case order.Outcome != ledger.Passed:
		return string(order.Outcome)
	case order.Landing != "":
		return "landed as " + wording.Short(order.Landing)
	case len(order.Answers) > 0:
		findings := gate.MergeFindings(order.Answers)
		all := len(findings)
		if all == 0 {
			return "no findings"
		}
		if serious := len(slices.DeleteFunc(findings, func(x gate.Finding) bool { return !x.Serious() })); serious > 0 {
			return fmt.Sprintf("%s (%d serious)", wording.Count(all, "finding"), serious)
		}
		return wording.Count(all, "minor finding")
	}
	return "passed"
}

func timeSaved(t summary.Time) string {
	if t.Saved() == 0 {
		return "no time"
	}
	return wording.Span(t.Saved())
}

func timeNote(t summary.Time) string {
	note := "Against one lane at a time, " + timeSaved(t) + " was saved."
	if t.Serial > 0 {
		note += fmt.Sprintf(" The lanes' own work adds up to %s. Their waves took %s, with queues, set-up and verification.", wording.Span(t.Serial), wording.Span(t.Elapsed))
	}
	return note
}
