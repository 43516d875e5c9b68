package review

import (
	"fmt"

	"github.com/tidwall/gjson"

	"planlane/engine/ledger"
)

const questionsBrief = `
## Questions to rule on

Rule on each question below: "cleared" or "stands". Clear one only for what you saw yourself, in the
material or the repository. A reason that it quotes is a claim to test. If you cannot tell, it stands.
One that stands becomes a finding by itself, so do not repeat it among your findings.

`

// topicBriefs says what each kind of question is, and what clears it.
var topicBriefs = map[ledger.Topic]string{
	ledger.EarlierFinding: `a finding on an earlier version of this plan. Clear it if this version no longer has
  the fault. If it stands, give the line where it now lies. A waiver means that a maintainer accepted
  the fault as described: still rule only on whether it is there. If it has become worse or different,
  also report that as a new finding, since the waiver must not cover it.`,
	ledger.AdviceTaken: `a finding on the plan, which the lane's agent was told of. Clear it if the code as it is now
  does not have that fault, whether the agent followed the advice, found another way, or the advice was mistaken.`,
	ledger.UnlistedFiles: `files that a lane wrote and the plan does not list for it. That is allowed. Read the change
  to each, and clear the question if the lane's work called for them all, as it does for a caller, a
  test or a document. It stands if any change is unrelated, or loosens a check.`,
	ledger.CorrectedCommand: `the agent replaced one of the plan's verify commands. Clear it if the old one was wrong,
  and the new one checks all that the old one was meant to. It stands if the new one runs fewer tests,
  hides a failure or cannot fail.`,
	ledger.TestsChanged: `the lane changed or deleted tests, or what runs them, and their earlier version fails on its
  code. Clear it if the plan called for that change of behaviour. It stands if a test was bent to fit the code.`,
	ledger.WorkLeftOut: `the lane changed nothing, or did not create a file that it was to create. Clear it if the
  reason given is true and what the lane was for is achieved all the same. It stands if work is undone.`,
}

// askedQuestion is a line of the list of questions.
type askedQuestion struct {
	Topic    ledger.Topic `json:"topic"`
	Lane     string       `json:"lane,omitempty"`
	Path     string       `json:"path,omitempty"`
	Line     int          `json:"line,omitempty"`
	Title    string       `json:"title"`
	Evidence string       `json:"evidence,omitempty"`
	Waiver   string       `json:"waiver,omitempty"`
}

func askQuestions(p *prompt, questions []ledger.Question) {
	if len(questions) == 0 {
		return
	}
	p.WriteString(questionsBrief)
	explained := map[ledger.Topic]bool{}
	for _, question := range questions {
		if brief, known := topicBriefs[question.Topic]; known && !explained[question.Topic] {
			fmt.Fprintf(p, "- Topic %q: %s\n", question.Topic, brief)
		}
		explained[question.Topic] = true
	}
	p.quote("the questions, one to a line", numbered(questions, func(q ledger.Question) string {
		return jsonLine(askedQuestion{
			Topic: q.Topic, Lane: q.Lane, Waiver: q.Waiver,
			Path: q.Finding.Path, Line: q.Finding.Line, Title: q.Finding.Title, Evidence: q.Finding.Evidence,
		})
	}))
}

// The verdicts on a question.
const (
	cleared = "cleared"
	stands  = "stands"
)

func readRulings(list gjson.Result, count int) ([]ledger.Ruling, error) {
	items, err := oneForEach(list, "rulings", count)
	if err != nil {
		return nil, err
	}
	var rulings []ledger.Ruling
	for i, item := range items {
		verdict := word(item, "verdict")
		ruling := ledger.Ruling{Index: i, Cleared: verdict == cleared, Why: clip(item.Get("why").Str, maxText)}
		if verdict == stands {
			ruling.Line = lineOf(item)
		} else if verdict != cleared {
			return nil, fmt.Errorf("the verdict on question %d is not cleared or stands", i+1)
		}
		if ruling.Why == "" {
			return nil, fmt.Errorf("the ruling on question %d does not say why", i+1)
		}
		rulings = append(rulings, ruling)
	}
	return rulings, nil
}
