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
		later: "it has format 99 and this release reads 2 to 3; upgrade planlane-app",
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
func TestTheEndOfAnAttemptWhoseSlotWasReclaimedChangesNothing(t *testing.T) {
	t.Parallel()
	settings := options(apptest.NewDatabase(t))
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
