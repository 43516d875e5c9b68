package scenario

import (
	"testing"

	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const laneless = "# Coupons\n\nFirst we rework the cart, and then the tax.\n"

func TestAPlanFileWithNoLanesIsReported(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.open(map[string]string{planPath: laneless})
		w.settle()
		w.wantStatus("success", "PLAN.md has no lanes")
		check := w.check("plan")
		assert.Equal(w, "neutral", check.Conclusion)
		require.Len(w, check.Annotations, 1)
		assert.Equal(w, "unread", check.Annotations[0].Title)
		assert.Contains(w, w.comment().Body, "Not read as a plan")
		assert.Empty(w, w.Runs())
	})
}

func TestAPlanFileWithNoLanesClosesAGateThatNeedsApproval(t *testing.T) {
	for _, mode := range []string{"approved", "executed"} {
		t.Run(mode, func(t *testing.T) {
			bothHosts(t, models+"merge: "+mode+"\n", func(w *world) {
				w.open(map[string]string{planPath: laneless})
				w.settle()
				w.say(w.writer, "/planlane approve")
				w.wantStatus("failure", "PLAN.md has no lanes, so it cannot be "+mode)
				assert.Equal(w, "failure", w.check("plan").Conclusion)
				w.wantNeverGreen()

				w.say(w.maintainer, "/planlane dismiss only notes")
				w.wantStatus("success", "only notes")
				w.push(map[string]string{planPath: laneless + "\nThen we drop the database.\n"})
				w.settle()
				w.wantStatus("failure", "has no lanes")

				w.push(map[string]string{planPath: twoWaves})
				w.settle()
				w.wantStatus("pending", "")
			})
		})
	}
}

func TestAnApprovedPlanDoesNotCoverAnUnreadOneBesideIt(t *testing.T) {
	bothHosts(t, approvalGate, func(w *world) {
		w.open(map[string]string{planPath: laneless, "docs/plans/coupons.md": twoWaves})
		w.settle()
		w.say(w.writer, "/planlane approve")
		w.wantStatus("failure", "PLAN.md has no lanes")
	})
}

func TestMovingAPlanFileWithNoLanesGatesNothing(t *testing.T) {
	bothHosts(t, approvalGate, func(w *world) {
		w.admin.Push("main", fakegithub.Change{Files: map[string]string{planPath: laneless}})
		w.author.Push(branch, fakegithub.Change{Delete: []string{planPath}, Files: map[string]string{"docs/plans/old/PLAN.md": laneless}})
		w.openAs(w.author, branch)
		w.wantStatus("success", "no plan")
		assert.Empty(w, w.own())
	})
}
