package scenario

import (
	"strings"
	"testing"

	"planlane/engine/ledger"

	"github.com/stretchr/testify/assert"
)

func TestARetryPassesOnEveryLineOfItsGuidance(t *testing.T) {
	const guidance = "Round half up.\n\n- keep the cents\n- see:\n\n```go\nmath.Round(x)\n```"
	for name, gap := range map[string]string{"from the command's line": " ", "from the next line": "\r\n"} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.jobs = failing("2")
				w.started(twoWaves, "/planlane run")
				w.say(w.maintainer, "/planlane retry 2"+gap+guidance+"\n\n-- \nSent from my phone")
				assert.Equal(w, guidance, w.lastOrder(ledger.KindWave).Wave().Guidance["2"])

				w.say(w.maintainer, "/planlane retry 2\n"+strings.Repeat("More.\n", 2000))
				w.wantReply("8 KiB")
			})
		})
	}
}

func TestACommandInAReviewsBodyIsCarriedOutAndAnswered(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.reviewed()
		w.writer.ReviewSaying(w.pull, "COMMENTED", "Looks fine.\n\n/planlane run")
		w.settle()
		w.wantReply("lacks that permission")

		w.maintainer.ReviewSaying(w.pull, "APPROVED", "/planlane run")
		w.settle()
		w.wantReply("your `run` was accepted")
		w.wantStatus("success", "Every lane")
		assert.Len(w, w.replies(), 2)
		assert.Empty(w, writes(w.requestsIn(w.reconcile)))
	})
}

func TestAReviewsBodySpeaksOnlyForItsAuthorAndWhileItStands(t *testing.T) {
	bothHosts(t, approvalGate, func(w *world) {
		w.reviewed()
		w.author.EditReview(w.maintainer.ReviewSaying(w.pull, "COMMENTED", "Hm."), "/planlane dismiss fine")
		w.reconcile()
		w.wantStatus("pending", "approval")

		review := w.writer.ReviewSaying(w.pull, "APPROVED", "/planlane approve")
		w.settle()
		w.wantStatus("success", "Approved")
		w.maintainer.DismissReview(review)
		w.settle()
		w.wantStatus("pending", "approval")
	})
}

func TestACommandInAReviewOfAPullRequestWithNoPlanIsAnswered(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.open(map[string]string{"shop.txt": "a fix\n"})
		w.maintainer.ReviewSaying(w.pull, "COMMENTED", "/planlane run")
		w.settle()
		w.reconcile()
		assert.Len(w, w.replies(), 1)
		w.wantReply("no plan")
	})
}
