package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// planPartBytes is what each part may take in the plan, which has room for the whole of all but the largest runs.
const planPartBytes = 100_000

// Markdown is the summary as the plan holds it, less its heading.
func (s *Summary) Markdown() string {
	blocks := []string{s.Head()}
	for _, part := range s.Parts() {
		blocks = append(blocks, "### "+part.Title, part.Markdown(planPartBytes))
	}
	return strings.Join(blocks, "\n\n") + "\n"
}

// Head gives the status and the commits.
func (s *Summary) Head() string {
	status := "Complete — " + s.Date.UTC().Format(time.DateOnly)
	if len(s.Shortfalls) > 0 {
		status = fmt.Sprintf("Partial — %s (%s)", s.Date.UTC().Format(time.DateOnly), strings.Join(s.Shortfalls, "; "))
	}
	if len(s.DoneOnBase) > 0 {
		status += "\n- **Done earlier, and not verified here:** " + escape.Phrase(wording.List(s.DoneOnBase))
	}
	return fmt.Sprintf("- **Status:** %s\n- **Base SHA:** %s\n- **Reviewed at:** %s", status, escape.Markdown(s.Base), escape.Markdown(s.Commit))
}

// Part is a list, which reads better on a phone than a table, and a closing paragraph.
type Part struct {
	Title   string
	Lines   []string
	Closing string
	// Gist stands for a part that the comment folds away. It holds no one else's words.
	Gist string
}

// Markdown shows as many of the lines as fit in budget bytes.
func (part Part) Markdown(budget int) string {
	list, left := wording.Fit(part.Lines, budget)
	if left > 0 {
		list += fmt.Sprintf("\n- … and %d more, which the ledger has", left)
	}
	return cmp.Or(strings.TrimSpace(list+"\n\n"+part.Closing), "None.")
}

// Parts returns all that follows the Head.
func (s *Summary) Parts() []Part {
	criteria := []Part{{Title: "Criteria", Lines: criteriaLines(s.Criteria)}}
	return slices.Concat(criteria, s.Work.Parts(), []Part{
		{Title: "Deferred", Lines: deferredLines(s)},
		{Title: "Fixed", Lines: wording.Each(s.Fixed, tracedLine), Gist: wording.Count(len(s.Fixed), "finding")},
		{Title: "Filtered out", Lines: wording.Each(s.Filtered, filteredLine), Gist: wording.Count(len(s.Filtered), "finding")},
		{Title: "Tokens and cost", Lines: wording.Each(s.Spend.Models, spendLine), Closing: spendNote(s.Spend), Gist: spendTotal(s.Spend)},
		{Title: "Timeline", Lines: timelineLines(s.Timeline), Closing: timeNote(s.Time), Gist: timeSaved(s.Time) + " saved"},
	})
}

// criteriaLines puts those that did not pass first, so that they are never the ones left out.
func criteriaLines(criteria []Criterion) []string {
	var short, passed []string
	for _, c := range criteria {
		icon := cmp.Or(map[ledger.Grade]string{ledger.Pass: "✅", ledger.Partial: "⚠️", ledger.Fail: "❌"}[c.Grade], "➖")
		line := fmt.Sprintf("- %s **%s** %s", icon, cmp.Or(c.Grade, "Not graded"), escape.Title(c.Text, 300))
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

func deferredLines(s *Summary) []string {
	undone := wording.Each(s.Undone, func(u *state.Lane) string {
		if u.Skip == nil {
			return "- Lane " + escape.Name(u.ID) + " was not run."
		}
		return "- Lane " + escape.Name(u.ID) + " was skipped by " + escape.Phrase(SaidBy(u.Skip))
	})
	notes := wording.Each(s.Notes, func(note Note) string {
		who := "A fix"
		did := " discovered: "
		if note.Lane != "" {
			who = "Lane " + escape.Name(note.Lane)
		}
		if note.Deviation {
			did = " deviated: "
		}
		return "- " + who + did + escape.Phrase(note.Text)
	})
	open := wording.Each(s.Open, func(x Finding) string { return tracedLine(x) + " **Still open.**" })
	waived := wording.Each(s.Waived, func(c *ledger.Command) string {
		return "- The verification of lane " + escape.Name(c.Target) + " was waived by " + escape.Phrase(SaidBy(c))
	})
	return slices.Concat(open, undone, waived, wording.Each(s.Deferred, tracedLine), notes)
}

// SaidBy gives a command as who gave it and why.
func SaidBy(c *ledger.Command) string { return c.Actor + ": " + c.Reason }

func tracedLine(x Finding) string {
	source := "the review of the plan"
	if x.Review != nil {
		source = state.ReviewName(x.Review.Wave, x.Review.Round)
	}
	line := "- " + FindingLine(x.Finding) + ", from " + source + "."
	if x.Waiver != "" {
		line += " Waived by " + escape.Phrase(x.Waiver)
	}
	return line
}

// FindingLine shows a finding on one line.
func FindingLine(x state.Finding) string {
	line := escape.Title(string(x.Severity)+": "+strings.TrimSuffix(x.Title, "."), escape.MaxPhrase)
	if x.ID != "" {
		line = escape.Code(x.ID) + " " + line
	}
	if x.Path != "" {
		line += " (" + escape.Code(x.Place()) + ")"
	}
	return line
}

func filteredLine(x ledger.DroppedFinding) string {
	finding := state.Finding{Severity: x.Severity, Path: x.Path, Line: x.Line, Title: x.Title}
	return "- " + FindingLine(finding) + ". Refuted by " + escape.Name(x.By) + ": " + escape.Phrase(x.Why)
}
