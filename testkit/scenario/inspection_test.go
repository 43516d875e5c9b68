package scenario

import (
	"strings"
	"testing"

	"planlane/engine/ledger"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var offByOne = ledger.ReviewFinding{Severity: ledger.Major, Path: "cart.txt", Line: 1, Title: "The total is off by one", Evidence: "The loop starts at 1."}

// inDiffs scripts the reviews of diffs, in turn, to report these. Any after them find nothing.
func inDiffs(findings ...ledger.ReviewFinding) func(*ledger.Order, results) {
	return func(order *ledger.Order, made results) {
		if order.Kind() == ledger.KindDiffReview && len(findings) > 0 {
			if findings[0].Title != "" {
				finding(findings[0])(order, made)
			}
			findings = findings[1:]
		}
	}
}

var nothingFound ledger.ReviewFinding

func TestAWavesFindingIsFixedAndReviewedBeforeTheNextWave(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = inDiffs(offByOne)
		w.started(twoWaves, "/planlane run")
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []string{
			"plan(PLAN): Wave 1 complete — 1, 2", "plan(PLAN): Wave 1 fixes — round 1", "plan(PLAN): Wave 2 complete — 3", "plan(PLAN): Completion summary",
		}, w.landings())

		commits := w.commits(branch)
		var diffs [][2]string
		for _, order := range w.record(w.pull).OrdersWhere(func(o *ledger.Order) bool { return o.Kind() == ledger.KindDiffReview }) {
			diffs = append(diffs, [2]string{order.Round().From, order.Round().To})
			assert.Equal(w, order.Round().Number == 1, len(order.Round().Findings) == 1, "only the fix's review looks for the finding again")
		}
		assert.Equal(w, [][2]string{{commits[4].SHA, commits[3].SHA}, {commits[3].SHA, commits[2].SHA}, {w.Head("main"), commits[1].SHA}}, diffs)
		assert.Equal(w, []ledger.ReviewFinding{offByOne}, w.lastOrder(ledger.KindFix).Round().Findings)
	})
}

func TestLesserFindingsNeverPauseTheRun(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		minor := offByOne
		minor.Severity = ledger.Minor
		w.jobs = inDiffs(minor, minor)
		w.started(twoWaves, "/planlane run")
		w.wantStatus("success", "Every lane")
		assert.Zero(w, w.dispatched("fix"))
	})
}

func TestAfterTwoFixesAPersonDecides(t *testing.T) {
	for name, decide := range map[string]struct {
		say   []string
		fixes int
	}{
		"retry": {[]string{"GUIDANCE", "start at zero"}, 3},
		"waive": {[]string{"retry", "waive", "GUIDANCE", "it is meant"}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.jobs = inDiffs(offByOne, offByOne, offByOne)
				w.started(twoWaves, "/planlane run")
				w.say(w.maintainer, "/planlane run")
				w.sweep()
				w.wantStatus("failure", "After 2 tries at a fix, the review of wave 1")
				require.Equal(w, []string{"1", "2", "fix", "fix"}, w.ran())
				w.paste(decide.say...)
				w.wantStatus("success", "Every lane")
				assert.Equal(w, decide.fixes, w.dispatched("fix"))
			})
		})
	}
}

func TestAFixThatFailsOrStraysUsesUpARoundAndLandsNothing(t *testing.T) {
	for name, spoil := range map[string]func(*ledger.Order, results){
		"it breaks a proof":  failing("2"),
		"it changes nothing": func(_ *ledger.Order, made results) { made[ledger.LaneArtifact(0)].Changes = nil },
		"it writes another wave's file": func(_ *ledger.Order, made results) {
			made[ledger.LaneArtifact(0)].Changes[0].Path = "api.txt"
		},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, listed, func(w *world) {
				w.jobs = all(inDiffs(offByOne), func(order *ledger.Order, made results) {
					if order.Kind() == ledger.KindFix {
						spoil(order, made)
					}
				})
				w.started(twoWaves, "/planlane run")
				w.wantStatus("failure", "After 2 tries")
				assert.Len(w, w.landings(), 1)
			})
		})
	}
}

func TestWaveSeesItsFixesThroughAndGoesNoFurther(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = inDiffs(offByOne)
		w.started(twoWaves, "/planlane wave")
		assert.Equal(w, []string{"1", "2", "fix"}, w.ran())
		w.wantStatus("pending", "run 1 lane")
	})
}

func TestTheMergeWaitsForTheFinalReview(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = inDiffs(nothingFound, offByOne)
		w.running()
		for len(w.queued()) > 0 {
			assert.Equal(w, "pending", w.status().State)
			w.next()
		}
		w.wantStatus("success", "Every lane")
		assert.Equal(w, "plan(PLAN): Final review fixes — round 1", w.landings()[2])
		assert.Equal(w, [][]string{{"1", "2", "3"}}, w.lastOrder(ledger.KindFix).Jobs())
		assert.Zero(w, w.dispatched("verify"))
	})
}

func TestADiffReviewByTooFewFamiliesDoesNotCount(t *testing.T) {
	for name, spoil := range map[string]func(*ledger.Answer){
		"an error":      func(a *ledger.Answer) { a.Problem = "the provider is down" },
		"another model": func(a *ledger.Answer) { a.Usage.Observed = "claude-test" },
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.running()
				w.jobs = func(order *ledger.Order, made results) {
					if order.Kind() == ledger.KindDiffReview {
						spoil(&made[ledger.ReviewArtifact].Answers[1])
					}
				}
				w.settle()
				w.sweep()
				w.wantStatus("failure", "Too few models answered in the review of wave 1")
				w.jobs = nil
				w.paste()
				w.wantStatus("success", "Every lane")
				assert.Equal(w, []string{"other-model"}, w.record(w.pull).Orders[3].Panel().Reviewers)
			})
		})
	}
}

func TestAPushDoesNotShakeOffAFinding(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = inDiffs(offByOne, offByOne, offByOne)
		w.started(twoWaves, "/planlane run")
		w.push(map[string]string{"cart.txt": "by hand\n"})
		w.settle()
		w.say(w.maintainer, "/planlane approve "+w.head()+"\n/planlane run")
		final := w.lastOrder(ledger.KindDiffReview).Round()
		assert.True(w, final.Final)
		assert.Equal(w, []ledger.ReviewFinding{offByOne}, final.Findings)
	})
}

func TestAPushAfterTheRunIsReviewedAgainButNeverFixedUnasked(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.started(twoWaves, "/planlane run")
		w.jobs = inDiffs(offByOne)
		pushed := w.push(map[string]string{"cart.txt": "by hand\n"})
		w.settle()
		w.wantStatus("failure", "must be fixed or waived")
		w.paste()
		require.Equal(w, pushed, w.head())
		w.paste()
		w.wantStatus("success", "Every lane")
		assert.Equal(w, 1, w.dispatched("fix"))
		assert.Equal(w, 1, strings.Count(w.File(branch, planPath), "## Completion Summary"))
	})
}

func TestNoFixLandsOnceAGateHasClosed(t *testing.T) {
	for _, brake := range []string{"/planlane revoke", "/planlane stop"} {
		w := newWorld(t, newApp, models, true)
		w.jobs = inDiffs(offByOne)
		w.running()
		w.next()
		w.next()
		fix := w.queued()[0]
		w.runJobs(fix)
		w.writer.Comment(w.pull, brake)
		require.NoError(t, w.finish(fix))
		w.settle()
		assert.Equal(t, 1, w.dispatched("fix"))
		assert.Len(t, w.landings(), 1)
	}
}

func TestEagerFixesAFindingWhileOtherLanesRun(t *testing.T) {
	bothHosts(t, eager, func(w *world) {
		w.jobs = inDiffs(offByOne)
		w.begun(twoTracks)
		w.end("11")
		for _, run := range w.queued() {
			if run.Inputs["kind"] == "review" {
				require.NoError(w, w.work(run))
			}
		}
		w.deliver()
		assert.Equal(w, []string{"10", "11", "12", "13"}, w.atWork())
		w.settle()
		w.wantStatus("success", "Every lane")
		assert.Contains(w, w.File(branch, "11.txt"), "fixed by")
	})
}

func TestWhatAModelMendsAfterTheFinalReviewIsReviewedToo(t *testing.T) {
	bothHosts(t, eager, func(w *world) {
		w.jobs = func(order *ledger.Order, made results) {
			if order.Kind() == ledger.KindVerification {
				failing("10")(order, made)
			}
		}
		w.started(sideBySide(2), "/planlane run")
		require.True(w, w.lastOrder(ledger.KindDiffReview).Round().Final)
		w.jobs = nil
		w.paste()
		w.wantStatus("success", "Every lane")
		assert.Equal(w, w.lastOrder(ledger.KindFix).Landing, w.lastOrder(ledger.KindDiffReview).Round().To)
	})
}

func TestAPushDoesNotShakeOffAFindingThatStoodBesideTheFinalReview(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.jobs = inDiffs(offByOne, offByOne, offByOne)
	w.started(twoWaves, "/planlane run")
	w.say(w.maintainer, "/planlane done 3 by hand")
	require.True(t, w.lastOrder(ledger.KindDiffReview).Round().Final)
	w.wantStatus("failure", "After 2 tries")

	pushed := w.push(map[string]string{"shop.txt": "unrelated\n"})
	w.settle()

	final := w.lastOrder(ledger.KindDiffReview).Round()
	require.Equal(t, pushed, final.To)
	assert.Equal(t, []ledger.ReviewFinding{offByOne}, final.Findings)
}

func TestALaneTickedAfterTheFinalReviewIsReviewedAndSummarizedToo(t *testing.T) {
	for _, command := range []string{"verify", "done 2 by hand\n/planlane done 3 by hand\n/planlane run"} {
		w := newWorld(t, newApp, models, true)
		w.started(twoWaves, "/planlane run 1")
		require.Contains(t, w.File(branch, planPath), "2 lanes not done")
		w.say(w.maintainer, "/planlane "+command)
		w.wantStatus("success", "Every lane")
		assert.Equal(t, []string{"1", "2", "3"}, w.lastOrder(ledger.KindDiffReview).Round().Lanes, command)
		assert.NotContains(t, w.File(branch, planPath), "lanes not done", command)
	}
}
