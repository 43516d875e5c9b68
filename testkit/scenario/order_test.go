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

// unordered is a plan that does not say what its lanes wait for. They are numbered from 10.
func unordered(lanes int) string {
	text := "# Steps\n\n"
	for n := range lanes {
		text += fmt.Sprintf("### Task %s: Write %s\n\n**Files:** Create: `%[2]s`\n\n- [ ] Write it\n\nRun: `test -s %[2]s`\nExpected: PASS\n\n", laneID(n), fileOf(laneID(n)))
	}
	return text
}

type needs = map[string][]string

func noNeeds(lanes int) needs {
	answer := needs{}
	for n := range lanes {
		answer[laneID(n)] = []string{}
	}
	return answer
}

// answering scripts what each reviewer says that the lanes need. One answer serves for all.
func answering(byReviewer ...needs) func(*ledger.Order, results) {
	return onReview(func(review *ledger.Result) {
		for i := range review.Answers {
			review.Answers[i].Needs = byReviewer[i%len(byReviewer)]
		}
	})
}

// clashing fails a lane's command wherever the work of two lanes meets, unless one was written on top of the other.
func (w *world) clashing(a, b, fails string) func(*ledger.Order, results) {
	mended := false
	return func(order *ledger.Order, made results) {
		landed := func(id string) bool { return w.File(order.Commit, fileOf(id)) != "" }
		for job := range order.Jobs() {
			fresh := order.ToRun(job)
			mended = mended || slices.Contains(fresh, a) && landed(b) || slices.Contains(fresh, b) && landed(a)
		}
		if !mended && (landed(a) || order.HasLane(a)) && (landed(b) || order.HasLane(b)) {
			failing(fails)(order, made)
		}
	}
}

// rejecting fails a lane's command in so many verify jobs, although it passes in its own.
func rejecting(id string, times int) func(*ledger.Order, results) {
	return func(order *ledger.Order, made results) {
		if order.HasLane(id) && times > 0 {
			times--
			failing(id)(order, made)
		}
	}
}

func (w *world) wantRan(ids ...string) {
	w.Helper()
	assert.ElementsMatch(w, ids, w.ran(), "the lanes that a model was paid for")
}

func underBothSchedules(t *testing.T, play func(*world)) {
	t.Parallel()
	for name, settings := range map[string]string{"default": models, "waves": models + "schedule: waves\n"} {
		t.Run(name, func(t *testing.T) { bothHosts(t, settings, play) })
	}
}

// diamond has 12 need 10, and 13 need 11 and 12.
var diamond = needs{"10": {}, "11": {}, "12": {"10"}, "13": {"11", "12"}}

func (w *world) orderShown() {
	w.jobs = answering(diamond)
	w.open(map[string]string{planPath: unordered(3) + task("13", "13.txt", "11, 12")})
	w.settle()
}

func (w *world) approvedBeforeTheOrder() {
	w.jobs = answering(diamond)
	w.open(map[string]string{planPath: unordered(4)})
	w.deliver()
	w.say(w.writer, "/planlane approve")
}

func (w *world) askToRun() {
	w.maintainer.Comment(w.pull, "/planlane run")
	w.deliver()
}

func TestTheReviewersOrderIsShownAndThenRun(t *testing.T) {
	bothHosts(t, models+"pack: 1\n", func(w *world) {
		w.orderShown()
		assert.Contains(w, w.comment().Body, "**Order:** 4 tasks in 3 waves")
		assert.Contains(w, w.check("plan").Summary, "- `12` waits for `10` (by the review)")
		assert.Contains(w, w.check("plan").Summary, "- `13` waits for `11` (stated in the plan), `12` (stated in the plan)")
		w.say(w.writer, "/planlane approve")
		w.askToRun()
		assert.Equal(w, []string{"10", "11"}, w.atWork())
		w.end("10")
		assert.Equal(w, []string{"11", "12"}, w.atWork())
		w.settle()
		w.wantStatus("success", "Every lane")
		w.wantRan("10", "11", "12", "13")
	})
}

func TestAnApprovalCoversOnlyTheOrderThatWasShown(t *testing.T) {
	bothHosts(t, models+"pack: 1\n", func(w *world) {
		w.approvedBeforeTheOrder()
		w.askToRun()
		assert.Equal(w, []string{"10"}, w.atWork())
		assert.Contains(w, w.comment().Body, "**Order:** as written")

		w.maintainer.Comment(w.pull, "/planlane approve "+w.head())
		w.deliver()
		assert.Equal(w, []string{"10", "11"}, w.atWork())

		w.maintainer.Comment(w.pull, "/planlane revoke")
		w.deliver()
		assert.Equal(w, []string{"10"}, w.atWork(), "the approval that is left is for the written order")
		w.settle()
		w.wantStatus("success", "Every lane")
	})
}

func TestAnOrderOfAsManyWavesIsShownToo(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = answering(needs{"13": {"12"}})
		last := strings.SplitAfter(unordered(4), "Expected: PASS\n\n")[3]
		w.open(map[string]string{planPath: sideBySide(2) + task("12", "12.txt", "10") + last})
		w.deliver()
		w.say(w.writer, "/planlane approve")
		assert.Contains(w, w.comment().Body, "**Order:** as written", "another approval would let 13 pass 11")
	})
}

func TestTheConfigCanKeepTheWrittenOrder(t *testing.T) {
	bothHosts(t, models+"pack: 1\norder: written\n", func(w *world) {
		w.jobs = answering(noNeeds(3))
		w.begun(unordered(3))
		assert.Equal(w, []string{"10"}, w.atWork())
		assert.NotContains(w, w.screen(), "reviewers' order")
		assert.NotContains(w, w.comment().Body, "**Order:**")
	})
}

func TestALaneWaitsForWhatEitherReviewerSays(t *testing.T) {
	t.Parallel()
	for name, answers := range map[string][]needs{
		"one leaves it out":  {noNeeds(3), {"10": {}, "11": {}}},
		"one names a later":  {noNeeds(3), {"10": {}, "11": {}, "12": {"13"}}},
		"each names another": {{"10": {}, "11": {}, "12": {"10"}}, {"10": {}, "11": {}, "12": {"11"}}},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models+"pack: 1\n", func(w *world) {
				w.jobs = answering(answers...)
				w.begun(unordered(3))
				assert.Equal(w, []string{"10", "11"}, w.atWork())
				w.end("10")
				assert.Equal(w, []string{"11"}, w.atWork())
				w.settle()
				w.wantStatus("success", "Every lane")
			})
		})
	}
}

func TestALaneThatStopsAheadOfItsTurnRunsAgainInIt(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]func() func(*ledger.Order, results){
		"it fails": func() func(*ledger.Order, results) { return broken("11") },
		"it asks": func() func(*ledger.Order, results) {
			return stopping(ledger.LaneRecord{ID: "11", Problem: "Where is the cart?", Cause: ledger.Asked})
		},
		"it lacks a program": func() func(*ledger.Order, results) {
			return stopping(ledger.LaneRecord{ID: "11", Problem: "cart.sh was not found", Command: "./cart.sh", Cause: ledger.Environment})
		},
		"its verify job fails": func() func(*ledger.Order, results) { return rejecting("11", 1) },
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.jobs = all(answering(noNeeds(2)), script())
				w.begun(unordered(2))
				w.end("11")
				w.wantStatus("pending", "Waiting")
				assert.Equal(w, []string{"10"}, w.atWork())
				assert.Contains(w, w.screen(), "To run again in its written place")
				w.settle()
				w.wantStatus("success", "Every lane")
				w.wantRan("10", "11", "11")
			})
		})
	}
}

func TestFailingAgainInItsPlaceStopsForAPerson(t *testing.T) {
	underBothSchedules(t, func(w *world) {
		w.jobs = all(answering(noNeeds(2)), rejecting("11", 99))
		w.started(unordered(2), "/planlane run")
		w.wantStatus("failure", "Lane 11 failed")
		w.wantRan("10", "11", "11")
		w.jobs = nil
		w.paste()
		w.wantStatus("success", "Every lane")
	})
}

func TestALandingIsVerifiedAgainOnceTheHeadHasMoved(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = answering(noNeeds(2))
		w.begun(unordered(2))
		w.end("11")
		moved := w.head()
		w.end("10")
		assert.Equal(w, moved, w.head(), "it was not tested with lane 11")
		assert.Equal(w, moved, w.lastOrder(ledger.KindWave).Commit)
		w.wantStatus("pending", "Waiting for the work that was kept to be verified")
		w.settle()
		w.wantStatus("success", "Every lane")
		w.wantRan("10", "11")
	})
}

func TestOfJobsThatFailTogetherOnlyTheOneAtFaultRunsAgain(t *testing.T) {
	t.Parallel()
	// Lanes 11 and 13 clash, and the command that shows it may be either's.
	for _, fails := range []string{"11", "13"} {
		t.Run(fails, func(t *testing.T) {
			underBothSchedules(t, func(w *world) {
				answer := noNeeds(5)
				answer["14"] = []string{"10", "11", "12", "13"}
				w.jobs = all(answering(answer), w.clashing("11", "13", fails))
				w.started(unordered(5), "/planlane run")
				w.wantStatus("success", "Every lane")
				w.wantRan("10", "11", "12", "13", "13", "14")
				assert.True(w, slices.ContainsFunc(w.record(w.pull).Orders, func(o ledger.Order) bool { return o.HasCause(ledger.FailedTogether) }))
			})
		})
	}
}

func TestMoreJobsThanRunnersAreHalvedToo(t *testing.T) {
	t.Parallel()
	largeInput(t)
	w := newWorld(t, newApp, models, true)
	w.jobs = all(answering(noNeeds(21)), w.clashing("10", "30", "30"))
	w.begun(unordered(21))
	for runs := 0; len(w.queued()) > 0; runs++ {
		require.Less(t, runs, 40, "it never ends")
		w.next()
	}
	w.wantStatus("success", "Every lane")
	assert.Len(t, w.ran(), 22)
}

func TestShortLanesThatFillSeveralJobsAllStartInOnePass(t *testing.T) {
	bothHosts(t, models+"pack: 2\n", func(w *world) {
		answer := needs{"10": {}, "11": {"10"}, "12": {"10"}, "13": {"10"}, "14": {"10"}, "15": {"10"}, "16": {"11", "12", "13", "14", "15"}}
		w.jobs = all(answering(answer), onLanes(func(made results) { made[ledger.LaneArtifact(0)].Lanes[0].Seconds = 1 }))
		w.begun(unordered(7))
		w.end("10")
		assert.Equal(w, []string{"11", "12", "13", "14", "15"}, w.atWork())
		assert.Equal(w, 4, w.dispatched("lanes"))
	})
}

func TestKeptWorkThatFailsUnderALaterLaneRunsAgain(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = all(answering(needs{"10": {}, "11": {}, "12": {"10", "11"}}), w.clashing("10", "11", "11"))
		w.started(unordered(3), "/planlane run")
		w.wantStatus("success", "Every lane")
	})
}

func TestALaneInItsPlaceRunsAgainOnWorkThatOvertookIt(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = all(answering(noNeeds(3)), broken("11"), w.clashing("11", "12", "11"))
		w.begun(unordered(3))
		w.end("11")
		w.end("10")
		// Lane 11 now runs in its place, and 12 is verified again and lands meanwhile.
		w.end("12")
		w.end("12")
		w.settle()
		w.wantStatus("success", "Every lane")
		w.wantRan("10", "11", "11", "11", "12")
	})
}

func TestKeptWorkIsTestedWithWhatLandedAfterAnUpdateFromTheBase(t *testing.T) {
	// With the whole plan owed, it is not for being the last that a wave runs the other lanes' commands.
	bothHosts(t, models+"schedule: waves\nmerge: executed\n", func(w *world) {
		w.jobs = all(answering(noNeeds(3)), broken("10"))
		w.started(unordered(3), "/planlane run")
		w.admin.Push("main", fakegithub.Change{Files: map[string]string{"README.md": "A better shop.\n"}})
		w.author.Push(branch, fakegithub.Change{Merge: "main"})
		w.settle()
		w.say(w.maintainer, "/planlane run 10")
		w.say(w.maintainer, "/planlane run 11")
		w.wantRan("10", "10", "11", "12")
		assert.Equal(w, []string{"10", "11"}, w.lastOrder(ledger.KindWave).Checks().Verify)
	})
}

func TestALaneThatStartedTooEarlyStaysOutOfItsWaveAfterAPush(t *testing.T) {
	t.Parallel()
	w := newWorld(t, newApp, models, true)
	w.jobs = all(answering(noNeeds(3)),
		stopping(ledger.LaneRecord{ID: "10", Problem: "its verify command failed"}),
		stopping(ledger.LaneRecord{ID: "12", Problem: "it lacks earlier work"}))
	w.started(unordered(3), "/planlane wave")
	w.push(map[string]string{"shop.txt": "mended\n"})
	w.settle()
	w.say(w.writer, "/planlane approve "+w.head())

	w.say(w.maintainer, "/planlane allow 10 shop.txt")

	assert.Len(t, w.landings(), 1, "one wave was asked for")
	assert.Empty(t, w.File(branch, "12.txt"))
}
