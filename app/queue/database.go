package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"

	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	_ "modernc.org/sqlite" // registers the driver
)

// migrations take the database from each format version to the next.
var migrations = []string{
	`CREATE TABLE wakeups (key TEXT PRIMARY KEY, generation INTEGER NOT NULL, failures INTEGER NOT NULL, alarm INTEGER NOT NULL DEFAULT 0);
	CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, note BLOB NOT NULL);
	CREATE INDEX notes_by_key ON notes (key, id);`,
}

func openDatabase(ctx context.Context, file string) (*sql.DB, error) {
	// The exclusive lock keeps a second server off the file.
	pragmas := url.Values{"_pragma": {"locking_mode(EXCLUSIVE)", "journal_mode(WAL)", "synchronous(FULL)"}, "_txlock": {"immediate"}}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: file}).EscapedPath()+"?"+pragmas.Encode())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := prepare(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func prepare(ctx context.Context, db *sql.DB) error {
	var version int
	if err := db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err != nil {
		return fmt.Errorf("%w; the folder must exist and be writable, and no other planlane-app may use the file", err)
	} else if version > len(migrations) {
		return fmt.Errorf("it has format %d and this release reads up to %d; upgrade planlane-app", version, len(migrations))
	}
	migrator, err := rivermigrate.New(riversqlite.New(db), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	for ; version < len(migrations); version++ {
		if _, err := db.ExecContext(ctx, fmt.Sprintf("BEGIN; %s PRAGMA user_version = %d; COMMIT", migrations[version], version+1)); err != nil {
			return err
		}
	}
	// Nobody else has the file, so whatever is running died with the last server. River would wait an hour to say so.
	_, err = db.ExecContext(ctx, `UPDATE river_job SET state = 'available' WHERE state = 'running'`)
	return err
}
