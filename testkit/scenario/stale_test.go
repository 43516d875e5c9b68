package scenario

import (
	"testing"
	"time"

	"planlane/engine/ledger"
	"planlane/internal/gh"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lag has every read show these branches as they were some seconds ago.
func (w *world) lag(branches ...string) {
	w.Intercept(func(fakegithub.Request) fakegithub.Fault {
		return fakegithub.Fault{Stale: &fakegithub.Stale{Branches: branches, By: 8 * time.Second}}
	})
}

func TestARunOutlastsStaleReads(t *testing.T) {
	for name, branches := range map[string][]string{"the ledger": {ledger.Branch}, "the head": {branch}, "both": {ledger.Branch, branch}} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.lag(branches...)
				playToGreen(w, func() {
					// Another event comes just after each reconcile.
					for w.deliver(); len(w.queued()) > 0; w.next() {
						w.reconcile()
					}
					w.reconcile()
				})
				wantDoneOnce(w)
				assert.Len(w, w.record(w.pull).Revisions, 1)
				for _, commit := range w.commits(branch) {
					for _, status := range w.Statuses(commit.SHA) {
						assert.NotEqual(w, "error", status.State, status.Description)
					}
				}
			})
		})
	}
}

func TestAPushIsNotMissedBehindAStaleRead(t *testing.T) {
	for name, hear := range map[string]func(*world){"by its event": (*world).deliver, "by another": (*world).reconcile} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, approvalGate, func(w *world) {
				w.approved()
				w.lag(branch)
				w.push(map[string]string{planPath: twoWaves + task("4", "more.txt", "3")})
				hear(w)
				w.wantStatus("pending", "approval")
			})
		})
	}
}

func TestAConfigIsNotMissedBehindAStaleRead(t *testing.T) {
	bothHosts(t, "", func(w *world) {
		w.reviewed()
		w.lag("main")
		w.configure(approvalGate)
		w.deliver()
		w.wantStatus("pending", "approval")
	})
}

func TestARewindJustAfterAWriteIsStillCaught(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.running()
		w.writer.Reset(ledger.Branch, w.commits(ledger.Branch)[1].SHA)
		w.reconcile()
		w.wantStatus("error", "rewound")
		require.LessOrEqual(w, time.Duration(w.slept.Load()), gh.MaxRefLag+time.Second)
	})
}

func TestAForcedPushBackIsBelievedInTheEnd(t *testing.T) {
	bothHosts(t, approvalGate, func(w *world) {
		w.reviewed()
		first := w.head()
		w.push(map[string]string{"shop.txt": "more\n"})
		w.settle()
		w.author.Reset(branch, first)
		w.settle()
		assert.Len(w, w.record(w.pull).Revisions, 3)
	})
}
