package run

import (
	"cmp"
	"fmt"
	"slices"

	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// Answers returns one answer, fit to be stored, for each reviewer that the order asked.
func Answers(order *ledger.Order, results Results) []ledger.Answer {
	result, reviewers := reviewResult(order, results)
	return withRulings(answersOf(order, result, reviewers), order.Panel().Questions)
}

// reviewResult returns the result of the job in which reviewers work for the order, and whom that job may have asked.
func reviewResult(order *ledger.Order, results Results) (_ ledger.Result, reviewers []string) {
	if order.IsReview() {
		return results.of(order.ID, ledger.ReviewArtifact), order.Panel().Reviewers
	}
	verify := results.of(order.ID, ledger.VerifyArtifact)
	if verify.Order == order.ID && len(verify.Answers) == 0 {
		return verify, nil
	}
	return verify, order.Ahead.Reviewers
}

func answersOf(order *ledger.Order, result ledger.Result, reviewers []string) []ledger.Answer {
	answers := make([]ledger.Answer, len(reviewers))
	for i, key := range reviewers {
		answer := ledger.Answer{Usage: ledger.Usage{Model: key}, Problem: cmp.Or(result.Problem, "it gave no answer")}
		if at := slices.IndexFunc(result.Answers, func(a ledger.Answer) bool { return a.Usage.Model == key }); at >= 0 {
			answer = result.Answers[at]
		}
		if len(answer.Findings) > maxFindings {
			// Cutting the list could drop a blocker.
			answer.Findings = nil
			answer.Problem = fmt.Sprintf("it reported more than %d findings", maxFindings)
		}
		answer.Usage = sanitizeUsage(answer.Usage)
		answer.Problem = sanitize(answer.Problem, maxLineBytes)
		answer.Summary = sanitize(answer.Summary, maxEvidenceBytes)
		answer.Findings = sanitizeList(answer.Findings, maxFindings, sanitizeFinding)
		if !order.Is(ledger.KindPlanReview) {
			// No lane is left to advise of a fault in its diff.
			for i := range answer.Findings {
				answer.Findings[i].Lane = ""
			}
		}
		answer.Needs = sanitizeNeeds(answer.Needs)
		answer.Rulings = sanitizeList(answer.Rulings, maxRulings, func(x ledger.Ruling) ledger.Ruling {
			x.Why = sanitizeLine(x.Why)
			return x
		})
		answer.Dropped = sanitizeList(answer.Dropped, maxFindings, func(x ledger.DroppedFinding) ledger.DroppedFinding {
			return ledger.DroppedFinding{ReviewFinding: sanitizeFinding(x.ReviewFinding), By: sanitizeLine(x.By), Why: sanitizeLine(x.Why)}
		})
		// The more criteria, the less of each one's evidence.
		evidence := min(maxLineBytes, maxGradeBytes/max(len(answer.Criteria), 1))
		answer.Criteria = sanitizeList(answer.Criteria, plan.MaxLanes, func(x ledger.Criterion) ledger.Criterion {
			return ledger.Criterion{Index: x.Index, Grade: ledger.Grade(sanitize(string(x.Grade), 2*len(ledger.Partial))), Evidence: sanitize(x.Evidence, evidence)}
		})
		answers[i] = answer
	}
	return answers
}

func withRulings(answers []ledger.Answer, questions []ledger.Question) []ledger.Answer {
	for i := range answers {
		takeRulings(&answers[i], questions)
	}
	return answers
}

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
		answer.Findings = append(slices.Clip(answer.Findings), finding)
	}
}
