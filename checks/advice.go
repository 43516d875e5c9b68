package checks

import (
	"fmt"
	"slices"

	"planlane/engine/command"
	"planlane/engine/escape"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/wording"
)

// showAdvice folds away, for the approver, what the plan's reviewers told the lanes that are still to do.
func (s *scene) showAdvice(body *page) {
	var lines []string
	advice := gate.Advice(&s.Facts)
	for _, lane := range s.Report.Plan.Lanes {
		for _, finding := range advice[lane.ID] {
			if !lane.Done {
				lines = append(lines, "- Lane "+escape.Name(lane.ID)+": "+findingLine(finding))
			}
		}
	}
	if len(lines) == 0 {
		return
	}
	part := summaryPart{
		title: "Advice to lanes", lines: lines, gist: wording.Count(len(lines), "finding"),
		closing: "Each lane's agent is told, and the review of its diff says whether it was dealt with. " + escape.Code(ReviewCheck) + " has the evidence.",
	}
	body.block(part.folded())
}

// waiverLines keep in sight each finding and lane that a maintainer has waived.
func (p Pull) waiverLines(s *scene) (lines []string) {
	var found []gate.Finding
	for i := range p.Record.Commands {
		c := &p.Record.Commands[i]
		lapsed := s != nil && s.Lanes[c.Target] != nil && s.Waived[c.Target] != c
		if c.Verb != command.Waive || c.Effect != ledger.Accepted || lapsed {
			continue
		}
		if found == nil {
			found = everyFinding(p.Record)
		}
		what := "The verification of lane " + escape.Name(c.Target)
		if at := slices.IndexFunc(found, func(x gate.Finding) bool { return x.ID == c.Target }); at >= 0 {
			what = findingLine(found[at])
		}
		lines = append(lines, fmt.Sprintf("- %s, by %s", what, escape.Phrase(saidBy(c))))
	}
	if len(lines) == 0 {
		return nil
	}
	return append([]string{"**Waived**", ""}, lines...)
}

func everyFinding(record *ledger.Record) []gate.Finding {
	findings := []gate.Finding{}
	for _, order := range record.Orders {
		findings = append(findings, gate.MergeFindings(order.Answers)...)
	}
	return findings
}

// clearedLines list the questions that every reviewer cleared, each with the first one's reason.
func clearedLines(judged gate.ReviewVerdict, questions []ledger.Question) (lines []string) {
	for _, question := range judged.Cleared(questions) {
		line := "- " + clearedWords(question)
		index := slices.Index(questions, question)
		at := slices.IndexFunc(judged.Answers, func(a ledger.Answer) bool { return a.Problem == "" && index < len(a.Rulings) })
		if at >= 0 {
			answer := judged.Answers[at]
			line += "\n  - " + escape.Name(answer.Usage.Model) + ": " + escape.Phrase(answer.Rulings[index].Why)
		}
		lines = append(lines, line)
	}
	return lines
}

func clearedWords(question ledger.Question) string {
	who := "a fix"
	if question.Lane != "" {
		who = "lane " + escape.Name(question.Lane)
	}
	switch question.Topic {
	case ledger.EarlierFinding:
		return "Gone since the plan was edited: " + escape.Code(question.Finding.ID) + " " + escape.Phrase(question.Finding.Title)
	case ledger.AdviceTaken:
		return "Dealt with by " + who + ": " + escape.Markdown(escape.Label(question.Finding.Evidence, 200))
	}
	return "Accepted, for " + who + ": " + string(question.Topic)
}

// clearedMarkdown is "" if no question was cleared.
func clearedMarkdown(judged gate.ReviewVerdict, questions []ledger.Question, budget int) string {
	lines := clearedLines(judged, questions)
	if len(lines) == 0 {
		return ""
	}
	return "\n### Cleared by every reviewer\n\n" + summaryPart{lines: lines}.markdown(budget) + "\n"
}
