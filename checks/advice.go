package checks

import (
	"fmt"
	"slices"

	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/engine/summary"
	"planlane/engine/wording"
)

// showAdvice folds away, for the approver, what the plan's reviewers told the lanes that are still to do.
func (p Pull) showAdvice(body *page) {
	var lines []string
	for _, lane := range p.Lanes {
		for _, finding := range lane.Advice {
			if !lane.Done {
				lines = append(lines, "- Lane "+escape.Name(lane.ID)+": "+summary.FindingLine(finding))
			}
		}
	}
	if len(lines) == 0 {
		return
	}
	part := summary.Part{
		Title: "Advice to lanes", Lines: lines, Gist: wording.Count(len(lines), "finding"),
		Closing: "Each lane's agent is told, and the review of its diff says whether it was dealt with. " + escape.Code(ReviewCheck) + " has the evidence.",
	}
	body.block(folded(part))
}

// waiverLines keep in sight each finding and lane that a maintainer has waived.
func (p Pull) waiverLines() (lines []string) {
	for _, waiver := range p.StandingWaivers() {
		what := "The verification of lane " + escape.Name(waiver.Target)
		if waiver.Finding != nil {
			what = summary.FindingLine(*waiver.Finding)
		}
		lines = append(lines, fmt.Sprintf("- %s, by %s", what, escape.Phrase(summary.SaidBy(waiver.Command))))
	}
	if len(lines) == 0 {
		return nil
	}
	return append([]string{"**Waived**", ""}, lines...)
}

// clearedLines list the questions that every reviewer cleared, each with the first one's reason.
func clearedLines(judged state.ReviewVerdict, questions []ledger.Question) (lines []string) {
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
		return "Gone since the plan was edited: " + escape.Code(question.Finding.ID) + " " + escape.Title(question.Finding.Title, escape.MaxPhrase)
	case ledger.AdviceTaken:
		return "Dealt with by " + who + ": " + escape.Markdown(escape.Label(question.Finding.Evidence, 200))
	}
	return "Accepted, for " + who + ": " + string(question.Topic)
}

// clearedMarkdown is "" if no question was cleared.
func clearedMarkdown(judged state.ReviewVerdict, questions []ledger.Question, budget int) string {
	lines := clearedLines(judged, questions)
	if len(lines) == 0 {
		return ""
	}
	return "\n### Cleared by every reviewer\n\n" + summary.Part{Lines: lines}.Markdown(budget) + "\n"
}
