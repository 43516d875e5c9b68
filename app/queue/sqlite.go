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
	"github.com/riverqueue/river/rivertype"
	_ "modernc.org/sqlite" // registers the driver
)

// sqliteMigrations take the file from each format to the next.
var sqliteMigrations = [format]string{
	`CREATE TABLE wakeups (key TEXT PRIMARY KEY, generation INTEGER NOT NULL, failures INTEGER NOT NULL, alarm INTEGER NOT NULL DEFAULT 0);
	CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, note BLOB NOT NULL);
	CREATE INDEX notes_by_key ON notes (key, id);`,

	// Format 1 had the tenant only inside the App's keys, and alarms only as River's jobs. Every key is woken once.
	`ALTER TABLE wakeups RENAME TO old_wakeups;` + tables + `
	INSERT INTO wakeups (key, tenant, since, place, failures)
		SELECT key, coalesce(key ->> 'installation', 0), unixepoch() * 1000, rowid, failures FROM old_wakeups;
	DROP TABLE old_wakeups;`,

	addCrashes,
}

var sqliteDialect = strings.NewReplacer("{each}", "json_each($1)", "{array}", "json_group_array")

type sqlite struct {
	*river.Client[*sql.Tx]
	db *sql.DB
}

func openSQLite(ctx context.Context, file string, config *river.Config) (*sqlite, error) {
	// The exclusive lock keeps a second server off the file.
	pragmas := url.Values{
		"_pragma": {"locking_mode(EXCLUSIVE)", "journal_mode(WAL)", "synchronous(FULL)", "temp_store(MEMORY)"},
		"_txlock": {"immediate"},
	}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: file}).EscapedPath()+"?"+pragmas.Encode())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &sqlite{db: db}
	if err = s.migrate(ctx); err == nil {
		s.Client, err = river.NewClient(riversqlite.New(db), config)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

func (s *sqlite) migrate(ctx context.Context) error {
	var found int
	if err := s.db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&found); err != nil {
		return fmt.Errorf("%w; it must be Planlane's SQLite file, in a folder that exists and is writable, and no other planlane-app may use the file", err)
	}
	if err := prepareRiver(ctx, riversqlite.New(s.db), found); err != nil {
		return err
	}
	return s.write(ctx, func(tx transaction, _ int64) error {
		// Nobody else has the file, so whatever has a slot died with the last server. No lease need run out.
		// River's jobs for those slots do nothing if they run.
		const restart = `UPDATE wakeups SET job = 0, woken = 1 WHERE job <> 0;`
		return tx.exec(ctx, fmt.Sprintf("%s %s PRAGMA user_version = %d", strings.Join(sqliteMigrations[found:], "\n"), restart, format))
	})
}

func (s *sqlite) write(ctx context.Context, do func(transaction, int64) error) error {
	// A context that ended would make database/sql close the connection, and with it drop the file's lock.
	begun, err := s.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	defer func() { _ = begun.Rollback() }()
	tx := &sqliteTx{Tx: begun, river: s.Client}
	if err := do(tx, time.Now().UnixMilli()); err != nil {
		return err
	}
	return tx.Commit()
}

func (s *sqlite) close() error { return s.db.Close() }

// sqliteTx runs statements to their end. They wait for nobody, and to watch a context costs a goroutine each.
type sqliteTx struct {
	*sql.Tx
	river *river.Client[*sql.Tx]
}

func (t *sqliteTx) exec(ctx context.Context, statement string, arguments ...any) error {
	_, err := t.ExecContext(context.WithoutCancel(ctx), sqliteDialect.Replace(statement), arguments...)
	return err
}

func (t *sqliteTx) query(ctx context.Context, each func(scanner) error, statement string, arguments ...any) error {
	rows, err := t.QueryContext(context.WithoutCancel(ctx), sqliteDialect.Replace(statement), arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	return scanAll(rows, each)
}

func (t *sqliteTx) insertJobs(ctx context.Context, jobs []river.InsertManyParams) ([]*rivertype.JobInsertResult, error) {
	return t.river.InsertManyTx(context.WithoutCancel(ctx), t.Tx, jobs)
}

func (t *sqliteTx) getJob(ctx context.Context, id int64) (*rivertype.JobRow, error) {
	return t.river.JobGetTx(context.WithoutCancel(ctx), t.Tx, id)
}
