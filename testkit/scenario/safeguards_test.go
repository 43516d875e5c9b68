package scenario

import (
	"strings"
	"testing"

	"planlane/engine/ledger"
	"planlane/internal/reconcile"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each of these holds one condition in place that a run seldom meets. None depends on the host.

// beforeTheBranchMoves acts while Planlane makes its next commit.
func (w *world) beforeTheBranchMoves(act func()) {
	w.once(named("POST git/commits"), func() fakegithub.Fault {
		act()
		return fakegithub.Fault{}
	})
}

func TestKeptWorkStandsOnlyForTheLanesThatMadeIt(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.jobs = broken("12")
	w.started(serial(3), "/planlane run")
	w.say(w.maintainer, "/planlane done 11 by hand\n/planlane retry 12")
	w.wantStatus("success", "Every lane")
	assert.Equal(t, "lane 12\n", w.File(branch, "12.txt"))
}

func TestARetryOfALaneThatPassedDropsItsKeptWork(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.jobs = broken("2")
	w.started(twoWaves, "/planlane run")
	w.say(w.maintainer, "/planlane retry 1 use cents\n/planlane retry 2")
	assert.Equal(t, []string{"1", "2", "1", "2", "3"}, w.ran())
}

func TestAWaveThatBrokeALandedLaneIsNotKept(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.started(twoWaves, "/planlane wave")
	w.jobs = failing("1")
	w.say(w.maintainer, "/planlane wave")
	w.wantStatus("failure", "Lane 1 failed")
	w.jobs = nil
	w.paste()
	assert.Equal(t, []string{"1", "2", "3", "3"}, w.ran())
}

func TestHeldWorkThatNobodyAllowedIsDoneAgain(t *testing.T) {
	key := "sk-ant-api03-" + strings.Repeat("a1B2", 20)
	for _, path := range []string{"shop.txt", ".github/x.yml", key} {
		w := newWorld(t, newApp, models, true)
		w.jobs = stopping(ledger.LaneRecord{ID: "2", Cause: ledger.Held, Problem: "it wrote outside its files", Wants: []string{path}})
		w.started(twoWaves, "/planlane run")
		w.say(w.maintainer, "/planlane run")
		w.wantStatus("success", "Every lane")
		assert.NotContains(t, w.File(ledger.Branch, ledger.RecordPath(w.pull)), key)
	}
}

func TestAFixThatChangesNothingIsToldSo(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.jobs = all(inDiffs(offByOne), func(order *ledger.Order, made results) {
		if order.Kind() == ledger.KindFix {
			made[ledger.LaneArtifact(0)].Changes = nil
		}
	})
	w.started(twoWaves, "/planlane run")
	assert.Equal(t, "The fix failed: it changed nothing, and did not say why.", w.lastOrder(ledger.KindFix).Reason)
}

func TestALandingThatABaseUpdateOvertakesIsMadeAgainUnpaid(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.running()
	w.beforeTheBranchMoves(func() {
		w.admin.Push("main", fakegithub.Change{Files: map[string]string{"news.txt": "news\n"}})
		w.author.Push(branch, fakegithub.Change{Merge: "main"})
	})
	w.settle()
	w.wantStatus("success", "Every lane")
	assert.Equal(t, "news\n", w.File(branch, "news.txt"))
	assert.Equal(t, []string{"1", "2", "3"}, w.ran())
}

func TestALaneThatIsSkippedMeanwhileIsNotTicked(t *testing.T) {
	for _, command := range []string{"verify", "done 2 by hand"} {
		w := newWorld(t, newApp, models, true)
		w.started(twoWaves, "")
		w.beforeTheBranchMoves(func() { w.maintainer.Comment(w.pull, "/planlane skip 2 it is not there") })
		w.say(w.maintainer, "/planlane "+command)
		assert.Contains(t, w.File(branch, planPath), task("2", "tax.txt", "none"), command)
	}
}

func TestStopCancelsTheReviewOfADiffAndHoldsBackTheSummary(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.begun(serial(1))
	w.next()
	review := w.queued()[0]
	w.StartRun(review.ID)
	w.say(w.writer, "/planlane stop")
	assert.True(t, w.Run(review.ID).CancelRequested)

	w.beforeTheBranchMoves(func() { w.writer.Comment(w.pull, "/planlane stop") })
	w.say(w.maintainer, "/planlane run")
	assert.Len(t, w.landings(), 1)
}

func TestALaneThatBecomesBlockedAtWorkDoesNotLand(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.started(serial(2), "/planlane skip 10 later")
	w.maintainer.Comment(w.pull, "/planlane run 11")
	w.deliver()
	require.Equal(t, []string{"11"}, w.atWork())
	w.say(w.maintainer, "/planlane run")
	assert.Empty(t, w.landings())
}

func TestTheLastLaneToLandOntoOtherWorkIsVerifiedWithIt(t *testing.T) {
	w := newWorld(t, newApp, eager, true)
	w.started(sideBySide(2), "/planlane run")
	assert.Equal(t, []string{"10", "11"}, w.lastOrder(ledger.KindVerification).Checks().Verify)
}

func TestEagerStartsNoLaneWhileAFindingWaitsForAPerson(t *testing.T) {
	w := newWorld(t, newApp, eager+"pack: 1\n", true)
	w.jobs = inDiffs(offByOne, offByOne, offByOne)
	w.begun(task("10", "10.txt", "none") + task("11", "11.txt", "none") + task("12", "12.txt", "11"))
	slow := w.runOf("11")
	w.StartRun(slow.ID)
	w.settle()
	w.wantStatus("failure", "After 2 tries")
	require.NoError(t, w.work(slow))
	w.settle()
	assert.NotEmpty(t, w.File(branch, "11.txt"))
	assert.NotContains(t, w.ran(), "12")
}

func TestALastLaneDoneByHandMustStillVerify(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.jobs = failing("3")
	w.started(twoWaves, "/planlane run")
	w.say(w.maintainer, "/planlane done 3 by hand")
	w.wantStatus("failure", "Lane 3 failed")
}

func TestUnderVerifyAModelFixesPeoplesWorkOnlyOnARetry(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.jobs = inDiffs(offByOne)
	w.started(twoWaves, "/planlane verify")
	w.wantStatus("failure", "must be fixed or waived")
	require.Empty(t, w.ran())
	w.say(w.maintainer, "/planlane retry 1")
	assert.Equal(t, []string{"fix"}, w.ran())
}

func TestARetryDoesNotTakeUpARunThatWasDismissed(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.jobs = broken("2")
	w.started(twoWaves, "/planlane run")
	w.say(w.maintainer, "/planlane dismiss not now\n/planlane retry 2")
	w.wantReply("No run of this plan is under way")
}

func TestSkipAndAllowEndWithThePlansDigest(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.started(twoWaves, "/planlane skip 3 later\n/planlane allow 1 shop.txt")
	pushed := w.push(map[string]string{planPath: strings.ReplaceAll(twoWaves, "Write it", "Write all of it")})
	w.settle()
	w.say(w.maintainer, "/planlane approve "+pushed+"\n/planlane run")
	assert.Equal(t, []string{"1", "2", "3"}, w.ran())
	assert.Empty(t, w.record(w.pull).OrdersWhere(func(o *ledger.Order) bool { return len(o.Allowed()) > 0 }))
}

func TestNoSummaryLandsOnARevisionThatNobodyApproved(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.started(twoWaves, "/planlane run")
	pushed := w.push(map[string]string{"cart.txt": "by hand\n"})
	w.settle()
	w.say(w.maintainer, "/planlane run")
	assert.Equal(t, pushed, w.head())
}

func TestAPushBeforeAFixIsReviewedDoesNotShakeOffItsFinding(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.jobs = inDiffs(offByOne)
	w.running()
	for range 3 {
		w.next()
	}
	require.Equal(t, ledger.Passed, w.lastOrder(ledger.KindFix).Outcome)
	pushed := w.push(map[string]string{"shop.txt": "unrelated\n"})
	w.settle()
	w.say(w.maintainer, "/planlane approve "+pushed+"\n/planlane run")
	assert.Equal(t, []ledger.ReviewFinding{offByOne}, w.lastOrder(ledger.KindDiffReview).Round().Findings)
}

func TestALandingThatPlanlaneNeverSawArriveMustStillVerify(t *testing.T) {
	untick := func(w *world) { w.push(map[string]string{planPath: twoWaves, "cart.txt": ""}) }
	for name, hide := range map[string]func(*world){
		"a push buries it": untick,
		"the pull request is closed": func(w *world) {
			w.author.Close(w.pull)
			w.reconcile()
			w.author.Reopen(w.pull)
			untick(w)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, newApp, models, false)
			w.running()
			require.NoError(t, w.work(w.queued()[0]))
			w.once(named("MoveBranch"), func() fakegithub.Fault { return fakegithub.Fault{Kind: fakegithub.Dropped, After: true} })
			_, err := w.host.(appHost).loop().Pull(t.Context(), reconcile.Trigger{Pull: w.pull})
			require.Error(t, err)
			require.Len(t, w.landings(), 1)

			hide(w)
			w.jobs = failing("1")
			w.say(w.writer, "/planlane stop")
			w.wantStatus("failure", "Lane 1 failed")
		})
	}
}

func TestNoTickLandsOnAProtectedBranchWhenNoModelIsChosen(t *testing.T) {
	for name, play := range map[string]func(*world){
		"verify": func(w *world) {
			w.Protect(branch)
			w.say(w.maintainer, "/planlane approve\n/planlane verify")
		},
		"done, in a comment that is gone by the approval": func(w *world) {
			w.maintainer.DeleteComment(w.say(w.maintainer, "/planlane done 1 it is there"))
			w.Protect(branch)
			w.say(w.writer, "/planlane approve")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, newApp, "merge: executed\n", false)
			w.reviewed()
			play(w)
			assert.Empty(t, w.record(w.pull).Orders)
			assert.Empty(t, w.landings())
		})
	}
}
