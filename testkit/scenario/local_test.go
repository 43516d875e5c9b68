package scenario

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"planlane/testkit/fakegithub"
)

func TestALocalRunsBranchCountsAsPeoplesWork(t *testing.T) {
	bothHosts(t, models+"merge: executed\n", func(w *world) {
		w.author.Push(branch, fakegithub.Change{
			Message: "plan(shop): Wave 1 complete — 1, 2, 3\n\nPlanlane-Order: 0-1-0123abcd\nPlanlane-Approved-By: local\n",
			Files:   map[string]string{planPath: strings.ReplaceAll(twoWaves, "[ ]", "[x]"), "cart.txt": "from a laptop\n"},
		})
		w.openAs(w.author, branch)
		w.wantStatus("pending", "Waiting for approval")

		w.say(w.writer, "/planlane approve "+w.head())
		w.wantStatus("pending", "to verify the lanes")
		w.say(w.maintainer, "/planlane verify")

		w.wantStatus("success", "Every lane is done and verified")
		assert.Equal(w, 1, w.dispatched("verify"))
		assert.Equal(w, 1, w.dispatched("inspect"), "the diff is reviewed")
	})
}
