package scenario

import (
	"testing"

	"planlane/engine/ledger"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// onRequestedFix scripts the result of each fix that a maintainer asked for.
func onRequestedFix(change func(*ledger.Result)) func(*ledger.Order, results) {
	return func(order *ledger.Order, made results) {
		if order.Fix().Requested {
			change(made[ledger.LaneArtifact(0)])
		}
	}
}

func stoppingFix(record ledger.LaneRecord) func(*ledger.Order, results) {
	record.ID = ledger.FixLane
	record.Usage = usage("writer-model")
	return onRequestedFix(func(result *ledger.Result) {
		result.Lanes = []ledger.LaneRecord{record}
		result.Changes = nil
	})
}

var (
	askingFix = stoppingFix(ledger.LaneRecord{Cause: ledger.Asked, Problem: "Which year?"})
	idleFix   = stoppingFix(ledger.LaneRecord{Rebuttal: "The total is right as it is."})
)

// finished leaves a pull request whose run has come to a green status.
func (w *world) finished() {
	w.Helper()
	w.started(twoWaves, "/planlane run")
	w.wantStatus("success", "Every lane")
}

// fixing leaves the fix of this command dispatched, with its run not yet started.
func (w *world) fixing(comment string) {
	w.maintainer.Comment(w.pull, comment)
	w.deliver()
}

func TestARequestedFixIsVerifiedAndReviewedBeforeTheStatusIsGreenAgain(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.finished()
		w.jobs = inDiffs(offByOne)
		w.fixing("/planlane fix Round down.\nAlso name the rate.")
		w.wantStatus("pending", "Waiting for the fix that maintainer asked for")
		w.fixing("/planlane fix Round down.")
		w.wantReply("already running")
		for len(w.queued()) > 0 {
			assert.Equal(w, "pending", w.status().State)
			w.next()
		}

		w.wantStatus("success", "Every lane")
		assert.Equal(w, []string{"plan(PLAN): Requested fixes", "plan(PLAN): Final review fixes — round 1", "plan(PLAN): Completion summary"}, w.landings()[3:])
		fix := w.record(w.pull).LastOrder(func(o *ledger.Order) bool { return o.Fix().Requested })
		assert.Equal(w, "Round down.\nAlso name the rate.", fix.Fix().Guidance)
		assert.Equal(w, []string{"1", "2", "3"}, fix.Checks().Verify)
		assert.Positive(w, fix.Budget.Tokens)
	})
}

func TestAFixIsRefusedWithoutTheRightOrAnythingToFix(t *testing.T) {
	t.Parallel()
	w := newWorld(t, newApp, models, true)
	w.approved()
	w.say(w.maintainer, "/planlane fix the total")
	w.wantReply("No lane is done yet")
	w.say(w.maintainer, "/planlane run")
	w.say(w.writer, "/planlane fix the total")
	w.wantReply("needs maintain access")
	w.label(w.maintainer, "planlane:fix")
	w.wantReply("Say what to change")
	w.say(w.maintainer, "/planlane dismiss it is urgent\n/planlane fix the total")
	w.wantReply("was dismissed")
	assert.Zero(t, w.dispatched("fix"))
}

func TestAFixWaitsForAnApprovalAndStartsNoLane(t *testing.T) {
	t.Parallel()
	w := newWorld(t, newApp, models, true)
	w.started(twoWaves, "/planlane wave")
	w.say(w.maintainer, "/planlane stop")
	w.push(map[string]string{"shop.txt": "more\n"})
	w.settle()

	w.say(w.maintainer, "/planlane fix the total")
	w.wantStatus("pending", "Waiting for approval")
	require.Zero(t, w.dispatched("fix"))
	w.paste()

	w.wantStatus("success", "what landed is verified and reviewed")
	assert.Equal(t, []string{"1", "2", "fix"}, w.ran())
	assert.Equal(t, w.lastOrder(ledger.KindFix).Landing, w.lastOrder(ledger.KindDiffReview).Round().To)
}

func TestNoRequestedFixLandsAfterItWasWithdrawn(t *testing.T) {
	t.Parallel()
	for name, withdraw := range map[string]func(*world){
		"a stop":      func(w *world) { w.writer.Comment(w.pull, "/planlane stop") },
		"a revoke":    func(w *world) { w.writer.Comment(w.pull, "/planlane revoke") },
		"a push":      func(w *world) { w.push(map[string]string{"shop.txt": "more\n"}) },
		"a lost role": func(w *world) { w.SetRole("admin", "write") },
	} {
		w := newWorld(t, newApp, models, true)
		w.finished()
		w.admin.Comment(w.pull, "/planlane fix the total")
		w.deliver()
		run := w.queued()[0]
		w.runJobs(run)
		withdraw(w)
		require.NoError(t, w.finish(run))
		w.settle()
		assert.Equal(t, 1, w.dispatched("fix"), name)
		assert.NotContains(t, w.landings(), "plan(PLAN): Requested fixes", name)
	}
}

func TestAFailedFixHoldsTheMergeUntilAMaintainerSaysHowToGoOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, newApp, listed, true)
	w.finished()
	w.jobs = askingFix
	w.say(w.maintainer, "/planlane fix Name the rate.")
	w.wantStatus("failure", "The fix has a question: Which year?")

	w.jobs = stoppingFix(ledger.LaneRecord{Cause: ledger.NeedsScope, Problem: "it needs shop.txt", Wants: []string{"shop.txt"}})
	w.paste("ANSWER", "2027")
	assert.Equal(t, "Name the rate.\n\n2027", w.lastOrder(ledger.KindFix).Fix().Guidance)
	w.paste()

	w.jobs = failing("2")
	w.paste()
	assert.Equal(t, map[string][]string{"1": {"shop.txt"}}, w.lastOrder(ledger.KindFix).Allowed())
	w.sweep()
	w.wantStatus("failure", "The fix failed")

	w.say(w.maintainer, "/planlane run")
	w.wantStatus("success", "Every lane")
	assert.Equal(t, 3, w.dispatched("fix"))
	assert.NotContains(t, w.landings(), "plan(PLAN): Requested fixes")
}

func TestAFixThatChangesNothingMustSayWhyAndCostsNoReview(t *testing.T) {
	t.Parallel()
	w := newWorld(t, newApp, models, true)
	w.finished()
	head := w.head()
	reviews := w.dispatched("inspect")
	w.jobs = stoppingFix(ledger.LaneRecord{Summary: "Done."})
	w.say(w.maintainer, "/planlane fix the total")
	w.wantStatus("failure", "it changed nothing")

	w.jobs = idleFix
	w.paste()
	w.wantStatus("success", "Every lane")
	assert.Contains(t, w.comment().Body, "No file was changed. The agent says: The total is right as it is.")
	assert.Equal(t, head, w.head())
	assert.Equal(t, reviews, w.dispatched("inspect"))
}

func TestAFixThatVerifiesTheHeadEndsTheVerificationBesideIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, newApp, models, true)
	w.finished()
	w.push(map[string]string{"shop.txt": "mended\n"})
	w.deliver()
	w.writer.Comment(w.pull, "/planlane approve "+w.head())
	w.deliver()
	w.jobs = idleFix
	w.maintainer.Comment(w.pull, "/planlane fix the total")
	w.deliver()
	require.True(t, w.lastOrder(ledger.KindVerification).Open())
	runs := w.queued()

	require.NoError(t, w.work(runs[len(runs)-1]))
	w.deliver()

	assert.Equal(t, ledger.Passed, w.lastOrder(ledger.KindFix).Outcome)
	assert.Equal(t, ledger.Cancelled, w.lastOrder(ledger.KindVerification).Outcome)
}
