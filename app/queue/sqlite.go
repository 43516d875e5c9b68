package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite" // registers the driver
)

// sqlitePollInterval is how often River looks for new jobs; it adds up to 10 ms at random.
// Its listener for SQLite polls too, but only every 50 ms, which every event would wait for.
const sqlitePollInterval = 10 * time.Millisecond

const sqliteNotes = `CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, note BLOB NOT NULL);`

func openSQLite(ctx context.Context, file string, config river.Config) (*database, error) {
	// The exclusive lock keeps a second server off the file.
	pragmas := url.Values{
		"_pragma": {"locking_mode(EXCLUSIVE)", "journal_mode(WAL)", "synchronous(FULL)", "temp_store(MEMORY)"},
		"_txlock": {"immediate"},
	}
	pool, err := sql.Open("sqlite", "file:"+(&url.URL{Path: file}).EscapedPath()+"?"+pragmas.Encode())
	if err != nil {
		return nil, err
	}
	// With one connection, transactions need no lock of their own.
	pool.SetMaxOpenConns(1)
	db := &database{
		pool: pool, close: pool.Close,
		dialect: strings.NewReplacer("{each}", "json_each($1)", "{array}", "json_group_array"),
		lock:    func(context.Context, *sql.Tx) (int64, error) { return time.Now().UnixMilli(), nil },
	}
	config.PollOnly = true
	config.FetchPollInterval = sqlitePollInterval
	db.river, err = river.NewClient(riversqlite.New(pool), &config)
	if err == nil {
		err = prepareSQLite(ctx, pool)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the queue in %s: %w", file, err), db.close())
	}
	return db, nil
}

func prepareSQLite(ctx context.Context, pool *sql.DB) error {
	var found int
	if err := pool.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&found); err != nil {
		return fmt.Errorf("%w; it must be Planlane's SQLite file, in a folder that exists and is writable, and no other planlane-app may use the file", err)
	}
	statements, err := migrate(ctx, riversqlite.New(pool), found, sqliteNotes)
	if err != nil {
		return err
	}
	// Nobody else has the file, so whatever has a slot died with the last server, and no lease need run out.
	// River's jobs for those slots do nothing if they run.
	const freeSlots = `UPDATE wakeups SET job = 0, woken = 1 WHERE job <> 0;`
	_, err = pool.ExecContext(ctx, fmt.Sprintf("BEGIN; %s %s PRAGMA user_version = %d; COMMIT", statements, freeSlots, format))
	return err
}
