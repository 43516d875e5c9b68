package app_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"planlane/app/queue"
	"planlane/testkit/apptest"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// deadly is a GitHub on which reading one commit's tree kills the server, as running out of memory would.
type deadly struct {
	*fakegithub.GitHub
	t             *testing.T
	url, database string
	commit        string
	server        atomic.Pointer[apptest.Server]
	// reads gets each such read, which lasts until the channel that it is is closed.
	reads chan chan struct{}
	// stall holds back the reads of other trees, so that their tasks are at work when the server dies.
	stall atomic.Bool
}

func newDeadly(t *testing.T, database string) *deadly {
	d := &deadly{GitHub: newGitHub(t, nil), t: t, database: database, reads: make(chan chan struct{})}
	d.commit = d.As("stranger").Push("stranger:bomb", fakegithub.Change{Files: map[string]string{"PLAN.md": plan}})
	d.url = listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/git/trees/"+d.commit):
			killed := make(chan struct{})
			select {
			case d.reads <- killed:
				<-killed
			case <-r.Context().Done():
			}
		case strings.Contains(r.URL.Path, "/git/trees/") && d.stall.Load():
			<-r.Context().Done()
		default:
			d.ServeHTTP(w, r)
		}
	}))
	return d
}

func (d *deadly) start() {
	d.server.Store(serve(d.t, d.url, d.database, "PLANLANE_LEASE=2s"))
}

// outlast restarts the server each time that it dies, until the commit is set aside. It returns how often it died.
func (d *deadly) outlast() (deaths int) {
	deadline := time.After(2 * time.Minute)
	for d.Status(d.commit, "planlane").State != "error" {
		select {
		case killed := <-d.reads:
			d.server.Load().Kill()
			close(killed)
			deaths++
			require.Less(d.t, deaths, 2*queue.MaxCrashes)
			d.stall.Store(false)
			d.start()
		case <-time.After(10 * time.Millisecond):
		case <-deadline:
			d.t.Fatal("the commit was not set aside")
		}
	}
	return deaths
}

func (d *deadly) forwardEvents() {
	d.Subscribe(func(e fakegithub.Event) {
		if e.Name == "pull_request" || e.Name == "issue_comment" && e.Sender == "writer" {
			assert.Equal(d.t, http.StatusAccepted, d.server.Load().Deliver(d.t.Context(), e))
		}
	})
}

func TestATaskThatKeepsKillingTheServerIsSetAside(t *testing.T) {
	t.Parallel()
	for name, newDatabase := range map[string]func(testing.TB) string{
		"sqlite":   newFile,
		"postgres": apptest.NewDatabase,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDeadly(t, newDatabase(t))
			d.Intercept(withoutSweeps)
			d.start()
			d.forwardEvents()
			d.stall.Store(true)
			openPlan(d.GitHub, "bystander")
			pull := d.As("stranger").Open(fakegithub.NewPull{Head: "stranger:bomb"})

			assert.Equal(t, queue.MaxCrashes, d.outlast())
			awaitStatus(t, d.GitHub, "bystander", "Waiting for approval")
			server := d.server.Load()
			require.EventuallyWithT(t, func(c *assert.CollectT) {
				count, err := server.Metric(t.Context(), `planlane_tasks_total{outcome="set_aside",task="pull"}`)
				assert.NoError(c, err)
				assert.EqualValues(c, 1, count)
				assert.Contains(c, server.Log(), `"work set aside"`)
			}, time.Minute, 10*time.Millisecond)

			// Further events leave the commit unread, or the comment would never come.
			d.As("writer").Comment(pull, "/planlane approve")
			require.Eventually(t, func() bool { return len(d.Comments(pull)) == 2 }, time.Minute, 10*time.Millisecond)
			assert.Contains(t, d.Comments(pull)[1].Body, "Push another commit")

			d.As("stranger").Push("stranger:bomb", fakegithub.Change{Files: map[string]string{"PLAN.md": "# Smaller\n\n" + plan}})
			awaitStatus(t, d.GitHub, "stranger:bomb", "Waiting for approval")
		})
	}
}

func TestASweepThatDiesLeavesThePullRequestToItsOwnTask(t *testing.T) {
	t.Parallel()
	d := newDeadly(t, newFile(t))
	d.As("stranger").Open(fakegithub.NewPull{Head: "stranger:bomb"})
	d.start()
	assert.Equal(t, 1+queue.MaxCrashes, d.outlast())
}
