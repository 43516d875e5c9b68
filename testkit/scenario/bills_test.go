package scenario

import (
	"encoding/json"
	"testing"
	"time"

	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Under this budget the plan's review spends 3,000 tokens, and each of the first two lanes may spend 100,000 in an hour.
const meteredBudget = "budget: {tokens: 100000, timeout: 1h, pull_request: {tokens: 210000}}\n"

func (w *world) handBack(run fakegithub.Run, artifact string, result ledger.Result) {
	result.Order = run.Inputs["order"]
	data, err := json.Marshal(result)
	require.NoError(w, err)
	w.Attach(run.ID, artifact, map[string][]byte{ledger.ResultFile: data})
}

// windDown ends a run that was cancelled.
func (w *world) windDown(run fakegithub.Run) {
	require.NoError(w, w.host.finishing(run))
	w.FinishRun(run.ID, "cancelled")
	w.settle()
}

func TestAWaveThatNeverLeftTheQueueCostsNothing(t *testing.T) {
	bothHosts(t, models+meteredBudget, func(w *world) {
		w.running()
		w.QueueJobs(w.queued()[0].ID, "lane (0)", "lane (1)")
		w.wait(24 * time.Hour)
		w.reconcile()
		w.wantStatus("failure", "did not end")
		w.say(w.maintainer, "/planlane run")
		assert.Equal(w, int64(100_000), w.record(w.pull).Orders[2].Budget.Tokens)
		w.wantStatus("success", "Every lane")
		assert.NotContains(w, w.comment().Body, "gave no account")
	})
}

func TestOnlyTheJobsThatStartedAreEstimated(t *testing.T) {
	bothHosts(t, models+meteredBudget, func(w *world) {
		w.running()
		run := w.queued()[0]
		w.QueueJobs(run.ID, "lane (0)", "lane (1)")
		w.wait(40 * time.Minute)
		w.StartJobs(run.ID, "lane (1)")
		w.wait(15 * time.Minute)
		w.writer.Comment(w.pull, "/planlane stop")
		w.deliver()
		w.windDown(run)
		assert.Contains(w, w.comment().Body, "with 182,000 tokens left. The budget is charged an estimate of 25,000 tokens")
		assert.Empty(w, writes(w.requestsIn(w.reconcile)))

		w.say(w.maintainer, "/planlane run")
		assert.Contains(w, w.File(branch, planPath), "leave out 1 model run that gave no account. The budget is charged an estimate of 25,000 tokens")
	})
}

func TestACancelledJobIsChargedByTheResultThatItHandsBack(t *testing.T) {
	bothHosts(t, models+meteredBudget, func(w *world) {
		w.running()
		run := w.queued()[0]
		w.StartJobs(run.ID, "lane (0)", "lane (1)")
		w.wait(time.Minute)
		w.say(w.writer, "/planlane stop")
		assert.Contains(w, w.comment().Body, "an estimate")

		spent := usage("writer-model")
		spent.InputTokens = 89_700
		w.handBack(run, ledger.LaneArtifact(0), ledger.Result{Lanes: []ledger.LaneRecord{{ID: "1", Problem: "it was cancelled", Usage: spent}}})
		w.handBack(run, ledger.LaneArtifact(1), ledger.Result{Problem: "it was cancelled during its set-up"})
		w.windDown(run)
		assert.Contains(w, w.comment().Body, "with 117,000 tokens left.\n")
		assert.Empty(w, w.landings())
	})
}

func TestACancelledReviewIsChargedByItsAnswers(t *testing.T) {
	bothHosts(t, models+meteredBudget, func(w *world) {
		w.open(map[string]string{planPath: twoWaves})
		w.deliver()
		run := w.queued()[0]
		w.StartJobs(run.ID, "review")
		w.wait(30 * time.Minute)
		w.writer.Comment(w.pull, "/planlane stop")
		w.deliver()
		w.handBack(run, ledger.ReviewArtifact, ledger.Result{Answers: []ledger.Answer{{Usage: usage("other-model")}}})
		w.windDown(run)
		assert.Contains(w, w.comment().Body, "with 158,500 tokens left. The budget is charged an estimate of 50,000 tokens")
	})
}

func TestASpentBudgetSaysWhenItRestsOnAnEstimate(t *testing.T) {
	bothHosts(t, models+meteredBudget, func(w *world) {
		w.running()
		run := w.queued()[0]
		w.StartJobs(run.ID, "lane (0)", "lane (1)")
		w.wait(2 * time.Hour)
		w.windDown(run)
		w.configure(models + "budget: {tokens: 100000, timeout: 1h, pull_request: {tokens: 203000}}\n")
		w.say(w.maintainer, "/planlane run")
		w.wantStatus("failure", "used an estimated 203000 of its 203000 tokens")
	})
}
