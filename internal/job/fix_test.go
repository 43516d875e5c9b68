//go:build linux

package job_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/testkit/fakemodel"
)

var offByOne = ledger.ReviewFinding{Severity: ledger.Major, Path: "b/file", Line: 3, Title: "The total is off by one", Evidence: "It counts from 1."}

// toFix has landed lanes a and b, and orders a fix of b.
func toFix(t *testing.T, round *ledger.Round) *project {
	p := newProject(t, unconfined, twoLanes("test -d a", "grep -q right b/file"), "mkdir a b; echo wrong | tee a/file > b/file")
	p.withBothExecutors()
	p.end(ledger.Passed, outcome{Result: ledger.Result{Lanes: []ledger.LaneRecord{{ID: "b", Usage: ledger.Usage{Model: "scripted-gpt"}}}}})
	p.orderFix([]string{"b"}, round)
	return p
}

func waveRound() *ledger.Round {
	return &ledger.Round{Subject: "wave 1", Number: 1, Lanes: []string{"b"}, Findings: []ledger.ReviewFinding{offByOne}}
}

func TestAFixMendsTheFindingsAndIsProvedLikeALane(t *testing.T) {
	t.Parallel()
	p := toFix(t, waveRound())
	p.fix.Guidance = "Count from 0."
	p.modelRuns("echo nearly > b/file", "echo right > b/file")

	fix, verify := p.lane(0), p.verify()

	require.NoError(t, fix.err)
	require.Len(t, fix.Lanes, 1)
	assert.Equal(t, ledger.FixLane, fix.Lanes[0].ID)
	assert.Equal(t, "scripted-gpt", fix.Lanes[0].Usage.Model, "the model that did the lane")
	for _, want := range []string{"# Fix\n", "- b/\n", "major b/file:3: The total is off by one\nIt counts from 1.", "b works", "test -d a", "Count from 0.", "## Repair"} {
		assert.Contains(t, p.lastPrompt(), want)
	}
	require.NoError(t, verify.err)
	assert.Equal(t, []string{ledger.Fingerprint(fix.Changes)}, verify.Applied)
	assert.Equal(t, []ledger.LaneRecord{{ID: "a", Verified: true}, {ID: "b", Verified: true}, {ID: ledger.FixLane}}, verify.Lanes)
}

func TestTheFirstExecutorFixesWhatTheFinalReviewFound(t *testing.T) {
	t.Parallel()
	p := toFix(t, waveRound())
	p.fix.Round.Final = true
	p.modelRuns("echo right > b/file")

	assert.Equal(t, "claude-scripted", p.lane(0).Lanes[0].Usage.Observed)
}

func TestAFixThatChangesNothingFailsAndTheNextHearsOfIt(t *testing.T) {
	t.Parallel()
	p := toFix(t, waveRound())
	p.fix.Verify = []string{"a"}
	p.modelSays("", fakemodel.Account{Summary: "It looks right to me."}.Reply())

	fix := p.lane(0)
	p.end(ledger.Failed, fix)
	p.lane(0)

	assert.ErrorContains(t, fix.err, "the model changed no file")
	assert.Regexp(t, `(?s)## The last try.*It looks right to me`, p.lastPrompt())

	p.fix.Round = &ledger.Round{Subject: "wave 2", Findings: []ledger.ReviewFinding{offByOne}}
	p.lane(0)

	assert.NotContains(t, p.lastPrompt(), "The last try")
}

func TestAFixStaysInTheFilesOfItsLanes(t *testing.T) {
	t.Parallel()
	p := toFix(t, waveRound())
	p.modelRuns("echo right | tee a/file > b/file")

	assert.Equal(t, []string{"a/file"}, p.lane(0).Lanes[0].Wants)

	p.fix.Allowed = map[string][]string{"b": {"a/file"}}

	assert.NoError(t, p.lane(0).err)
	assert.NoError(t, p.verify().err)
}

func TestAFixWithNoFindingsIsToldWhichVerificationFailed(t *testing.T) {
	t.Parallel()
	p := toFix(t, nil)
	p.earlier = append(p.earlier,
		ledger.Order{Work: ledger.Verification{}, Plan: p.order.Plan, Outcome: ledger.Failed, Reason: "Lane b failed.", Lanes: []ledger.LaneRecord{
			{ID: "a", Verified: true}, {ID: "b", Problem: "the verify command failed", Command: "make check", Output: "want 3, got 4"},
		}},
		ledger.Order{Work: ledger.Fix{}, Plan: p.order.Plan, Outcome: ledger.Failed, Lanes: []ledger.LaneRecord{{ID: ledger.FixLane, Problem: "it ran out of budget"}}})
	p.modelRuns("echo right > b/file")

	require.NoError(t, p.lane(0).err)

	assert.Regexp(t, `(?s)## Failures to fix.*Lane b is not verified.*make check.*want 3, got 4.*## The last try.*it ran out of budget`, p.lastPrompt())
	assert.NotContains(t, p.lastPrompt(), "Lane a is not verified")
}
