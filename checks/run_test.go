package checks_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine/command"
	"planlane/engine/dialect"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/state"
	"planlane/engine/summary"
)

// longRun has landed and reviewed each lane as a wave of its own, with much said by every model, and then failed to verify.
func longRun(lanes int, changes ...func(*ledger.Record)) checks.Pull {
	cfg := config.Default()
	cfg.Classes.Executors, cfg.Classes.Reviewers = []string{"opus48"}, []string{"opus48", "sol"}
	words := strings.Repeat("証拠 <b> ", 40)
	answers := func(n int) (all []ledger.Answer) {
		for _, key := range cfg.Classes.Reviewers {
			all = append(all, ledger.Answer{
				Usage:    ledger.Usage{Model: key, Observed: cfg.Models[key].ID, InputTokens: 1000},
				Findings: []ledger.ReviewFinding{{Severity: ledger.Minor, Path: "PLAN.md", Line: 9 * n, Title: words, Evidence: words}},
			})
		}
		return all
	}
	var text strings.Builder
	record := &ledger.Record{PullRequest: 1, Commands: []ledger.Command{{Verb: command.Run, Revision: 1, Effect: ledger.Accepted}}}
	var ids []string
	final := ledger.Order{Outcome: ledger.Passed, Answers: answers(0)}
	verify := ledger.Order{Outcome: ledger.Failed, Commit: "head", Reason: "They failed."}
	for n := 1; n <= lanes; n++ {
		id := fmt.Sprint(n)
		fmt.Fprintf(&text, "### Task %d: Write it\n\n**Files:** Create: `%[1]d.txt`\n\n- [x] Write it\n\nRun: `test -s %[1]d.txt`\n\n", n)
		record.Orders = append(record.Orders,
			ledger.Order{ID: id, Work: ledger.Wave{Number: n, Jobs: [][]string{{id}}}, Outcome: ledger.Passed, Landing: id, Lanes: []ledger.LaneRecord{{ID: id, Discoveries: []string{words}}}},
			ledger.Order{Work: ledger.DiffReview{Wave: n, Round: ledger.Round{Subject: id}}, Outcome: ledger.Passed, Answers: answers(n)})
		ids = append(ids, id)
		verify.Lanes = append(verify.Lanes, ledger.LaneRecord{ID: id, Problem: words, Output: words})
	}
	final.Work = ledger.DiffReview{Round: ledger.Round{Subject: fmt.Sprint("final-1-", lanes), Final: true, Lanes: ids}}
	verify.Work = ledger.Verification{Checks: ledger.Checks{Verify: ids}}
	tree := &plan.Tree{Kinds: map[string]plan.Kind{"PLAN.md": plan.File}, Content: map[string][]byte{"PLAN.md": []byte(text.String())}}
	report := rules.Check(tree, "PLAN.md", cfg)
	record.Revisions = []ledger.Revision{{Number: 1, Plan: "PLAN.md", Digest: report.Plan.Digest, Heads: []ledger.Head{{Commit: "head"}}}}
	record.Orders = append(record.Orders, final, verify)
	for i := range record.Orders {
		record.Orders[i].Revision, record.Orders[i].Plan, record.Orders[i].Digest = 1, "PLAN.md", report.Plan.Digest
	}
	for _, change := range changes {
		change(record)
	}
	facts := state.Facts{Pull: state.Pull{Head: "head", Branch: "work"}, Config: cfg, Plans: []*plan.Report{report}}
	return checks.Pull{State: state.Build(record, facts), Tree: tree}
}

func TestALongRunStaysWithinGitHubsLimits(t *testing.T) {
	pull := longRun(1000)
	pages := []string{pull.Comment()}
	for _, part := range []string{"**Merge:**", "Completion Summary", "Not graded", "which the ledger has", "Tokens and cost", "was saved"} {
		assert.True(t, strings.Contains(pages[0], part), part)
	}
	all := pull.Checks()
	assert.Len(t, all, 34, "the plan, two reviews, thirty lanes and one for them all")
	for _, check := range all {
		pages = append(pages, check.Summary)
	}
	for _, page := range pages {
		assert.LessOrEqual(t, len(page), 65_535)
		assert.Equal(t, strings.Count(page, "<details>"), strings.Count(page, "</details>"))
		assert.True(t, strings.HasSuffix(render(t, page+"\n\nThe end."), "<p>The end.</p>"), "no fence or table is left open")
	}
	assert.Less(t, len(pull.DiffReviewFile()), 400<<10)
	_, err := dialect.Summarize(pull.Tree, pull.Plan.Plan, summary.Of(pull.State).Markdown())
	require.NoError(t, err)
}

func TestLinksToOtherChecksNeverTakeTheCommentPastItsLimit(t *testing.T) {
	pull := longRun(1000)
	pull.Links = checks.Links{Repository: "https://github.com/acme/shop", Checks: map[string]int64{}}
	for id := range int64(30) {
		pull.Links.Checks[fmt.Sprint("planlane / lane ", id, strings.Repeat("&", 230))] = id + 1
	}
	assert.LessOrEqual(t, len(pull.Comment()), 65_535)
}

func TestTheNoteOnCIIsOnlyForLandingsThatStartNone(t *testing.T) {
	pull := longRun(1, func(r *ledger.Record) { r.Orders[0].Landing = "head" })
	pull.ActionOnly = true
	assert.NotContains(t, pull.Comment(), "Approve workflows to run")
	pull.LandingsStartNoCI = true
	assert.Contains(t, pull.Comment(), "Approve workflows to run")
}

func BenchmarkShowALongRun(b *testing.B) {
	for _, lanes := range []int{100, 1000, 10_000} {
		pull := longRun(lanes)
		b.Run(fmt.Sprint(lanes), func(b *testing.B) {
			for b.Loop() {
				pull.Comment()
				pull.Checks()
			}
		})
	}
}
