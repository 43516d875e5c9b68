package checks

import (
	"fmt"
	"strings"

	"planlane/catalog"
	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/state"
	"planlane/engine/summary"
	"planlane/engine/wording"
)

// maxReviewBytes leaves room for a caller's own lines within the 65,535 bytes of a check's text.
const maxReviewBytes = 60_000

// ReviewMarkdown shows a review: the verdict, who really answered and at what
// cost, then the findings, open ones first. waived holds reasons by finding id.
func ReviewMarkdown(v state.ReviewVerdict, waived map[string]string) string {
	return reviewMarkdown(v, waived, maxReviewBytes)
}

func reviewMarkdown(v state.ReviewVerdict, waived map[string]string, limit int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "**%s** %s\n", reviewOutcome(v), escape.Markdown(v.Reason))
	if len(v.Answers) > 0 {
		b.WriteString("\n| Reviewer | Requested | Observed | Family | Requests | Tokens in | Tokens out | Cost |\n|---|---|---|---|--:|--:|--:|--:|\n")
	}
	var blocks []string
	for _, answer := range v.Answers {
		u := answer.Usage
		fmt.Fprintf(&b, "| %s | %s | %s | %s | %d | %d | %d | %s |\n", modelCell(u.Model), modelCell(u.Requested), modelCell(u.Observed),
			modelCell(catalog.Family(u.Observed)), u.Requests, u.InputTokens, u.OutputTokens, summary.Cost(u))
		blocks = append(blocks, fmt.Sprintf("\n%s %s\n", escape.Code(u.Model), escape.Markdown(answerLine(answer))))
	}
	for _, f := range openFirst(v, waived) {
		blocks = append(blocks, findingMarkdown(f, waived))
	}
	for i, block := range blocks {
		if b.Len()+len(block) > limit-200 {
			fmt.Fprintf(&b, "\n… and %d more, which the ledger has.\n", len(blocks)-i)
			break
		}
		b.WriteString(block)
	}
	return b.String()
}

func findingMarkdown(f state.Finding, waived map[string]string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "\n### %s %s: %s\n\n", escape.Code(f.ID), escape.Markdown(escape.ModelText(string(f.Severity))), escape.Title(f.Title, escape.MaxPhrase))
	if f.Path != "" {
		fmt.Fprintf(&b, "At %s.\n\n", escape.Code(f.Place()))
	}
	for _, said := range f.Said {
		fmt.Fprintf(&b, "- %s (%s): %s\n", escape.Code(said.Model), escape.Markdown(escape.ModelText(string(said.Severity))), escape.Markdown(opinionLine(f, said)))
	}
	for _, model := range f.Silent {
		fmt.Fprintf(&b, "- %s did not report this.\n", escape.Code(model))
	}
	if reason, ok := waived[f.ID]; ok {
		fmt.Fprintf(&b, "\nWaived: %s\n", escape.Markdown(escape.ModelText(reason)))
	} else if f.Blocks() {
		fmt.Fprintf(&b, "\nFix it, or a maintainer can comment `/planlane waive %s REASON`.\n", f.ID)
	} else if f.Lane != "" {
		fmt.Fprintf(&b, "\nThis is advice for the agent of lane %s, and needs no person.\n", escape.Name(f.Lane))
	}
	return b.String()
}

// ReviewText shows a review in a terminal.
func ReviewText(v state.ReviewVerdict) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s\n\n", reviewOutcome(v), v.Reason)
	for _, answer := range v.Answers {
		u := answer.Usage
		observed := "no model was observed"
		if u.Observed != "" {
			observed = "answered by " + u.Observed
		}
		fmt.Fprintf(&b, "%s: %s, %d tokens in, %d out, %s\n  %s\n", u.Model, escape.OneLine(observed), u.InputTokens, u.OutputTokens, summary.Cost(u), answerLine(answer))
	}
	for _, f := range openFirst(v, nil) {
		b.WriteString("\n")
		if f.Path != "" {
			b.WriteString(f.Place() + ": ")
		}
		weight := string(f.Severity)
		if f.Lane != "" {
			weight += ", advice for lane " + escape.ModelText(f.Lane)
		}
		fmt.Fprintf(&b, "%s: %s [%s]\n", weight, escape.ModelText(f.Title), f.ID)
		for _, said := range f.Said {
			fmt.Fprintf(&b, "  %s (%s): %s\n", said.Model, said.Severity, opinionLine(f, said))
		}
		if len(f.Silent) > 0 {
			fmt.Fprintf(&b, "  not reported by %s\n", strings.Join(f.Silent, ", "))
		}
	}
	return b.String()
}

// OrderText shows, in a terminal, the order that a plan's reviewers found.
func OrderText(reordered *plan.Report) string {
	return "\nThe reviewers' order: " + OrderSize(reordered) + "\n" + wavesAndWaits(reordered, "  ", escape.OneLine)
}

// OrderMarkdown shows the same with its graph.
func OrderMarkdown(reordered *plan.Report) string {
	text := "\n### The reviewers' order: " + OrderSize(reordered) + "\n\n" + wavesAndWaits(reordered, "", escape.Name)
	if graph := Mermaid(reordered); graph != "" {
		text += "\n" + escape.Fence(graph, "mermaid") + "\n"
	}
	return text
}

func wavesAndWaits(report *plan.Report, indent string, show func(id string) string) string {
	var b strings.Builder
	for i, wave := range report.Waves {
		fmt.Fprintf(&b, "%s%d. %s\n", indent, i+1, strings.Join(wording.Each(wave.Lanes(), show), ", "))
	}
	b.WriteString("\n")
	for _, line := range WaitLines(report, show) {
		b.WriteString(indent + line + "\n")
	}
	return b.String()
}

// OrderJSON is a published format. Its lists are never null.
type OrderJSON struct {
	Summary string `json:"summary"`
	// Waves holds the ids of the lanes that are still to do.
	Waves [][]string            `json:"waves"`
	Waits map[string][]waitJSON `json:"waits"`
}

type waitJSON struct {
	Lane string `json:"lane"`
	Why  string `json:"why"`
}

// NewOrderJSON describes the order that a plan's reviewers found.
func NewOrderJSON(reordered *plan.Report) *OrderJSON {
	order := &OrderJSON{Summary: OrderSize(reordered), Waits: map[string][]waitJSON{}}
	waits := waitsOf(reordered)
	for _, wave := range reordered.Waves {
		order.Waves = append(order.Waves, wave.Lanes())
		for _, id := range wave.Lanes() {
			order.Waits[id] = []waitJSON{}
			for _, w := range waits[id] {
				order.Waits[id] = append(order.Waits[id], waitJSON{w.lane, w.why})
			}
		}
	}
	return order
}

func reviewOutcome(v state.ReviewVerdict) string {
	if v.Passed {
		return "The review passed."
	}
	return "The review has not passed."
}

func openFirst(v state.ReviewVerdict, waived map[string]string) []state.Finding {
	var open, rest []state.Finding
	for _, f := range v.Findings {
		if f.IsOpen(waived) {
			open = append(open, f)
		} else {
			rest = append(rest, f)
		}
	}
	return append(open, rest...)
}

func answerLine(answer ledger.Answer) string {
	if answer.Problem != "" {
		return "does not count: " + escape.ModelText(answer.Problem)
	}
	return "says: " + escape.ModelText(answer.Summary)
}

func opinionLine(f state.Finding, said state.Opinion) string {
	if said.Title != f.Title {
		return escape.ModelText(strings.TrimSuffix(said.Title, ".") + ". " + said.Evidence)
	}
	return escape.ModelText(said.Evidence)
}

func modelCell(id string) string {
	if id == "" {
		return "–"
	}
	return escape.Cell(escape.Clip(id, 100))
}
