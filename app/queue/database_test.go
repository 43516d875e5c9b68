package queue_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"planlane/app/queue"
	"planlane/testkit/apptest"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The first release wrote testdata/format1.sqlite, and was killed. It was serving pull request 1, with a
// note from before that began and one from after. Number 2 had failed twice and waited for its retry,
// number 3 and the sweep had alarms, and numbers 101 to 140 filled the workers and the line.
func TestAQueueOfTheFirstFormatKeepsItsWork(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	q := open(t, options(filepath.Join(dir, "format1.sqlite")))
	calls := start(t, q)
	// Each installation has become a tenant: 40 of the keys are one's, 3 another's.
	awaitStats(t, q, queue.Stats{Waiting: 40 - queue.TenantSlots, Admitted: queue.TenantSlots + 4})

	served := map[string]queue.Work{}
	for range 44 {
		c := next(t, calls)
		served[c.Key] = c.Work
		c.result <- queue.Result{}
	}
	awaitStats(t, q, queue.Stats{})
	const pull = `{"installation":7,"repository":"acme/widgets","pull":`
	assert.Len(t, served, 44)
	assert.Contains(t, served, "{}")
	assert.Contains(t, served, pull+"3}")
	assert.Equal(t, notes("before", "after"), served[pull+"1}"].Notes)
	assert.Equal(t, queue.Work{Key: pull + "2}", Notes: notes("kept"), Failures: 2}, served[pull+"2}"])
}

// A release of format 2 wrote testdata/format2.sqlite, and was killed. It was serving one key, and another waited for its retry.
func TestAQueueOfTheSecondFormatKeepsItsWork(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	calls := start(t, open(t, options(filepath.Join(dir, "format2.sqlite"))))
	assert.ElementsMatch(t, []queue.Work{
		{Key: "served", Hint: "a hint", Notes: notes("click")}, {Key: "failed", Notes: notes("kept"), Failures: 1},
	}, []queue.Work{next(t, calls).Work, next(t, calls).Work})
}

func TestPostgresOfTheSecondFormatKeepsItsWork(t *testing.T) {
	t.Parallel()
	settings := options(apptest.StartPostgres(t).NewDatabase(t))
	first, err := queue.Open(t.Context(), settings)
	require.NoError(t, err)
	wake(t, first, queue.Wake{Key: "a", Note: []byte("click")})
	require.NoError(t, first.Close(t.Context()))
	conn, err := pgx.Connect(t.Context(), settings.Database)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "ALTER TABLE wakeups DROP COLUMN begun, DROP COLUMN crashes; UPDATE planlane_format SET version = 2")
	require.NoError(t, err)

	assert.Equal(t, queue.Work{Key: "a", Notes: notes("click")}, next(t, start(t, open(t, settings))).Work)
}

func TestDatabasesThatAreRefused(t *testing.T) {
	t.Parallel()
	inUse, later, text := newFile(t), filepath.Join(t.TempDir(), "later.db"), newFile(t)
	open(t, options(inUse))
	db, err := sql.Open("sqlite", later)
	require.NoError(t, err)
	_, err = db.Exec("PRAGMA user_version = 99")
	require.NoError(t, err)
	require.NoError(t, db.Close())
	require.NoError(t, os.WriteFile(text, []byte(strings.Repeat("not a database\n", 100)), 0o600))

	for database, want := range map[string]string{
		inUse: "no other planlane-app may use the file",
		later: "it has format 99 and this release reads up to 3; upgrade planlane-app",
		text:  "it must be Planlane's SQLite file",
		filepath.Join(t.TempDir(), "missing", "queue.db"): "a folder that exists",
		"":                                      "the path of a SQLite file, or a URL",
		"mysql://user:hunter2@127.0.0.1/db":     "the path of a SQLite file, or a URL",
		"host=127.0.0.1 password=hunter2":       "the path of a SQLite file, or a URL",
		"postgres:/user:hunter2@127.0.0.1/db":   "the path of a SQLite file, or a URL",
		"user:hunter2@127.0.0.1/db":             "the path of a SQLite file, or a URL",
		":memory:":                              "the path of a SQLite file, or a URL",
		"postgres://user:hunter2%@127.0.0.1/db": "percent-encode",
	} {
		_, err := queue.Open(t.Context(), options(database))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAKeyThatCannotBeStoredIsRefusedAlone(t *testing.T) {
	t.Parallel()
	require.ErrorContains(t, open(t, options(newFile(t))).Wake(t.Context(), queue.Wake{Key: strings.Repeat("k", 3000)}), "the most is 2000")
}

func TestWorkStopsWhenItsLeaseCannotBeRenewedAndResumesWithTheDatabase(t *testing.T) {
	t.Parallel()
	server := apptest.StartPostgres(t)
	settings := options(server.NewDatabase(t))
	settings.Lease = 2 * time.Second
	q := open(t, settings)
	calls := start(t, q)
	wake(t, q, queue.Wake{Key: "a", Note: []byte("click")})
	cut := next(t, calls)

	server.Crash()
	require.Error(t, q.Wake(t.Context(), queue.Wake{Key: "b"}))
	require.Error(t, q.Probe(t.Context()))
	require.Eventually(t, func() bool { return cut.ctx.Err() != nil }, time.Minute, 10*time.Millisecond)
	_, err := queue.Open(t.Context(), settings)
	require.ErrorContains(t, err, "the server must be up")
	assert.NotContains(t, err.Error(), apptest.Password)

	require.NoError(t, server.Start())
	cut.Crashes++
	assert.Equal(t, cut.Work, next(t, calls).Work)
}

// A replica that froze may go on after its work was given to another.
func TestTheEndOfATurnThatWasTakenBackChangesNothing(t *testing.T) {
	t.Parallel()
	settings := options(apptest.StartPostgres(t).NewDatabase(t))
	settings.Lease = time.Hour
	frozen := open(t, settings)
	calls := start(t, frozen)
	wake(t, frozen, queue.Wake{Key: "a", Note: []byte("click")})
	stale := next(t, calls)

	conn, err := pgx.Connect(t.Context(), settings.Database)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "UPDATE wakeups SET lease = 0")
	require.NoError(t, err)
	stopped := make(chan error)
	go func() { stopped <- frozen.Close(t.Context()) }()
	settings.Lease = 4 * time.Second
	other := open(t, settings)
	calls = start(t, other)
	current := next(t, calls)
	stale.Crashes++
	assert.Equal(t, stale.Work, current.Work)

	stale.result <- queue.Result{}
	require.NoError(t, <-stopped)
	awaitStats(t, other, queue.Stats{Admitted: 1})
	current.result <- queue.Result{Failed: true, Again: time.Millisecond}
	assert.Equal(t, notes("click"), next(t, calls).Notes)
}
