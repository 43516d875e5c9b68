package review

import (
	"context"
	"errors"
	"strings"
	"sync"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/catalog/harness"
	"planlane/engine/ledger"
)

const confirmBrief = `Another reviewer reports the faults listed below in a change. The repository holds the code with the
change applied. Read the code that each one is about, and decide whether the fault is real.

Refute a finding only if you can point to what shows that it is wrong: the code does not do what it
says, or the case is handled elsewhere. A real fault that seems small to you is still confirmed.
`

const confirmFormat = `
## Your reply

End with one JSON object, and nothing after it. It has one entry for each finding:

    {"verdicts": [{"number": 1, "verdict": "confirmed", "why": "what you read that shows it"}]}

A verdict is confirmed, refuted or unsure.
`

// secondPass has a reviewer of another family than its reporter confirm or drop each serious finding.
type secondPass struct {
	Inspection
	diff *laidOut
	cfg  *config.Config
	base harness.Task
}

// claim is the place of one finding among the answers.
type claim struct{ answer, finding int }

// run changes the answers. Whatever goes wrong, a finding stands.
func (s secondPass) run(ctx context.Context, answers []ledger.Answer) {
	claims := make([][]claim, len(answers))
	for i, answer := range answers {
		judge, found := judgeOf(answers, i)
		for j, finding := range answer.Findings {
			if found && serious(finding) {
				claims[judge] = append(claims[judge], claim{i, j})
			}
		}
	}

	refutations := make([]map[int]string, len(answers))
	var asking sync.WaitGroup
	for judge, list := range claims {
		if len(list) == 0 {
			continue
		}
		usage := &answers[judge].Usage
		task := s.base
		task.Model, task.Spent, task.Prompt = s.cfg.Models[usage.Model], *usage, s.promptFor(list, answers)
		asking.Go(func() {
			refuted, total, _ := ask(ctx, task, parseRefutations)
			// The answer's identity stays that of the reply that it holds.
			total.Observed = usage.Observed
			refutations[judge], *usage = refuted, total
		})
	}
	asking.Wait()

	dropped := map[claim]ledger.DroppedFinding{}
	for judge, list := range claims {
		for n, c := range list {
			if why := refutations[judge][n+1]; why != "" {
				dropped[c] = ledger.DroppedFinding{ReviewFinding: answers[c.answer].Findings[c.finding], By: answers[judge].Usage.Model, Why: why}
			}
		}
	}
	for i := range answers {
		answer := &answers[i]
		var standing []ledger.ReviewFinding
		for j, finding := range answer.Findings {
			if drop, found := dropped[claim{i, j}]; found {
				answer.Dropped = append(answer.Dropped, drop)
			} else {
				standing = append(standing, finding)
			}
		}
		answer.Findings = standing
	}
}

// judgeOf finds the next reviewer that answered, and is of a known family other than the reporter's.
func judgeOf(answers []ledger.Answer, reporter int) (int, bool) {
	own := catalog.Family(answers[reporter].Usage.Observed)
	for offset := 1; offset < len(answers); offset++ {
		i := (reporter + offset) % len(answers)
		if family := catalog.Family(answers[i].Usage.Observed); answers[i].Problem == "" && family != "" && family != own {
			return i, true
		}
	}
	return 0, false
}

func (s secondPass) promptFor(claims []claim, answers []ledger.Answer) string {
	l := newLetter("Second pass", confirmBrief)
	s.quoteWork(l, s.diff)
	l.WriteString("\n## Findings to check\n")
	l.quote("the findings, one to a line", numbered(claims, func(c claim) string { return encodeFinding(answers[c.answer].Findings[c.finding]) }))
	l.WriteString(confirmFormat)
	return l.text()
}

// parseRefutations returns, by number, why each finding that got one plain refutation is wrong.
func parseRefutations(text string) (map[int]string, error) {
	reply, err := findObject(text, "verdicts")
	if err != nil {
		return nil, err
	}
	verdicts := reply.Get("verdicts")
	if !verdicts.IsArray() {
		return nil, errors.New("verdicts is not a list")
	}
	refuted := map[int]string{}
	for _, item := range verdicts.Array() {
		number, why := int(item.Get("number").Int()), ""
		if _, twice := refuted[number]; !twice && strings.EqualFold(strings.TrimSpace(item.Get("verdict").Str), "refuted") {
			why = clip(item.Get("why").Str, maxText)
		}
		refuted[number] = why
	}
	return refuted, nil
}
