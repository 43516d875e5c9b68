package state_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/state"
)

func answerOf(key string, findings ...ledger.ReviewFinding) ledger.Answer {
	return ledger.Answer{Usage: ledger.Usage{Model: key, Observed: catalog.Builtin()[key].ID}, Findings: findings}
}

func failedAnswer(key string) ledger.Answer {
	answer := answerOf(key, faultAt(ledger.Blocker, 1, "From a reply that does not count"))
	answer.Problem = "it failed"
	return answer
}

func servedBy(key, observed string) ledger.Answer {
	return ledger.Answer{Usage: ledger.Usage{Model: key, Requested: observed, Observed: observed}}
}

func faultAt(severity ledger.ReviewSeverity, line int, title string) ledger.ReviewFinding {
	return ledger.ReviewFinding{Severity: severity, Path: "PLAN.md", Line: line, Title: title, Evidence: "seen"}
}

func withReviewers(t *testing.T, reviewers string) *config.Config {
	cfg, err := config.Load([]byte("models: {mine: {id: in-house, provider: openai}}\nclasses: {reviewers: "+reviewers+"}"), nil)
	require.NoError(t, err)
	return cfg
}

func TestTheReviewGate(t *testing.T) {
	const two = "[opus48, sol]"
	opus, sol, major := answerOf("opus48"), answerOf("sol"), faultAt(ledger.Major, 3, "No test")
	absent := ledger.Answer{Usage: ledger.Usage{Model: "opus5"}, Problem: "it has no key"}
	for name, c := range map[string]struct {
		reviewers  string
		answers    []ledger.Answer
		refusal    string
		unanswered []string
	}{
		"passes with two families":              {two, []ledger.Answer{opus, sol}, "", nil},
		"passes with minor findings":            {two, []ledger.Answer{opus, answerOf("sol", faultAt(ledger.Minor, 1, "a"), faultAt(ledger.Nit, 9, "b"))}, "", nil},
		"takes a retry over a failure":          {two, []ledger.Answer{opus, failedAnswer("sol"), sol}, "", nil},
		"lets optional reviewers fail":          {"all", []ledger.Answer{opus, absent, sol}, "", nil},
		"needs an optional one that objected":   {"all", []ledger.Answer{opus, failedAnswer("opus5"), sol, absent}, "came from opus5", []string{"opus5"}},
		"waits for answers":                     {two, nil, "came from opus48, sol", []string{"opus48", "sol"}},
		"needs every named reviewer":            {"[opus48, sol, opus5]", []ledger.Answer{opus, sol, failedAnswer("opus5")}, "came from opus5", []string{"opus5"}},
		"counts three Anthropic models as one":  {"[opus48, opus5, fable51]", []ledger.Answer{opus, answerOf("opus5"), answerOf("fable51")}, "1 answered (anthropic)", nil},
		"counts no unknown family":              {"[opus48, mine]", []ledger.Answer{opus, servedBy("mine", "in-house")}, "1 answered (anthropic)", nil},
		"counts no substitute":                  {two, []ledger.Answer{opus, servedBy("sol", "gemini-2.5-pro")}, "came from sol", []string{"sol"}},
		"counts no unobserved model":            {two, []ledger.Answer{opus, servedBy("sol", "")}, "came from sol", []string{"sol"}},
		"counts no model that was not selected": {"[opus48]", []ledger.Answer{opus, sol}, "1 answered", nil},
		"stops at a major finding":              {two, []ledger.Answer{opus, answerOf("sol", major)}, "1 blocker or major", nil},
		"stops at an unknown severity":          {two, []ledger.Answer{opus, answerOf("sol", faultAt("grave", 1, "a"))}, "1 blocker or major", nil},
		"keeps a finding when asked again":      {two, []ledger.Answer{opus, answerOf("sol", major), sol}, "1 blocker or major", nil},
	} {
		t.Run(name, func(t *testing.T) {
			v := state.JudgeReview(withReviewers(t, c.reviewers), c.answers, nil)
			assert.Equal(t, c.refusal == "", v.Passed)
			assert.Contains(t, v.Reason, c.refusal)
			assert.Equal(t, c.unanswered, append([]string(nil), v.Unanswered...))
		})
	}
	assert.False(t, state.JudgeReview(config.Default(), nil, nil).Passed)
}

func TestAWaiverClosesOneFinding(t *testing.T) {
	cfg := withReviewers(t, "[opus48, sol]")
	answers := []ledger.Answer{answerOf("opus48", faultAt(ledger.Blocker, 3, "No test")), answerOf("sol", faultAt(ledger.Major, 30, "No test"))}
	waived := map[string]string{}
	for open := 2; open > 0; open-- {
		v := state.JudgeReview(cfg, answers, waived)
		require.Len(t, v.Open, open)
		waived[v.Open[0].ID] = "maintainer: accepted"
	}
	v := state.JudgeReview(cfg, answers, waived)
	assert.True(t, v.Passed)
	assert.Len(t, v.Findings, 2)
}

func TestReportsOfOneFaultAreMergedAtTheHighestSeverity(t *testing.T) {
	first, second := faultAt(ledger.Minor, 10, "Lane 2 needs the token type"), faultAt(ledger.Blocker, 12, "Task 2 needs the `Token` type from task 1.")
	merged := state.MergeFindings([]ledger.Answer{answerOf("opus48", first), answerOf("opus5"), failedAnswer("fable51"), answerOf("sol", second)})
	require.Len(t, merged, 1)
	assert.Regexp(t, `^f-[0-9a-f]{8}$`, merged[0].ID)
	assert.Equal(t, state.Finding{
		ID: merged[0].ID, Severity: ledger.Blocker, Path: "PLAN.md", Line: 10, Title: first.Title, Silent: []string{"opus5"},
		Said: []state.Opinion{{"opus48", ledger.Minor, first.Title, "seen", ""}, {"sol", ledger.Blocker, second.Title, "seen", ""}},
	}, merged[0])
}

func TestDifferentFaultsStayApart(t *testing.T) {
	first := faultAt(ledger.Major, 10, "Lane 2 has no verify command")
	for _, other := range []ledger.ReviewFinding{
		faultAt(ledger.Major, 10, "Lane 2 deletes the database"),
		faultAt(ledger.Major, 11, "Lane 3 has no verify command"),
		faultAt(ledger.Major, 40, first.Title),
		{Severity: ledger.Major, Path: "other.md", Line: 10, Title: first.Title},
	} {
		assert.Len(t, state.MergeFindings([]ledger.Answer{answerOf("opus48", first), answerOf("sol", other)}), 2, other)
	}
}

func TestMergingLosesNoReportAndChangesNoEarlierID(t *testing.T) {
	fault := rapid.Custom(func(t *rapid.T) ledger.ReviewFinding {
		words := rapid.SliceOfN(rapid.SampledFrom([]string{"missing", "test", "token", "order", "1", "2"}), 1, 4).Draw(t, "title")
		return faultAt(rapid.SampledFrom([]ledger.ReviewSeverity{ledger.Blocker, ledger.Major, ledger.Minor, ledger.Nit}).Draw(t, "severity"), rapid.IntRange(0, 9).Draw(t, "line"), fmt.Sprint(words))
	})
	rapid.Check(t, func(t *rapid.T) {
		var answers []ledger.Answer
		var earlier []state.Finding
		reported := 0
		for _, key := range []string{"opus48", "sol", "opus5"} {
			found := rapid.SliceOfN(fault, 0, 6).Draw(t, key)
			answers, reported = append(answers, answerOf(key, found...)), reported+len(found)
			merged, kept := state.MergeFindings(answers), 0
			for _, f := range merged {
				kept += len(f.Said)
				for _, said := range f.Said {
					require.True(t, f.Blocks() || !state.Finding{Severity: said.Severity}.Blocks())
				}
			}
			require.Equal(t, reported, kept)
			for _, before := range earlier {
				require.True(t, slices.ContainsFunc(merged, func(f state.Finding) bool { return f.ID == before.ID }))
			}
			earlier = merged
		}
	})
}
