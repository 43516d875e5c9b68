package run

import (
	"cmp"
	"fmt"

	"planlane/engine/ledger"
)

// takeRulings turns each question that the reviewer did not clear into its finding. An answer that leaves one out does not count.
func takeRulings(answer *ledger.Answer, questions []ledger.Question) {
	given := map[int]ledger.Ruling{}
	for _, ruling := range answer.Rulings {
		if earlier, twice := given[ruling.Index]; !twice || earlier.Cleared {
			given[ruling.Index] = ruling
		}
	}
	answer.Rulings = nil
	for i, question := range questions {
		ruling, ruled := given[i]
		if !ruled {
			// The rest are still read, so that an objection among them is heard.
			answer.Problem = cmp.Or(answer.Problem, fmt.Sprintf("it did not rule on question %d", i+1))
			continue
		}
		ruling.Why = sanitizeLine(ruling.Why)
		answer.Rulings = append(answer.Rulings, ruling)
		if ruling.Cleared {
			continue
		}
		finding := question.Finding
		if question.Topic != ledger.EarlierFinding {
			finding.Evidence = ruling.Why + "\n" + finding.Evidence
		}
		if ruling.Line > 0 && finding.Path != "" {
			finding.Line = ruling.Line
		}
		answer.Findings = append(answer.Findings, finding)
	}
}
