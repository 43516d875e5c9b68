package scenario

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func laneID(n int) string { return strconv.Itoa(10 + n) }

// sideBySide is a plan of lanes that depend on nothing.
func sideBySide(lanes int) (text string) {
	for n := range lanes {
		text += task(laneID(n), fileOf(laneID(n)), "none")
	}
	return text
}

// atWork lists the lanes of the open orders.
func (w *world) atWork() (ids []string) {
	for _, order := range w.record(w.pull).OpenOrders() {
		ids = append(ids, order.LaneIDs()...)
	}
	slices.Sort(ids)
	return ids
}

// runOf returns the waiting run that has the lane.
func (w *world) runOf(lane string) fakegithub.Run {
	w.Helper()
	at := slices.IndexFunc(w.queued(), func(run fakegithub.Run) bool {
		return slices.Contains(slices.Concat(w.record(w.pull).Order(run.Inputs["order"]).Jobs()...), lane)
	})
	require.GreaterOrEqual(w, at, 0, "lane %s is not at work", lane)
	return w.queued()[at]
}

func (w *world) end(lane string) {
	w.Helper()
	require.NoError(w, w.work(w.runOf(lane)))
	w.deliver()
}

// begun approves a plan and asks for a run. None of its work runs has started.
func (w *world) begun(plan string) {
	w.Helper()
	w.started(plan, "")
	w.maintainer.Comment(w.pull, "/planlane run")
	w.deliver()
}

func TestThirtyTinyTasksShareFourJobs(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.started(serial(30), "/planlane run")
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []int{4, 4, 0}, []int{w.dispatched("lanes"), w.dispatched("inspect"), w.dispatched("verify")})
		assert.Len(w, w.ran(), 30)
	})
}

func TestPackingCanBeTurnedOffAndWaveNeverPacks(t *testing.T) {
	for settings, command := range map[string]string{"pack: 1\n": "/planlane run", "": "/planlane wave"} {
		w := newWorld(t, newApp, models+settings, true)
		w.started(serial(3), command)
		assert.Equal(t, "plan(PLAN): Wave 1 complete — 10", w.landings()[0])
	}
}

func TestAPackedJobResumesAtTheLaneThatFailed(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = all(broken("11"), broken("13"))
		w.started(serial(5), "/planlane run")
		w.wantStatus("failure", "Lane 11 failed")
		w.paste()
		w.wantStatus("failure", "Lane 13 failed")
		w.paste()
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []string{"10", "11", "11", "12", "13", "13", "14"}, w.ran())
		assert.Equal(w, "lane 10\n", w.File(branch, "10.txt"))
	})
}

func TestARetryInAPackedJobKeepsWhatAnOlderTryDidBeforeIt(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = all(broken("11"), broken("12"))
		w.started(serial(3), "/planlane run")
		w.paste()
		w.jobs = broken("12")
		w.paste()
		w.say(w.maintainer, "/planlane retry 11\n/planlane retry 12")
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []string{"10", "11", "11", "12", "12", "11", "12"}, w.ran())
	})
}

func TestNoLaneIsPaidForOnTopOfOneThatDidNothing(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		idle := onLanes(func(made results) { made[ledger.LaneArtifact(0)].Lanes[0].Unchanged = true })
		w.jobs = all(idle, broken("11"))
		w.started(serial(3), "/planlane run")
		w.jobs = all()
		w.say(w.maintainer, "/planlane run")
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []string{"10", "11", "10", "11", "12"}, w.ran())
	})
}

func TestEightLanesRunAtOnceAndOnlyTheLostOneRunsAgain(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = onLanes(func(r results) {
			delete(r, ledger.LaneArtifact(5))
			r[ledger.VerifyArtifact].Problem = "nothing was run"
		})
		w.begun(sideBySide(8))
		assert.Equal(w, "[0,1,2,3,4,5,6,7]", w.queued()[0].Inputs["jobs"])
		w.settle()
		w.wantStatus("failure", "Lane 15 failed")
		w.jobs = nil
		w.paste()
		w.wantStatus("success", "Every lane")
		assert.Len(w, w.ran(), 8)
	})
}

// twoTracks has a slow lane 10, a quick lane 11, and lanes 12 and 13 that need only the quick one.
var twoTracks = task("10", "10.txt", "none") + task("11", "11.txt", "none") + task("12", "12.txt", "11") + task("13", "13.txt", "11") + task("14", "14.txt", "10, 12, 13")

const eager = models + "schedule: eager\n"

func TestEagerStartsALaneOnceItsOwnDependenciesHaveLanded(t *testing.T) {
	bothHosts(t, eager, func(w *world) {
		w.begun(twoTracks)
		assert.Equal(w, []string{"10", "11"}, w.atWork())
		w.end("11")
		assert.Equal(w, []string{"10", "12", "13"}, w.atWork())
		w.end("13")
		w.end("10")
		assert.Equal(w, []string{"12"}, w.atWork())
		w.settle()
		w.wantStatus("success", "Every lane")
		for n := range 5 {
			assert.NotEmpty(w, w.File(branch, fileOf(laneID(n))))
		}
		assert.Equal(w, 5, strings.Count(w.File(branch, planPath), "[x]"))
	})
}

func TestWorkThatLandedApartIsVerifiedTogether(t *testing.T) {
	bothHosts(t, eager, func(w *world) {
		w.begun(sideBySide(12))
		w.jobs = func(order *ledger.Order, made results) {
			if order.Kind() == ledger.KindVerification {
				failing("10")(order, made)
			}
		}
		// They all end before Planlane hears of one.
		for _, run := range w.queued() {
			w.runJobs(run)
			w.FinishRun(run.ID, "success")
		}
		w.takeEvents()
		w.reconcile()
		assert.Len(w, w.landings(), 12)
		w.settle()
		w.wantStatus("failure", "Lane 10 failed")
	})
}

func TestEagerGoesOnAroundALaneThatFailed(t *testing.T) {
	bothHosts(t, eager, func(w *world) {
		w.jobs = broken("10")
		w.started(twoTracks, "/planlane run")
		w.wantStatus("failure", "Lane 10 failed")
		assert.ElementsMatch(w, []string{"10", "11", "12", "13"}, w.ran())
		w.paste()
		w.wantStatus("success", "Every lane")
	})
}

func TestEagerNeverRunsTwoLanesThatShareAFile(t *testing.T) {
	bothHosts(t, eager, func(w *world) {
		w.begun(task("10", "10.txt", "none") + task("11", "11.txt", "none") + task("12", "10.txt", "11"))
		w.end("11")
		assert.Equal(w, []string{"10"}, w.atWork())
		w.end("10")
		assert.Equal(w, []string{"12"}, w.atWork())
	})
}

func TestStopAndAPushEachEndEveryEagerRun(t *testing.T) {
	for name, end := range map[string]func(*world){
		"stop":   func(w *world) { w.writer.Comment(w.pull, "/planlane stop") },
		"revoke": func(w *world) { w.maintainer.Comment(w.pull, "/planlane revoke") },
		"push":   func(w *world) { w.push(map[string]string{"mine.txt": "mine\n"}) },
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, eager, func(w *world) {
				w.begun(sideBySide(3))
				runs := w.queued()
				for _, run := range runs {
					w.runJobs(run)
				}
				end(w)
				w.deliver()
				for _, run := range runs {
					assert.True(w, w.Run(run.ID).CancelRequested)
					require.NoError(w, w.finish(run))
				}
				w.settle()
				assert.Empty(w, w.landings())
			})
		})
	}
}

func spending(tokens int64) func(*ledger.Order, results) {
	return onLanes(func(r results) { r[ledger.LaneArtifact(0)].Lanes[0].Usage.InputTokens = tokens })
}

func TestAnOrderReservesNoMoreThanThePullRequestHasLeft(t *testing.T) {
	bothHosts(t, models+"budget: {tokens: 100000, pull_request: {tokens: 103000}}\n", func(w *world) {
		w.running()
		assert.Equal(w, int64(50_000), w.lastOrder(ledger.KindWave).Budget.Tokens, "the plan's review spent 3,000, and two lanes share the rest")
	})
}

func TestASpentBudgetPausesTheRunUntilItIsRaised(t *testing.T) {
	bothHosts(t, models+"budget: {pull_request: {tokens: 1000000}}\n", func(w *world) {
		w.jobs = spending(1_000_000)
		w.started(twoWaves, "/planlane run")
		w.wantStatus("failure", "of its 1000000 tokens")
		assert.Contains(w, w.nextStep(), "budget.pull")
		assert.Len(w, w.paid, 2)
		w.configure(models)
		w.sweep()
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []string{"1", "2", "3"}, w.ran())
	})
}

func TestARunThatGivesNoAccountIsStillCharged(t *testing.T) {
	for name, hide := range map[string]func(*world, fakegithub.Run){
		"no result": func(w *world, run fakegithub.Run) {
			w.StartJobs(run.ID, "lane (0)", "lane (1)")
			w.wait(time.Hour)
			w.FinishRun(run.ID, "cancelled")
		},
		"a result with no lanes": func(w *world, run fakegithub.Run) {
			w.StartJobs(run.ID, "lane (0)", "lane (1)")
			w.jobs = onLanes(func(r results) {
				r[ledger.LaneArtifact(0)].Lanes, r[ledger.LaneArtifact(1)].Lanes = nil, nil
				w.wait(time.Hour)
			})
			require.NoError(w, w.work(run))
		},
		"a negative count beside a true one": func(w *world, run fakegithub.Run) {
			w.jobs = all(failing("1"), spending(1_000_000), onLanes(func(r results) { r[ledger.LaneArtifact(1)].Lanes[0].Usage.InputTokens = -1_000_000 }))
			require.NoError(w, w.work(run))
		},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models+"budget: {pull_request: {tokens: 1000000}}\n", func(w *world) {
				w.running()
				hide(w, w.queued()[0])
				w.sweep()
				w.say(w.maintainer, "/planlane run")
				w.wantStatus("failure", "of its 1000000 tokens")
			})
		})
	}
}
