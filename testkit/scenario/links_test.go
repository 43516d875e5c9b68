package scenario

import (
	"fmt"
	"testing"

	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
)

func TestTheCommentLinksToLiveLogsAndChecksAndACheckToItsWork(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = failing("2")
		w.running()
		run := fmt.Sprintf("/actions/runs/%d)", w.queued()[0].ID)
		check := func(name string) string { return fmt.Sprintf("/runs/%d)", w.check(name).ID) }
		assert.Regexp(w, "(?m)^- `2` .*live log.*\\Q"+run+"\\E in job `lane \\(1\\)`$", w.comment().Body)
		assert.Contains(w, w.comment().Body, "/commit/"+w.head()+"/checks)")

		w.settle()
		assert.Contains(w, w.comment().Body, check("plan"))
		assert.Contains(w, w.comment().Body, check("review"))
		assert.Regexp(w, "(?m)^- `2` .*\\Q"+check("lane 2")+"\\E$", w.comment().Body)
		assert.Contains(w, w.check("lane 2").Summary, "which have not landed")
		assert.Contains(w, w.check("lane 2").Summary, "\n+lane 2\n")
		assert.Contains(w, w.check("lane 2").Summary, run)

		w.jobs = nil
		w.say(w.maintainer, "/planlane retry 2")
		w.wantStatus("success", "Every lane")
		landing := w.record(w.pull).OrdersWhere(func(o *ledger.Order) bool { return o.Is(ledger.KindWave) && o.Landed() })[0].Landing
		assert.Contains(w, w.comment().Body, check("lane 1"))
		assert.Contains(w, w.check("lane 1").Summary, "\n+lane 1\n")
		assert.Contains(w, w.check("lane 1").Summary, "/commit/"+landing)
		assert.Contains(w, w.check("lane 1").Summary, run, "kept work has the transcript of the run that did it")
		assert.NotContains(w, w.check("lane 2").Summary, run)
		assert.Empty(w, writes(w.requestsIn(w.reconcile)))
	})
}

func TestTheCommentLinksEveryCheckOnceNothingIsAtWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, newAction, models, true)
	wantLinked := func(name string) {
		t.Helper()
		assert.NotZero(t, w.check(name).ID, name)
		for _, check := range w.Checks(w.head()) {
			assert.Contains(t, w.comment().Body, fmt.Sprintf("/runs/%d)", check.ID), check.Name)
		}
		assert.Empty(t, writes(w.requestsIn(w.reconcile)))
	}
	large := "# Coupons\n\n"
	for i := range 9 {
		large += task(fmt.Sprint(i+1), fmt.Sprint(i, ".txt"), "none")
	}
	w.jobs = failing("2")
	w.open(map[string]string{planPath: large})
	w.settle()
	w.say(w.writer, "/planlane approve "+w.head())
	w.say(w.maintainer, "/planlane run")
	wantLinked("lanes")

	w.author.Push(branch, fakegithub.Change{Delete: []string{planPath}})
	w.settle()
	wantLinked("plan")
}
