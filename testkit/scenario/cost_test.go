package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inWaves has waves of these sizes, in which each lane needs the whole wave before. Its lanes are numbered from first.
func inWaves(first int, sizes ...int) string {
	text := "# Parts\n\n"
	needs := []string{"none"}
	for _, size := range sizes {
		var wave []string
		for range size {
			id := fmt.Sprint(first)
			text += task(id, fileOf(id), strings.Join(needs, ", "))
			wave = append(wave, id)
			first++
		}
		needs = wave
	}
	return text
}

// workAsJobsDo is work with the requests of every step: a lane job and the verify job each claim the order twice.
func (w *world) workAsJobsDo(run fakegithub.Run) error {
	pull, _ := ledger.PullRequestOf(run.Title)
	if order := w.record(pull).Order(run.Inputs["order"]); !order.IsReview() {
		jobs := append(slices.Repeat([]string{"lane"}, 2*len(order.Matrix())), "verify", "verify")
		// work makes the first claim.
		for _, job := range jobs[1:] {
			require.NoError(w, w.claim(run, job))
		}
	}
	return w.work(run)
}

// costToGreen is what it takes to get from something that people do to a green status.
func (w *world) costToGreen(deeds ...func()) fakegithub.Cost {
	w.Helper()
	cost := fakegithub.CostOf(w.requestsIn(func() {
		for _, do := range deeds {
			do()
			for w.deliver(); len(w.queued()) > 0; w.deliver() {
				require.NoError(w, w.workAsJobsDo(w.queued()[0]))
			}
		}
	}))
	w.wantStatus("success", "Every lane")
	w.Log(cost)
	return cost
}

func (w *world) costOfRun(plan string) fakegithub.Cost {
	w.Helper()
	return w.costToGreen(
		func() { w.open(map[string]string{planPath: plan}) },
		func() { w.writer.Comment(w.pull, "/planlane approve "+w.head()) },
		func() { w.maintainer.Label(w.pull, "planlane:run") })
}

func (w *world) wantCostWithin(ceiling, spent fakegithub.Cost) {
	w.Helper()
	assert.LessOrEqual(w, spent.REST, ceiling.REST, "REST requests")
	assert.LessOrEqual(w, spent.Writes, ceiling.Writes, "writes")
	assert.LessOrEqual(w, spent.Changes, ceiling.Changes, "things written")
	assert.LessOrEqual(w, spent.Points, ceiling.Points, "GraphQL points")
}

func (w *world) wantEachLanesCheck(lanes int) {
	w.Helper()
	for n := range lanes {
		assert.Equal(w, "success", w.check("lane "+laneID(n)).Conclusion)
	}
	w.wantNothingLeftInProgress()
}

func TestTheCostOfFiveLanes(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.wantCostWithin(fakegithub.Cost{REST: 80, Writes: 45, Changes: 90, Points: 70}, w.costOfRun(inWaves(10, 3, 2)))
		w.wantEachLanesCheck(5)
	})
}

func TestTheCostOfThirtyLanesAndALaterPush(t *testing.T) {
	largeInput(t)
	t.Parallel()
	for name, host := range hosts {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, host, models, true)
			w.wantCostWithin(fakegithub.Cost{REST: 250, Writes: 150, Changes: 340, Points: 250}, w.costOfRun(inWaves(10, slices.Repeat([]int{3}, 10)...)))
			w.wantEachLanesCheck(30)
			push := w.costToGreen(func() { w.push(map[string]string{"shop.txt": "more\n"}) })
			w.wantCostWithin(fakegithub.Cost{REST: 40, Writes: 15, Changes: 50, Points: 20}, push)
			w.wantEachLanesCheck(30)
		})
	}
}
