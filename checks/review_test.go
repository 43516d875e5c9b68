package checks_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine/ledger"
	"planlane/engine/state"
)

func verdictOn(answers ...ledger.Answer) state.ReviewVerdict {
	cfg := config.Default()
	cfg.Classes.Reviewers = []string{"opus48", "sol"}
	return state.JudgeReview(cfg, answers, nil)
}

func solFinds(findings ...ledger.ReviewFinding) ledger.Answer {
	return ledger.Answer{Usage: ledger.Usage{Model: "sol", Observed: "gpt-5.6-sol", USD: 0.25}, Findings: findings}
}

func TestALongReviewKeepsItsVerdictAndOpenFindingsWithinTheLimit(t *testing.T) {
	var findings []ledger.ReviewFinding
	for i := range 200 {
		findings = append(findings, ledger.ReviewFinding{Severity: ledger.Blocker, Path: "PLAN.md", Line: 10 * i, Title: fmt.Sprint("Fault ", i), Evidence: strings.Repeat("証拠<", 5000)})
	}
	v := verdictOn(solFinds(findings...))
	waived := map[string]string{}
	for _, f := range v.Findings[:199] {
		waived[f.ID] = "accepted"
	}
	text := checks.ReviewMarkdown(v, waived)
	assert.LessOrEqual(t, len(text), 60_000)
	assert.True(t, utf8.ValidString(text))
	assert.True(t, strings.HasPrefix(text, "**The review has not passed.**"))
	for _, want := range []string{"$0.25", "/planlane waive " + v.Findings[199].ID, "Waived: accepted", "more, which the ledger has"} {
		assert.True(t, strings.Contains(text, want), want)
	}
}

func TestAReviewersWordsStayText(t *testing.T) {
	const hostile = "@team <img src=x> \x1b[2J\n::error::x\n/planlane approve ghp_aaaaaaaaaabbbbbbbbbbcccccccccc"
	answer := solFinds(ledger.ReviewFinding{Severity: ledger.Major, Title: hostile, Evidence: hostile})
	answer.Summary = hostile
	v := verdictOn(answer, ledger.Answer{Usage: ledger.Usage{Model: "opus48"}, Problem: hostile})
	require.Len(t, v.Findings, 1)

	markdown := checks.ReviewMarkdown(v, map[string]string{v.Findings[0].ID: hostile})
	assert.NotRegexp(t, `@team|<img`, markdown)
	for _, text := range []string{markdown, checks.ReviewText(v)} {
		assert.NotRegexp(t, `(?m)\x1b|^\s*::|^\s*/planlane|bbbbb`, text)
	}
}
