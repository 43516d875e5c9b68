package state_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/engine/ledger"
	"planlane/engine/state"
)

var (
	run       = say("run")
	firstWave = wave(ledger.Passed, verified("1"), verified("2"))
)

func TestThePhaseOfEachLane(t *testing.T) {
	oneFails := wave(ledger.Failed, ran("1"), stopped("2", ""))
	oneIsHeld := wave(ledger.Failed, ran("1"), stopped("2", ledger.Held, "other.txt"))
	failsToVerify := verification(ledger.Failed, stopped("1", ledger.Rejected), verified("2"))
	for name, c := range map[string]struct {
		events []event
		phases string
		// failures counts the orders that wait for a person.
		failures int
	}{
		"at first":                  {nil, "to do, to do, to do", 0},
		"at work":                   {[]event{run, wave(open, ran("1"), ran("2"))}, "running, running, to do", 0},
		"cancelled":                 {[]event{run, wave(ledger.Cancelled, ran("1"), ran("2"))}, "cancelled, cancelled, to do", 0},
		"one fails":                 {[]event{run, oneFails}, "reusable, failed, to do", 1},
		"one asks":                  {[]event{run, wave(ledger.Failed, ran("1"), stopped("2", ledger.Asked))}, "reusable, asking, to do", 1},
		"one collides":              {[]event{run, wave(ledger.Failed, ran("1"), stopped("2", ledger.Collided))}, "reusable, waiting, to do", 0},
		"one is held":               {[]event{run, oneIsHeld}, "reusable, held, to do", 1},
		"allowed something else":    {[]event{run, oneIsHeld, say("allow 2 more.txt")}, "reusable, held, to do", 1},
		"allowed all that it wrote": {[]event{run, oneIsHeld, say("allow 2 other.txt")}, "reusable, waiting, to do", 0},
		"retried":                   {[]event{run, oneFails, say("retry 2")}, "reusable, waiting, to do", 0},
		"a passing lane is retried": {[]event{run, oneFails, say("retry 1")}, "waiting, failed, to do", 1},
		"a push after a failure":    {[]event{run, oneFails, push}, "to do, to do, to do", 0},
		"skipped":                   {[]event{say("skip 1 later")}, "skipped, to do, blocked", 0},
		"named after a skip":        {[]event{say("skip 1 later"), say("run 3")}, "skipped, to do, to do", 0},
		"an edit drops a skip":      {[]event{say("skip 1 later"), editPlan}, "to do, to do, to do", 0},
		"done by hand":              {[]event{say("done 2 by me")}, "to do, marking, to do", 0},
		"landed":                    {[]event{run, firstWave}, "verified, verified, to do", 0},
		"a push after a landing":    {[]event{run, firstWave, push}, "landed, landed, to do", 0},
		"verified again":            {[]event{run, firstWave, push, verification(open)}, "verifying, verifying, to do", 0},
		"fails to verify":           {[]event{run, firstWave, push, failsToVerify}, "failed, waiting, to do", 1},
		"waived":                    {[]event{run, firstWave, push, failsToVerify, say("waive 1 flaky")}, "waived, waiting, to do", 0},
		"being mended":              {[]event{run, firstWave, push, failsToVerify, say("retry 1"), repair("1")}, "fixing, waiting, to do", 0},
		"broken by a later wave":    {[]event{run, firstWave, wave(ledger.Failed, ran("3"), stopped("1", ledger.Rejected))}, "broken, verified, waiting", 1},
	} {
		s := build(c.events...)
		var phases []string
		for _, lane := range s.Lanes {
			phases = append(phases, string(lane.Phase))
		}
		assert.Equal(t, c.phases, strings.Join(phases, ", "), name)
		assert.Len(t, s.Failures, c.failures, name)
	}
}

func TestTheStatusOfARunAndWhatItOwes(t *testing.T) {
	for name, c := range map[string]struct {
		events []event
		status state.RunStatus
		owed   string
	}{
		"at first":                 {nil, state.NotRequested, ""},
		"a stop alone":             {[]event{say("stop")}, state.NotRequested, ""},
		"asked for":                {[]event{run}, state.Active, "1 2 3"},
		"some lanes":               {[]event{say("run 2")}, state.Active, "2"},
		"less a skipped one":       {[]event{run, say("skip 2 later")}, state.Active, "1 3"},
		"stopped":                  {[]event{run, say("stop")}, state.Stopped, ""},
		"stopped after a landing":  {[]event{run, firstWave, say("stop")}, state.Stopped, "1 2"},
		"started again":            {[]event{run, say("stop"), run}, state.Active, "1 2 3"},
		"a push":                   {[]event{run, push}, state.Lapsed, "1 2 3"},
		"a retry after a push":     {[]event{run, push, say("retry 1")}, state.Active, "1 2 3"},
		"its maker lost the right": {[]event{run, demote}, state.Lapsed, "1 2 3"},
		"the plan was edited":      {[]event{say("run 2"), editPlan}, state.Outdated, "1 2 3"},
		"dismissed":                {[]event{run, say("dismiss by hand")}, state.Dismissed, "1 2 3"},
		"one wave, at work":        {[]event{say("wave"), wave(open, ran("1"), ran("2"))}, state.Active, "1 2 3"},
		"one wave, landed":         {[]event{say("wave"), firstWave}, state.Served, "1 2 3"},
	} {
		s := build(c.events...)
		assert.Equal(t, c.status, s.Run.Status, name)
		assert.Equal(t, c.owed, strings.Join(s.IDs(func(l *state.Lane) bool { return l.Owed }), " "), name)
	}
}

func TestTheStepOfAWavesReview(t *testing.T) {
	opus, sol := answerOf("opus48"), answerOf("sol")
	objects := answerOf("sol", faultAt(ledger.Major, 1, "Off by one"))
	finding := state.MergeFindings([]ledger.Answer{objects})[0].ID
	twoFixes := []event{reviewed(0, opus, objects), fixed(1), reviewed(1, opus, objects), fixed(2), reviewed(2, opus, objects)}
	for name, c := range map[string]struct {
		events []event
		step   state.Step
		fixes  int
	}{
		"just landed":        {nil, state.ToReview, 0},
		"stopped":            {[]event{say("stop")}, state.ToReview, 0},
		"no finding":         {[]event{reviewed(0, opus, sol)}, state.Clean, 0},
		"one did not answer": {[]event{reviewed(0, opus, failedAnswer("sol"))}, state.Unanswered, 0},
		"asked again":        {[]event{reviewed(0, opus, failedAnswer("sol")), say("review")}, state.ToReview, 0},
		"a finding":          {[]event{reviewed(0, opus, objects)}, state.ToFix, 0},
		"waived":             {[]event{reviewed(0, opus, objects), say("waive " + finding + " known")}, state.Clean, 0},
		"a fix has landed":   {twoFixes[:2], state.ToReview, 1},
		"mended":             {[]event{twoFixes[0], fixed(1), reviewed(1, opus, sol)}, state.Clean, 1},
		"two fixes in vain":  {twoFixes, state.Undecided, 2},
		"one more asked for": {append(twoFixes[:5:5], say("retry "+finding)), state.ToFix, 2},
	} {
		s := build(append([]event{run, firstWave}, c.events...)...)
		require.Len(t, s.Reviews, 1, name)
		assert.Equal(t, c.step, s.Reviews[0].Step, name)
		assert.Equal(t, c.fixes, s.Reviews[0].Fixes, name)
	}
}

func TestTheFinalReviewStandsForTheLastWavesAndTakesOverOpenFindings(t *testing.T) {
	objects := answerOf("sol", faultAt(ledger.Major, 1, "Off by one"))

	s := build(run, firstWave, reviewed(0, answerOf("opus48"), objects), push, run, wave(ledger.Passed, verified("3")))

	require.Equal(t, []*state.Review{s.FinalReview()}, s.Reviews)
	assert.Equal(t, []string{"1", "2", "3"}, s.FinalReview().Round.Lanes)
	assert.Equal(t, objects.Findings, s.FinalReview().Round.Findings)
}

func TestWhoseApprovalCounts(t *testing.T) {
	approve := say("approve")
	for name, c := range map[string]struct {
		events             []event
		ofRevision, ofPlan int
	}{
		"given":          {[]event{approve, approve}, 1, 1},
		"landings":       {[]event{approve, run, firstWave}, 1, 1},
		"revoked":        {[]event{approve, say("revoke")}, 0, 0},
		"a push of code": {[]event{approve, push}, 0, 1},
		"an edit":        {[]event{approve, editPlan}, 0, 0},
	} {
		s := build(c.events...)
		assert.Len(t, s.Approvals.OfRevision, c.ofRevision, name)
		assert.Len(t, s.Approvals.OfPlan, c.ofPlan, name)
	}
}
