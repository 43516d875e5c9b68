package scenario

import (
	"testing"

	"planlane/catalog/config"
	"planlane/engine"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/run"
	"planlane/engine/state"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// reviewAhead does what a verify job does that has the reviewers' keys, with the real engine's foresight.
func (w *world) reviewAhead(pull int, order *ledger.Order, made results) {
	verify := made[ledger.VerifyArtifact]
	if w.ahead == nil || verify == nil || verify.Problem != "" || len(order.Ahead.Reviewers) == 0 {
		return
	}
	cfg, err := config.Load([]byte(w.File("main", config.Path)), nil)
	require.NoError(w, err)
	files := simTree{}
	for path, file := range w.Files(order.Commit) {
		files[path] = file.Content
	}
	checkOut := func(commit string) (engine.Checkout, error) {
		tree := &plan.Tree{Kinds: map[string]plan.Kind{}, Content: map[string][]byte{}}
		for path, text := range files {
			tree.Kinds[path], tree.Content[path] = plan.File, []byte(text)
		}
		reports, err := rules.CheckAll(tree, []string{order.Plan}, cfg, func([]string) error { return nil })
		return engine.Checkout{Commit: commit, Tree: tree, Plan: reports[0]}, err
	}
	foresight := engine.Foresight{Record: w.record(pull), Config: cfg, Order: order}
	foresight.Land = func(landing *run.Landing) (engine.Checkout, error) {
		files = files.with(landing.Changes)
		return checkOut("the landing of " + order.ID)
	}
	foresight.Before, err = checkOut(order.Commit)
	require.NoError(w, err)
	foresight.Results, err = w.resultsReader(made).Finished(order, 0, state.Pull{Head: order.Commit})
	require.NoError(w, err)
	review, _, err := foresight.NextReview()
	require.NoError(w, err)
	if review != nil {
		verify.Answers = w.ahead(order, review, files)
		verify.Reviewed = review.Work.(ledger.DiffReview).Fingerprint()
	}
}

// resultsReader has these results as those of run 0.
func (w *world) resultsReader(made results) run.Reader {
	read := func(runID int64, _ []string) (run.Results, error) {
		left := made
		if runID != 0 {
			left = w.results[w.Run(runID).Inputs["order"]]
		}
		all := run.Results{}
		for name, result := range left {
			all[name] = *result
		}
		return all, nil
	}
	return run.Reader{Results: read, Moved: func(_, _ string) (map[string]bool, error) { return nil, nil }}
}

// scriptedAhead has reviewers answer in the verify job as they would in a job of their own.
func (w *world) scriptedAhead(_, review *ledger.Order, _ simTree) []ledger.Answer {
	made := w.passingResults(review)
	if w.jobs != nil {
		w.jobs(review, made)
	}
	return made[ledger.ReviewArtifact].Answers
}

func reviewingAhead(t *testing.T, settings string) *world {
	t.Parallel()
	w := newWorld(t, newAction, settings, false)
	w.ahead = w.scriptedAhead
	return w
}

func (w *world) spent() ledger.Usage { return state.SpendOf(w.record(w.pull)).Spent }

func TestReviewsDoneAheadNeedNoRunAndAreChargedOnce(t *testing.T) {
	w := reviewingAhead(t, models)
	w.running()
	w.settle()

	w.wantStatus("success", "Every lane")
	assert.Zero(w, w.dispatched("inspect"))
	assert.Contains(w, w.File(ledger.Branch, ledger.DiffReviewPath(w.pull)), "The plan is sound.")
	w.wantComment("the review of wave 1: no findings\n")
	assert.Equal(w, (3+3*2)*usage("").Tokens(), w.spent().Tokens(), "three lanes, and three reviews by two models")
}

func TestAFindingMadeAheadHoldsTheNextWaveUntilItIsFixed(t *testing.T) {
	w := reviewingAhead(t, models)
	w.running()
	w.jobs = finding(ledger.ReviewFinding{Severity: ledger.Blocker, Path: "cart.txt", Line: 1, Title: "The total is wrong"})
	w.next()

	require.Len(w, w.openOrders(), 1)
	require.Equal(w, ledger.KindFix, w.openOrders()[0].Kind())
	assert.Equal(w, "The total is wrong", w.openOrders()[0].Round().Findings[0].Title)

	w.jobs = nil
	w.settle()
	w.wantStatus("success", "Every lane")
	assert.Zero(w, w.dispatched("inspect"), "the fix was reviewed ahead too")
}

func TestReviewersRuleAheadOnWhatTheWaveItselfRaised(t *testing.T) {
	w := reviewingAhead(t, models)
	w.running()
	w.jobs = func(order *ledger.Order, made results) {
		if lane := made[ledger.LaneArtifact(0)]; lane != nil {
			lane.Changes = append(lane.Changes, written("unlisted.txt", "more\n"))
		}
		if review := made[ledger.ReviewArtifact]; review != nil {
			require.Len(w, order.Panel().Questions, 1)
			review.Answers[0].Rulings[0].Cleared = false
		}
	}
	w.next()

	assert.Zero(w, w.dispatched("inspect"))
	assert.Contains(w, w.openOrders()[0].Round().Findings[0].Title, "The unlisted files of lane 1")
}

func TestAReviewDoneAheadCountsForNoOtherBrief(t *testing.T) {
	w := reviewingAhead(t, models)
	w.running()
	wave := w.queued()[0]
	w.runJobs(wave)
	made := w.results[wave.Inputs["order"]]
	made[ledger.VerifyArtifact].Reviewed = ledger.DiffReview{Wave: 1}.Fingerprint()
	w.attach(wave, made)
	require.NoError(w, w.finish(wave))
	w.deliver()

	require.Len(w, w.landings(), 1)
	assert.Equal(w, 1, w.dispatched("inspect"))
	assert.Equal(w, (2+2*2)*usage("").Tokens(), w.spent().Tokens(), "the review that did not count was still paid for")
}

func TestAReviewIsNotDoneAheadWhereItWouldCostTimeOrBudget(t *testing.T) {
	for name, settings := range map[string]string{
		"eager":        models + "schedule: eager\n",
		"a low budget": models + "budget: {tokens: 10000, pull_request: {tokens: 30000}}\n",
	} {
		t.Run(name, func(t *testing.T) {
			w := reviewingAhead(t, settings)
			w.approved()
			w.maintainer.Label(w.pull, "planlane:run")
			w.deliver()

			require.NotEmpty(w, w.openOrders())
			for _, order := range w.openOrders() {
				assert.Empty(w, order.Ahead.Reviewers)
			}
		})
	}
}

func TestWithTheAppNoVerifyJobMayReview(t *testing.T) {
	t.Parallel()
	w := newWorld(t, newApp, models, false)
	w.ahead = w.scriptedAhead
	w.running()
	w.settle()

	assert.Equal(w, 2, w.dispatched("inspect"))
}

func TestAReviewDoneAheadOfAStopIsChargedAndLandsNothing(t *testing.T) {
	w := reviewingAhead(t, models)
	w.running()
	wave := w.queued()[0]
	w.runJobs(wave)
	w.maintainer.Comment(w.pull, "/planlane stop")
	require.NoError(w, w.finish(wave))
	w.settle()

	assert.Empty(w, w.landings())
	assert.Equal(w, (2+2*2)*usage("").Tokens(), w.spent().Tokens())
	assert.Empty(w, w.File(ledger.Branch, ledger.DiffReviewPath(w.pull)))
}
