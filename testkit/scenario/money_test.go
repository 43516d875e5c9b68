package scenario

import (
	"strings"
	"testing"

	"planlane/engine/ledger"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var priced = strings.ReplaceAll(models, "command: [agent]}", "command: [agent], price: {input: 5, output: 25}}")

// costing scripts what each lane and each reviewer spends.
func costing(lane, reviewer float64) func(*ledger.Order, results) {
	return func(_ *ledger.Order, made results) {
		for name, result := range made {
			for i := range result.Answers {
				result.Answers[i].Usage.USD = reviewer
			}
			for i := range result.Lanes {
				if name != ledger.VerifyArtifact {
					result.Lanes[i].Usage.USD = lane
				}
			}
		}
	}
}

// wantComment looks for words as they are shown, without Markdown's escapes.
func (w *world) wantComment(words string) {
	w.Helper()
	require.Contains(w, strings.ReplaceAll(w.comment().Body, `\`, ""), words)
}

func TestARunPausesAtEachFiftyDollarsUntilAMaintainerSaysToGoOn(t *testing.T) {
	bothHosts(t, priced, func(w *world) {
		w.jobs = costing(20, 8)
		w.approved()
		w.wantComment("$16 so far. A run costs $90 at most. After $50, it asks before it starts more work.")
		w.say(w.maintainer, "/planlane run")
		w.wantStatus("pending", "Paused, as this pull request has cost $56.")
		w.wantComment("a maintainer can comment `/planlane run`")
		w.wantComment("A run costs $140 at most. After $100, it asks before it starts more work.")

		paid := len(w.paid)
		w.say(w.writer, "/planlane run\n/planlane review")
		w.say(w.maintainer, "/planlane approve")
		w.sweep()
		assert.Len(w, w.paid, paid)

		w.say(w.maintainer, "/planlane run\n/planlane run")
		w.wantStatus("success", "Every lane")
		w.wantComment("**Cost:** $108 so far.\n")

		// The next review is past the second pause, which saying run twice did not lift.
		w.push(map[string]string{planPath: w.File(branch, planPath) + task("10", "10.txt", "none")})
		w.settle()
		w.wantStatus("pending", "Paused")
		w.wantComment("can comment `/planlane review`")
		w.say(w.maintainer, "/planlane review")
		w.wantStatus("pending", "Waiting for approval")
	})
}

func TestGoingOnAfterOneWaveStartsNoOther(t *testing.T) {
	bothHosts(t, priced, func(w *world) {
		w.jobs = costing(20, 8)
		w.approved()
		w.say(w.maintainer, "/planlane wave")
		w.wantStatus("pending", "Paused")
		w.say(w.maintainer, "/planlane "+strings.Join(commandIn(w.nextStep()), " "))
		assert.Equal(w, []int{1, 1}, []int{w.dispatched("lanes"), w.dispatched("inspect")})
	})
}

func TestAWideWaveStartsAtOnceWithWholeCapsAndStaysWithinTheBoundShown(t *testing.T) {
	bothHosts(t, priced, func(w *world) {
		plan := "# Many\n\n"
		for _, id := range strings.Fields("10 11 12 13 14 15") {
			plan += task(id, id+".txt", "none")
		}
		w.jobs = costing(20, 20)
		w.open(map[string]string{planPath: plan})
		w.settle()
		w.wantComment("$40 so far. A run costs $170 at most. After $50, it asks before it starts more work.")
		w.say(w.maintainer, "/planlane approve\n/planlane run")
		wave := w.record(w.pull).Orders[1]
		assert.Equal(w, []any{6, 20.0}, []any{wave.Budgets(), wave.Budget.USD})
		w.wantStatus("pending", "has cost $160.")
	})
}

func TestAConfigsOwnCapTakesThePlaceOfThePause(t *testing.T) {
	for budget, want := range map[string]string{
		"{usd: 300}":          "A run can take the total to $300 at most.",
		"{tokens: 1003000}":   "A run can take the total to $41 at most.",
		"{usd: 0, tokens: 0}": "A run has no cap in dollars.",
	} {
		w := newWorld(t, newApp, priced+"budget: {pull_request: "+budget+"}\n", true)
		w.jobs = costing(20, 8)
		w.approved()
		w.wantComment(want)
		w.say(w.maintainer, "/planlane run")
		w.wantStatus("success", "Every lane")
	}
}

func TestAModelWithNoPriceKeepsItsTokenCap(t *testing.T) {
	w := newWorld(t, newApp, strings.Replace(priced, ", price: {input: 5, output: 25}", "", 1), true)
	w.running()
	w.wantComment("with no price, which have only token caps: writer-model.")
	budget := w.record(w.pull).Orders[1].Budget
	assert.Equal(t, int64(20_000_000), budget.Tokens)
	assert.True(t, budget.USDIfPriced)
}
