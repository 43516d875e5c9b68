package app_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"planlane/action"
	"planlane/engine/ledger"
	"planlane/testkit/apptest"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// With reviewers, each plan is owed one paid order.
const reviewed = `models:
  writer-model: {id: claude-test, provider: anthropic, command: [agent]}
  other-model: {id: gpt-test, provider: openai, command: [agent]}
classes: {planner: writer-model, executors: [writer-model], reviewers: [writer-model, other-model]}
`

func TestTwoReplicasLoseNothingAndPayOnceWhenOneIsKilled(t *testing.T) {
	t.Parallel()
	const installations, plans = 6, 10
	database := apptest.NewDatabase(t)
	workflows, err := action.Workflows(action.WorkflowOptions{Uses: "example/planlane@v1"})
	require.NoError(t, err)
	files := map[string]string{".github/planlane.yml": reviewed}
	for path, content := range workflows {
		files[path] = string(content)
	}
	var skipped atomic.Int64
	fleet := fakegithub.NewFleet(t, installations, fakegithub.Options{
		Files: files, Terse: true, Latency: 5 * time.Millisecond, Now: func() time.Time { return time.Now().Add(time.Duration(skipped.Load())) },
	})
	fleet.Members[0].Intercept(withoutSweeps)

	// The victim dies at the worst moment: GitHub has acted on two of its dispatches without its knowing, and not on two more.
	var dispatches, caught atomic.Int64
	doomed, dead := make(chan struct{}), make(chan struct{})
	bury := sync.OnceFunc(func() { close(dead) })
	defer bury()
	victim := serve(t, listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/dispatches") {
			fleet.ServeHTTP(w, r)
			return
		}
		if dispatches.Add(1) <= 2 {
			fleet.ServeHTTP(httptest.NewRecorder(), r)
		}
		if caught.Add(1) == 4 {
			close(doomed)
		}
		<-dead
	})), database, "PLANLANE_LEASE=3s")
	// The survivor has few workers, so that the victim gets its share.
	survivor := serve(t, listen(t, fleet), database, "PLANLANE_WORKERS=8", "PLANLANE_LEASE=3s")

	// As a load balancer does, events go to both replicas, and to the survivor when the victim does not answer.
	var turn atomic.Int64
	fleet.Subscribe(func(_ int, e fakegithub.Event) {
		if e.Sender != fakegithub.AppBot && (turn.Add(1)%3 == 0 || victim.Deliver(t.Context(), e)/100 != 2) {
			assert.Equal(t, 2, survivor.Deliver(t.Context(), e)/100)
		}
	})
	var load sync.WaitGroup
	for _, github := range fleet.Members {
		load.Go(func() {
			for i := range plans {
				openPlan(github, fmt.Sprint("plan-", i))
			}
		})
	}
	select {
	case <-doomed:
	case <-time.After(time.Minute):
		t.Error("the victim never dispatched")
	}
	victim.Kill()
	bury()
	load.Wait()

	// Each pull request had one event, and nothing else could have made up for its loss.
	awaitDrained(t, survivor)
	for _, github := range fleet.Members {
		for i := range plans {
			require.Equal(t, "pending", github.Status(fmt.Sprint("plan-", i), "planlane").State)
			require.Len(t, github.Comments(i+1), 1)
		}
	}

	// A dispatch counts as lost after some minutes on GitHub's clock. A command stands in for the alarm, which is on the real one.
	require.Less(t, countRuns(fleet), installations*plans)
	skipped.Store(int64(3 * time.Minute))
	for _, github := range fleet.Members {
		for i := range plans {
			github.As("writer").Comment(i+1, "/planlane help")
		}
	}
	awaitDrained(t, survivor)
	for _, github := range fleet.Members {
		runs := map[int]int{}
		for _, run := range github.Runs() {
			pull, _ := ledger.PullRequestOf(run.Title)
			runs[pull]++
		}
		for i := range plans {
			assert.Equal(t, 1, runs[i+1], "runs of pull request %d", i+1)
		}
	}
	require.NoError(t, survivor.Stop())
}

func countRuns(fleet *fakegithub.Fleet) (runs int) {
	for _, github := range fleet.Members {
		runs += len(github.Runs())
	}
	return runs
}

func awaitDrained(t *testing.T, server *apptest.Server) {
	t.Helper()
	require.Eventually(t, func() bool {
		idle, err := server.Idle(t.Context())
		return err == nil && idle
	}, 90*time.Second, 50*time.Millisecond)
}
