package summary_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/state"
	"planlane/engine/summary"
)

const donePlan = "## Criteria\n\n- It adds up\n\n### Task 1: Cart\n\n**Files:** Create: `cart.go`\n\n- [x] Write it\n\nRun: `go test ./...`\n"

var start = time.Date(2027, 1, 4, 23, 0, 0, 0, time.UTC)

// finished is a pull request whose one wave has landed as its head, and which has had these orders since.
func finished(orders ...ledger.Order) *state.State { return finishedWith(nil, orders...) }

func finishedWith(commands []ledger.Command, orders ...ledger.Order) *state.State {
	cfg := config.Default()
	cfg.Classes.Reviewers = []string{"opus48", "sol"}
	tree := &plan.Tree{Kinds: map[string]plan.Kind{"PLAN.md": plan.File}, Content: map[string][]byte{"PLAN.md": []byte(donePlan)}}
	record := &ledger.Record{
		Revisions: []ledger.Revision{{Number: 1, Plan: "PLAN.md", Heads: []ledger.Head{{Commit: "base"}, {Commit: "head"}}}},
		Commands:  append([]ledger.Command{{Verb: command.Run, Revision: 1, Effect: ledger.Accepted}}, commands...),
		Orders: append([]ledger.Order{{
			Work: ledger.Wave{Number: 1, Jobs: [][]string{{"1"}}}, Commit: "base", Landing: "head", Lanes: []ledger.LaneRecord{{ID: "1", Verified: true}},
		}}, orders...),
	}
	for i := range record.Orders {
		order := &record.Orders[i]
		if order.Revision, order.Plan = 1, "PLAN.md"; order.Outcome == "" {
			order.Outcome = ledger.Passed
		}
	}
	return state.Build(record, state.Facts{Pull: state.Pull{Head: "head"}, Config: cfg, Plans: []*plan.Report{rules.Check(tree, "PLAN.md", cfg)}})
}

// review is the final review after this many fixes, with an answer for each reviewer.
func review(fixes int, asked []ledger.ReviewFinding, first, second ledger.Answer) ledger.Order {
	first.Usage.Model, second.Usage.Model = "opus48", "sol"
	first.Usage.Observed, second.Usage.Observed = config.Default().Models["opus48"].ID, config.Default().Models["sol"].ID
	round := ledger.Round{Subject: "final-1-1", Final: true, Number: fixes, To: "head", Findings: asked}
	return ledger.Order{Work: ledger.DiffReview{Round: round}, Answers: []ledger.Answer{first, second}, EndedAt: start}
}

func graded(grades ...ledger.Grade) (answer ledger.Answer) {
	for _, grade := range grades {
		answer.Criteria = append(answer.Criteria, ledger.Criterion{Grade: grade, Evidence: "as seen: " + string(grade)})
	}
	return answer
}

func TestThereIsNoSummaryBeforeTheFinalReviewAnswers(t *testing.T) {
	assert.Nil(t, summary.Of(finished()))
}

func TestACriterionGetsItsWorstGrade(t *testing.T) {
	failedToAnswer := graded(ledger.Pass)
	failedToAnswer.Problem = "it timed out"
	for name, c := range map[string]struct {
		first, second ledger.Answer
		want          ledger.Grade
	}{
		"both pass":             {graded(ledger.Pass), graded(ledger.Pass), ledger.Pass},
		"one doubts":            {graded(ledger.Pass), graded(ledger.Partial), ledger.Partial},
		"one fails it":          {graded(ledger.Fail), graded(ledger.Partial), ledger.Fail},
		"one says both":         {graded(ledger.Pass, ledger.Fail, ledger.Pass), graded(ledger.Pass), ledger.Fail},
		"one is silent":         {graded(ledger.Pass), graded(), ""},
		"silence hides nothing": {graded(), graded(ledger.Partial), ledger.Partial},
		"an unknown grade":      {graded("GREAT"), graded(ledger.Pass), ""},
		"one did not answer":    {graded(ledger.Pass), failedToAnswer, ""},
		"nobody answered":       {failedToAnswer, failedToAnswer, ""},
	} {
		s := summary.Of(finished(review(0, nil, c.first, c.second)))
		require.Len(t, s.Criteria, 1, name)
		assert.Equal(t, c.want, s.Criteria[0].Grade, name)
		assert.Equal(t, c.want == ledger.Pass, len(s.Shortfalls) == 0, "%s: %v", name, s.Shortfalls)
		if c.want != "" {
			assert.Equal(t, "as seen: "+string(c.want), s.Criteria[0].Evidence, name)
		}
	}
}

func TestWhatBecameOfAFinding(t *testing.T) {
	major := ledger.ReviewFinding{Severity: ledger.Major, Path: "cart.go", Line: 7, Title: "The total is off by one"}
	minor, reworded := major, major
	minor.Severity, reworded.Title = ledger.Minor, "The total is off by one cent"
	found := func(x ledger.ReviewFinding) ledger.Answer { return ledger.Answer{Findings: []ledger.ReviewFinding{x}} }
	for name, c := range map[string]struct {
		first, second ledger.Answer
		waived        bool
		want          string
	}{
		"gone":                    {want: "fixed"},
		"still there":             {second: found(major), want: "open"},
		"found in other words":    {first: found(reworded), second: found(major), want: "open"},
		"demoted":                 {first: found(minor), want: "deferred"},
		"waived":                  {first: found(major), waived: true, want: "deferred"},
		"refuted":                 {first: ledger.Answer{Dropped: []ledger.DroppedFinding{{ReviewFinding: major}}}, want: "filtered"},
		"too few read it over":    {first: ledger.Answer{Problem: "it timed out"}, want: "open"},
		"refuted, but seen again": {first: ledger.Answer{Dropped: []ledger.DroppedFinding{{ReviewFinding: major}}}, second: found(major), want: "open filtered"},
	} {
		var waivers []ledger.Command
		if c.waived {
			id := state.MergeFindings([]ledger.Answer{found(major)})[0].ID
			waivers = append(waivers, ledger.Command{Verb: command.Waive, Target: id, Revision: 1, Effect: ledger.Accepted})
		}
		f := finishedWith(waivers, review(0, nil, found(major), ledger.Answer{}), review(1, []ledger.ReviewFinding{major}, c.first, c.second))
		s, got := summary.Of(f), []string{}
		for i, count := range []int{len(s.Open), len(s.Fixed), len(s.Deferred), len(s.Filtered)} {
			for range count {
				got = append(got, []string{"open", "fixed", "deferred", "filtered"}[i])
			}
		}
		assert.Equal(t, "["+c.want+"]", fmt.Sprint(got), name)
	}
}

func TestFailedTriesCountInTheCostAndTheTime(t *testing.T) {
	try := func(fromMinute, toMinute, seconds int, usage ledger.Usage) ledger.Order {
		return ledger.Order{
			Work: ledger.Wave{}, Outcome: ledger.Failed, Lanes: []ledger.LaneRecord{{ID: "9", Seconds: seconds, Usage: usage, Discoveries: []string{"never landed"}}},
			CreatedAt: start.Add(time.Duration(fromMinute) * time.Minute), EndedAt: start.Add(time.Duration(toMinute) * time.Minute),
		}
	}
	priced, free := ledger.Usage{Model: "opus48", InputTokens: 10, OutputTokens: 1, USD: 0.5}, ledger.Usage{Model: "sol", InputTokens: 100}
	final, lost := review(0, nil, ledger.Answer{}, ledger.Answer{}), ledger.Order{Work: ledger.Wave{}, Outcome: ledger.Cancelled, Unaccounted: 2}

	s := summary.Of(finished(try(0, 10, 540, priced), try(2, 5, 120, priced), try(8, 12, 180, free), try(60, 61, 30, ledger.Usage{}), lost, final))
	assert.Equal(t, summary.Time{Serial: 870 * time.Second, Elapsed: 13 * time.Minute}, s.Time, "overlaps count once, and waiting for a person not at all")
	assert.Equal(t, 90*time.Second, s.Time.Saved())
	assert.Equal(t, ledger.Usage{InputTokens: 120, OutputTokens: 2, USD: 1}, s.Spend.Total)
	assert.Equal(t, []string{"sol"}, s.Spend.Unpriced)
	assert.Equal(t, 2, s.Spend.Unaccounted)
	assert.Empty(t, s.Notes)

	assert.Zero(t, summary.Of(finished(try(0, 10, 540, priced), final)).Time.Saved(), "a run that took longer saved nothing")
}
