package scenario

import (
	"strings"
	"testing"
	"time"

	"planlane/engine/ledger"

	"github.com/stretchr/testify/require"
)

// halfPassed leaves a wave in which lane 1 passed and lane 2 failed.
func (w *world) halfPassed() {
	w.Helper()
	w.jobs = failing("2")
	w.running()
	w.settle()
	w.jobs = nil
}

func (w *world) keptOverAPush() {
	w.Helper()
	w.halfPassed()
	w.push(map[string]string{"shop.txt": "mended\n"})
	w.settle()
}

// timesWritten counts the times that a model was paid for the lane.
func (w *world) timesWritten(lane string) (times int) {
	for _, made := range w.results {
		for name, result := range made {
			for _, record := range result.Lanes {
				if record.ID == lane && name != ledger.VerifyArtifact {
					times++
				}
			}
		}
	}
	return times
}

func TestPassingWorkOutlivesAPushButNotItsApproval(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.keptOverAPush()
		require.Contains(w, w.comment().Body, "**Kept:** the work on lane `1` passed")
		w.say(w.maintainer, "/planlane run")
		require.Equal(w, 1, w.dispatched("lanes"), "kept work waits for the new approval too")

		pushed := w.head()
		w.writer.Comment(w.pull, "/planlane approve "+pushed)
		w.deliver()
		wave := w.lastOrder(ledger.KindWave)
		require.Equal(w, pushed, wave.Commit)
		require.Contains(w, wave.Checks().Verify, "1")
		w.settle()
		w.wantStatus("success", "done and verified")
		require.Equal(w, []int{1, 2}, []int{w.timesWritten("1"), w.timesWritten("2")})
		require.Equal(w, []string{"lane 1\n", "mended\n"}, []string{w.File(branch, "cart.txt"), w.File(branch, "shop.txt")})
	})
}

func TestWhatAPushLeavesOfPassingWork(t *testing.T) {
	edit := func(old, text string) func(*world) {
		return func(w *world) { w.push(map[string]string{planPath: strings.Replace(twoWaves, old, text, 1)}) }
	}
	for name, c := range map[string]struct {
		change func(*world)
		paid   int
	}{
		"another lane's text": {edit("Write tax.txt", "Write tax.txt, rounded"), 1},
		"its own text":        {edit("- [ ] Write it", "- [ ] Write it in euros"), 2},
		"its own command":     {edit("test -s cart.txt", "grep -q lane cart.txt"), 2},
		"its file":            {func(w *world) { w.push(map[string]string{"cart.txt": "mine\n"}) }, 2},
		"the policy":          {func(w *world) { w.configure(listed) }, 2},
		"two weeks": {func(w *world) {
			w.push(map[string]string{"shop.txt": "mended\n"})
			w.wait(14 * 24 * time.Hour)
		}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, newApp, models, true)
			w.halfPassed()
			c.change(w)
			w.settle()
			require.Equal(w, c.paid == 1, strings.Contains(w.comment().Body, "**Kept:**"))
			w.approveAnd("/planlane run")
			w.wantStatus("success", "done and verified")
			require.Equal(w, c.paid, w.timesWritten("1"))
			require.Equal(w, 3, w.dispatched("lanes"), "no run is spent on finding out")
		})
	}
}

func TestWorkThatFailsOnTheNewHeadIsDoneAgainUnasked(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.keptOverAPush()
	w.jobs = func(order *ledger.Order, made results) {
		if kept := order.ReusedFor(0); kept != nil && order.HasLane("1") {
			failing("1")(order, made)
		}
	}
	w.approveAnd("/planlane run")
	w.wantStatus("success", "done and verified")
	require.Equal(w, []int{2, 2}, []int{w.timesWritten("1"), w.timesWritten("2")})
}

func TestJobsThatHadFinishedWhenAPushCancelledTheirWaveAreKept(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.running()
		run := w.queued()[0]
		w.jobs = onLanes(func(made results) {
			delete(made, ledger.LaneArtifact(1))
			delete(made, ledger.VerifyArtifact)
		})
		w.runJobs(run)
		w.jobs = nil
		w.push(map[string]string{"shop.txt": "mended\n"})
		w.deliver()
		require.NoError(w, w.finish(run))
		w.settle()
		require.Empty(w, w.landings())
		require.Contains(w, w.comment().Body, "**Kept:** the work on lane `1` passed")

		w.approveAnd("/planlane run")
		w.wantStatus("success", "done and verified")
		require.Equal(w, 1, w.timesWritten("1"))
		require.Equal(w, "lane 1\n", w.File(branch, "cart.txt"))
	})
}

func TestKeptWorkIsShownAsSoonAsThePlannersRevisionLands(t *testing.T) {
	t.Parallel()
	w := newWorld(t, newApp, models, true)
	w.halfPassed()
	w.jobs = func(_ *ledger.Order, made results) {
		made[ledger.LaneArtifact(0)].Changes = []ledger.Change{written(planPath, twoWaves+task("10", "10.txt", "3"))}
	}
	w.maintainer.Comment(w.pull, "/planlane plan add a last step")
	w.deliver()
	w.next()
	require.Contains(t, w.comment().Body, "**Kept:** the work on lane `1` passed")
}
