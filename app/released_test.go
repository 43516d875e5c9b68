package app_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"planlane/app"
	"planlane/testkit/apptest"
	"planlane/testkit/fakegithub"

	_ "github.com/jackc/pgx/v5/stdlib" // registers the driver
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// history is what happened on GitHub while release 33cd318 wrote the queues in testdata. See the README there.
// Its clock stands still, so that commits have the ids that those queues name.
type history struct {
	*fakegithub.Fleet
	skipped atomic.Int64
}

func newHistory(t *testing.T) *history {
	h := &history{}
	h.Fleet = fakegithub.NewFleet(t, 4, fakegithub.Options{
		Files: map[string]string{".github/planlane.yml": "merge: approved\n"},
		Now: func() time.Time {
			return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(h.skipped.Load()))
		},
	})
	openPlan(h.Members[0], "running")
	openPlan(h.Members[0], "clicked")
	return h
}

// missDelivery opens a pull request whose webhook fails.
func (h *history) missDelivery() {
	github := h.Members[0]
	down := true
	github.Subscribe(func(e fakegithub.Event) {
		if down && e.Name == "pull_request" {
			github.LogDelivery(e, http.StatusBadGateway)
		}
	})
	openPlan(github, "missed")
	down = false
	h.skipped.Store(int64(time.Hour))
}

func (h *history) openFailing() { openPlan(h.Members[0], "failing") }

func (h *history) approve(branch string) {
	h.Members[0].As("writer").ClickAction(h.Members[0].Checks(branch)[0].ID, "approve")
}

// fillLine sends more events than an installation has slots.
func (h *history) fillLine() {
	h.approve("clicked")
	openPlain(h.Members[3], 10)
	h.Members[3].As("maintainer").Enqueue(1)
	h.Members[2].As("admin").Push("main", fakegithub.Change{Files: map[string]string{".github/planlane.yml": "merge: executed\n"}})
}

func TestTheReleasedQueueOpensWhole(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		openReleased(t, "sqlite", newFile(t), "sqlite.sql")
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		openReleased(t, "pgx", apptest.NewDatabase(t), "postgres.sql")
	})
}

func openReleased(t *testing.T, driver, database, fixture string) {
	execute := func(statements string) {
		db, err := sql.Open(driver, database)
		require.NoError(t, err)
		defer db.Close()
		_, err = db.ExecContext(t.Context(), statements)
		require.NoError(t, err)
	}
	postpone := func(milliseconds string) {
		execute(fmt.Sprintf(`UPDATE wakeups SET alarm = alarm + %s WHERE alarm <> 0; UPDATE pauses SET until = until + %[1]s`, milliseconds))
	}
	dump, err := os.ReadFile(filepath.Join("testdata", fixture))
	require.NoError(t, err)
	execute(string(dump))

	h := newHistory(t)
	github := h.Members[0]
	options := newOptions(t, github)
	options.Transport = nil
	options.GitHubURL = listen(t, h)
	// As the upgrade steps say, this keeps the old approvals, and so the clicks, good.
	github.As("admin").Push("main", fakegithub.Change{Files: map[string]string{".github/planlane.yml": "merge: approved\nscope: listed\n"}})
	// An App with another queue shows the first two plans, so that they have buttons.
	require.NoError(t, startWith(t, options).Close())
	h.missDelivery()
	h.openFailing()
	h.approve("running")
	h.fillLine()

	options.Database = database
	options.Lease = 2 * time.Second
	options.GitHubURL = listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/app/installations":
			// A sweep would make good what the queue lost.
			fmt.Fprint(w, "[]")
			return
		case "/app/hook/deliveries/5000000042":
			// The stand-in's ids depend on how many things it has made, so the missed delivery has another now.
			log := httptest.NewRecorder()
			r.URL.Path = "/app/hook/deliveries"
			h.ServeHTTP(log, r)
			r.URL.Path += "/" + gjson.Get(log.Body.String(), "0.id").Raw
		}
		h.ServeHTTP(w, r)
	}))
	// work serves the queue until so many keys are left in it, and returns how many tasks of each kind ended.
	work := func(waiting, later int) (ended []string) {
		a, err := app.New(t.Context(), options)
		require.NoError(t, err)
		defer a.Close()
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			assert.Contains(t, metrics(a), fmt.Sprintf("planlane_queue_tasks{state=\"admitted\"} 0\n"+
				"planlane_queue_tasks{state=\"later\"} %d\nplanlane_queue_tasks{state=\"waiting\"} %d\n", later, waiting))
		}, time.Minute, 50*time.Millisecond)
		for line := range strings.Lines(metrics(a)) {
			if count, ok := strings.CutPrefix(line, "planlane_tasks_total"); ok {
				ended = append(ended, strings.TrimSpace(count))
			}
		}
		return ended
	}

	// What was set for later is not yet due, whenever this test runs.
	postpone(fmt.Sprintf("%d - (SELECT max(since) FROM wakeups)", time.Now().Add(time.Hour).UnixMilli()))
	assert.Equal(t, []string{
		`{outcome="done",task="catch_up"} 1`,
		`{outcome="done",task="merge_queue"} 1`,
		`{outcome="done",task="missed_delivery"} 1`,
		`{outcome="done",task="pull"} 13`,
		`{outcome="done",task="sweep_repository"} 1`,
	}, work(1, 3))
	assert.Contains(t, github.Status("running", "planlane").Description, "Approved by writer")
	assert.Contains(t, github.Status("clicked", "planlane").Description, "Approved by writer")
	assert.Contains(t, github.Status("missed", "planlane").Description, "Waiting for approval")
	busy := h.Members[3]
	for i := range 10 {
		assert.Equal(t, "success", busy.Status(fmt.Sprint("plain-", i), "planlane").State)
	}
	assert.Equal(t, "success", busy.Status(busy.Queue("main")[0].Commit, "planlane").State)
	assert.Empty(t, github.Statuses("failing"))

	postpone(fmt.Sprint(-(3 * time.Hour).Milliseconds()))
	assert.Subset(t, work(0, 2), []string{
		`{outcome="done",task="pull"} 1`,
		`{outcome="done",task="sweep_all"} 1`,
		`{outcome="done",task="sweep_installation"} 1`,
	})
	assert.Contains(t, github.Status("failing", "planlane").Description, "Waiting for approval")
}
