package scenario

import (
	"strings"
	"testing"

	"planlane/engine/ledger"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These play, one at a time, the faults that only long random histories reach.

func TestASkipIsNotTakenBackUnderARunThatLeavesTheLaneOut(t *testing.T) {
	bothHosts(t, models+"schedule: eager\n", func(w *world) {
		w.jobs = broken("11")
		w.started(serial(2), "/planlane skip 10 later\n/planlane run 11")
		w.say(w.maintainer, "/planlane retry 10")
		w.wantReply("No run of this plan is under way that has lane 10")
		w.say(w.maintainer, "/planlane retry 11")
		w.wantStatus("success", "but for 1 skipped")
		assert.Equal(w, []string{"11", "11"}, w.ran())
	})
}

func TestTheFinalReviewWaitsForAFixThatIsAboutToLand(t *testing.T) {
	bothHosts(t, eager+"budget: {tokens: 1500, pull_request: {tokens: 9000}}\n", func(w *world) {
		w.jobs = func(order *ledger.Order, made results) {
			if order.Kind() == ledger.KindVerification {
				failing("10")(order, made)
			}
		}
		// The budget runs out before the final review.
		w.started(sideBySide(2), "/planlane run")
		w.jobs = nil
		w.say(w.maintainer, "/planlane retry 10")
		w.configure(eager + "budget: {tokens: 1500}\n")
		w.settle()
		w.wantStatus("success", "Every lane")
		assert.Len(w, w.record(w.pull).OrdersWhere(func(o *ledger.Order) bool { return o.Kind() == ledger.KindDiffReview && o.Round().Final }), 1)
	})
}

const readOnlyTask = "### Task 9: Look around\n\n**Files:** none\n\n- [ ] Look\n\nRun: `test -s shop.txt`\nExpected: PASS\n\n"

func TestAWaveThatWritesNothingGetsNoReviewOfItsOwn(t *testing.T) {
	bothHosts(t, models+"pack: 1\n", func(w *world) {
		w.started(readOnlyTask+task("10", "10.txt", "9"), "/planlane run")
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []int{2, 1}, []int{w.dispatched("lanes"), w.dispatched("inspect")})
	})
}

func TestAWaveThatWritesNothingIsReviewedIfThereIsSomethingToRuleOn(t *testing.T) {
	bothHosts(t, models+"pack: 1\n", func(w *world) {
		w.jobs = func(order *ledger.Order, made results) {
			if order.HasLane("9") {
				made[ledger.VerifyArtifact].Lanes[0].ChangedTests = &ledger.ChangedTests{Paths: []string{"test.sh"}, Command: "sh test.sh"}
			}
		}
		w.started(readOnlyTask+task("10", "10.txt", "9"), "/planlane wave")
		assert.Equal(w, 1, w.dispatched("inspect"))
	})
}

func TestEagerStartsALaneThatWritesNothingOnce(t *testing.T) {
	bothHosts(t, eager, func(w *world) {
		w.begun("## Wave 1\n\n" + task("10", "10.txt", "none") + readOnlyTask)
		assert.Equal(w, []string{"10", "9"}, w.atWork(), w.nextStep())
	})
}

func TestEagerRunsMoreLastLanesThanRunnersAsOneWave(t *testing.T) {
	bothHosts(t, eager, func(w *world) {
		w.jobs = broken("17")
		w.started(sideBySide(30), "/planlane run")
		w.paste()
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []int{2, 1, 31}, []int{w.dispatched("lanes"), w.dispatched("inspect"), len(w.ran())})
	})
}

func TestALaneThatTakesAnothersPlaceGetsAFairPartOfTheBudget(t *testing.T) {
	bothHosts(t, eager, func(w *world) {
		w.begun(sideBySide(25) + task("99", "99.txt", "34"))
		w.end("10")
		// Twenty lanes had reserved it all. What one gave back goes to the next lane and to two reviewers.
		assert.Greater(w, w.lastOrder(ledger.KindWave).Budget.Tokens, int64(6_000_000))
	})
}

func TestEagerPacksNoChainThatWouldKeepAFileFromAnotherLane(t *testing.T) {
	bothHosts(t, eager, func(w *world) {
		w.begun(serial(2) + task("12", "12.txt", "none") + task("13", "11.txt", "12") + task("14", "14.txt", "12"))
		assert.Equal(w, []string{"10", "12"}, w.atWork())
		w.end("12")
		assert.Equal(w, []string{"10", "13", "14"}, w.atWork())
	})
}

func TestANamedLaneWaitsForADependencyThatLostItsTick(t *testing.T) {
	for _, settings := range []string{models, eager} {
		t.Run("", func(t *testing.T) {
			bothHosts(t, settings, func(w *world) {
				w.jobs = broken("11")
				w.started(strings.Replace(serial(2), "[ ]", "[x]", 1), "/planlane run 11")
				w.push(map[string]string{planPath: serial(2)})
				w.settle()
				w.say(w.maintainer, "/planlane approve "+w.head()+"\n/planlane retry 11")
				assert.Equal(w, []string{"11"}, w.ran())
				w.paste()
				w.wantStatus("success", "Every lane")
				assert.Equal(w, []string{"11", "10", "11"}, w.ran())
			})
		})
	}
}

func TestTickingALaneThatTheRunLeavesOutPaysForNoSecondFinalReview(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.started(sideBySide(2), "/planlane run 10")
		w.push(map[string]string{"11.txt": "by hand\n"})
		w.settle()
		before := w.dispatched("inspect")
		w.say(w.maintainer, "/planlane done 11 written by hand")
		w.wantStatus("success", "done and verified")
		assert.Equal(w, before, w.dispatched("inspect"))
		w.say(w.maintainer, "/planlane run")
		assert.Equal(w, before+1, w.dispatched("inspect"), "the lane is graded once it is asked for")
	})
}

func TestTickingALaneThatTheFinalReviewGradedPaysForNoSecondOne(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.started(sideBySide(2), "/planlane run")
		w.push(map[string]string{planPath: strings.Replace(w.File(branch, planPath), "[x]", "[ ]", 1)})
		w.settle()
		w.say(w.maintainer, "/planlane approve "+w.head()+"\n/planlane skip 10 it has landed")
		require.Contains(w, w.lastOrder(ledger.KindDiffReview).Round().Lanes, "10")
		before := w.dispatched("inspect")
		w.say(w.maintainer, "/planlane done 10 it has landed")
		w.wantStatus("success", "verified")
		assert.Equal(w, before, w.dispatched("inspect"))
	})
}

func TestAnOlderKeptResultServesWhereTheNewerHoldsTooMuch(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = broken("11")
		w.started(serial(3), "/planlane run")
		w.jobs = broken("12")
		w.paste()
		w.jobs = nil
		w.say(w.maintainer, "/planlane skip 11 not needed\n/planlane skip 12 not needed")
		w.wantStatus("success", "but for 2 skipped")
		assert.Equal(w, []string{"10", "11", "11", "12"}, w.ran())
	})
}
