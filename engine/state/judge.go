package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/ledger"
)

// ReviewVerdict is the state of the cross-family review.
type ReviewVerdict struct {
	Passed bool
	// Complete is set once enough reviewers have answered, whatever they found.
	Complete bool
	// Reason is one sentence. It holds no model's words.
	Reason string
	// Families answered, by the model ids that the gateway observed.
	Families []string
	// Answers holds the answer that stands for each reviewer that was asked, in the config's order.
	Answers  []ledger.Answer
	Findings []Finding
	// Open are the blocker and major findings for a person that nobody waived.
	Open []Finding
	// Unanswered lists the reviewers whose answer the gate still needs.
	Unanswered []string
}

// JudgeReview applies the review gate to answers, oldest first. A reviewer's
// first good answer stands, so asking again cannot shake off a finding.
//
// Of two families at least one differs from the author's, so that rule needs no check of its own.
func JudgeReview(cfg *config.Config, answers []ledger.Answer, waivers map[string]string) ReviewVerdict {
	standing := map[string]ledger.Answer{}
	// objected holds the reviewers that found something serious, even in an answer that does not count.
	objected := map[string]bool{}
	var good []ledger.Answer
	for _, answer := range answers {
		key := answer.Usage.Model
		earlier, asked := standing[key]
		if asked && earlier.Problem == "" || !slices.Contains(cfg.Classes.Reviewers, key) {
			continue
		}
		answer.Problem = cmp.Or(answer.Problem, identityProblem(cfg.Models[key], answer.Usage.Observed))
		standing[key] = answer
		objected[key] = objected[key] || slices.ContainsFunc(answer.Findings, func(x ledger.ReviewFinding) bool {
			return rank(x.Severity) <= rank(ledger.Major)
		})
		if answer.Problem == "" {
			good = append(good, answer)
		}
	}

	v := ReviewVerdict{Findings: MergeFindings(good)}
	for _, key := range cfg.Classes.Reviewers {
		answer, asked := standing[key]
		if asked {
			v.Answers = append(v.Answers, answer)
		}
		if !asked || answer.Problem != "" {
			v.Unanswered = append(v.Unanswered, key)
		} else if family := catalog.Family(answer.Usage.Observed); family != "" {
			v.Families = append(v.Families, family)
		}
	}
	slices.Sort(v.Families)
	v.Families = slices.Compact(v.Families)
	for _, finding := range v.Findings {
		if finding.IsOpen(waivers) {
			v.Open = append(v.Open, finding)
		}
	}
	needed := max(cfg.ReviewFamiliesMin, 2)
	if cfg.Classes.AllReviewers && len(v.Families) >= needed {
		// An optional reviewer may be absent, but its objection must be heard.
		v.Unanswered = slices.DeleteFunc(v.Unanswered, func(key string) bool { return !objected[key] })
	}

	v.Complete = len(v.Unanswered) == 0 && len(v.Families) >= needed

	switch {
	case len(cfg.Classes.Reviewers) == 0:
		v.Reason = "No reviewers are configured."
	case len(v.Unanswered) > 0 && (!cfg.Classes.AllReviewers || len(v.Families) >= needed):
		v.Reason = fmt.Sprintf("No answer that counts came from %s.", strings.Join(v.Unanswered, ", "))
	case len(v.Families) < needed:
		v.Reason = fmt.Sprintf("The review needs %d model families, and %d answered (%s).", needed, len(v.Families), cmp.Or(strings.Join(v.Families, ", "), "none"))
	case len(v.Open) == 1:
		v.Reason = "1 blocker or major finding is open."
	case len(v.Open) > 1:
		v.Reason = fmt.Sprintf("%d blocker or major findings are open.", len(v.Open))
	case slices.ContainsFunc(v.Findings, func(x Finding) bool { return x.Lane != "" }):
		v.Passed = true
		v.Reason = fmt.Sprintf("%d model families reviewed (%s), and what they found needs no person.", len(v.Families), strings.Join(v.Families, ", "))
	default:
		v.Passed = true
		v.Reason = fmt.Sprintf("%d model families reviewed (%s), and no blocker or major finding is open.", len(v.Families), strings.Join(v.Families, ", "))
	}
	return v
}

// Cleared returns those of the review's questions that left no finding, once enough reviewers have answered.
func (v ReviewVerdict) Cleared(questions []ledger.Question) []ledger.Question {
	if !v.Complete {
		return nil
	}
	found := map[string]bool{}
	for _, finding := range v.Findings {
		found[finding.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(questions), func(q ledger.Question) bool { return found[q.Finding.ID] })
}

// OpenFindings returns the open findings as a job is told them.
func (v ReviewVerdict) OpenFindings() (findings []ledger.ReviewFinding) {
	for _, open := range v.Open {
		findings = append(findings, open.Reported())
	}
	return findings
}

func identityProblem(model catalog.Model, observed string) string {
	switch {
	case observed == "":
		return "the provider's replies named no model"
	case !model.IsNamedBy(observed):
		return fmt.Sprintf("%.100q answered in place of %s", observed, model.ID)
	}
	return ""
}
