package scenario

import (
	"fmt"
	"testing"

	"planlane/engine/ledger"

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
