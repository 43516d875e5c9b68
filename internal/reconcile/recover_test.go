package reconcile

import (
	"testing"

	"planlane/catalog/config"
	"planlane/engine"
	"planlane/engine/ledger"
	"planlane/engine/state"
	"planlane/internal/gh"

	"github.com/stretchr/testify/require"
)

func TestABugInReadingAPlanFailsOnlyItsPass(t *testing.T) {
	// With no cache, the first look at the head's content panics.
	r := &Reconciler{GitHub: &gh.Client{}}
	v := &view{
		loader:   r.newLoader(t.Context()),
		pull:     &gh.Pull{Repository: &gh.Repository{}, AllCommitsListed: true},
		snapshot: &engine.Snapshot{Facts: state.Facts{Config: config.Default()}, Record: &ledger.Record{}},
	}
	require.ErrorContains(t, r.loadRest(t.Context(), v, Trigger{}), "panic: ")
}
