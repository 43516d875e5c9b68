package scenario

import (
	"fmt"
	"strings"
	"testing"

	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
)

func TestTheLimitsHoldForAllPlansOfAPullRequestTogether(t *testing.T) {
	bothHosts(t, approvalGate, func(w *world) {
		// Each plan names 40,960 paths, which is within the limit for one.
		var text strings.Builder
		for i := 1; i <= 160; i++ {
			fmt.Fprintf(&text, "### Task %d: Write\n\n**Files:** Create: `%[1]d/{a,b,c,d}{e,f,g,h}{i,j,k,l}{m,n,o,p}.txt`\n\n", i)
		}
		w.stranger.Push("stranger:plans", fakegithub.Change{Files: map[string]string{"docs/plans/a.md": text.String(), "docs/plans/b.md": text.String() + "Again.\n"}})
		w.openAs(w.stranger, "stranger:plans")
		w.wantStatus("error", "was not read")
		assert.Contains(w, w.nextStep(), "60000 paths")
		assert.Empty(w, writes(w.requestsIn(w.reconcile)))
	})
}

func TestOnlyAPullRequestWithAPlanIsRefusedForItsManyFiles(t *testing.T) {
	largeInput(t)
	w := newWorld(t, newApp, approvalGate, true)
	files := map[string]string{}
	for i := range 51_000 {
		files[fmt.Sprintf("%d/%d", i/1000, i%1000)] = ""
	}
	w.open(files)
	w.settle()
	w.wantStatus("success", "no plan")
	w.push(map[string]string{planPath: twoWaves})
	w.settle()
	w.wantStatus("error", "changes more than 50000 files")
}
