package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
)

// The version of the tables below, and that of the last release's.
const (
	format         = 3
	releasedFormat = 2
)

// releasedTables are the same in both databases. Times are Unix milliseconds on the database's clock.
const releasedTables = `
CREATE TABLE wakeups (
	key      TEXT PRIMARY KEY,
	tenant   BIGINT NOT NULL,
	hint     TEXT NOT NULL DEFAULT '',
	woken    INTEGER NOT NULL DEFAULT 1, -- 1 if a wake-up came that no attempt has seen
	since    BIGINT NOT NULL,            -- when the first of those came
	place    BIGINT NOT NULL,            -- in the tenant's line
	job      BIGINT NOT NULL DEFAULT 0,  -- River's job, while the key has a slot
	lease    BIGINT NOT NULL DEFAULT 0,  -- when that job is taken for dead
	alarm    BIGINT NOT NULL DEFAULT 0,  -- when to wake the key again
	failures INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX wakeups_in_line ON wakeups (tenant, place) WHERE woken = 1 AND job = 0;
CREATE INDEX wakeups_in_slots ON wakeups (tenant) WHERE job <> 0;
CREATE INDEX wakeups_by_job ON wakeups (job) WHERE job <> 0;
CREATE INDEX wakeups_by_alarm ON wakeups (alarm) WHERE alarm <> 0;
CREATE INDEX notes_by_key ON notes (key, id);
CREATE TABLE pauses (tenant BIGINT PRIMARY KEY, until BIGINT NOT NULL);
CREATE TABLE probes (count BIGINT NOT NULL);
INSERT INTO probes VALUES (0);
`

// sinceRelease turns releasedFormat into format.
const sinceRelease = `
ALTER TABLE wakeups ADD COLUMN begun INTEGER NOT NULL DEFAULT 0;   -- 1 from a call of the handler until its end is stored
ALTER TABLE wakeups ADD COLUMN crashes INTEGER NOT NULL DEFAULT 0; -- the attempts in a row whose end never was
`

// database is SQLite or PostgreSQL.
type database struct {
	pool  *sql.DB
	river *river.Client[*sql.Tx]
	// dialect fills in a statement's {each}, a table of the items of the JSON array $1
	// in the column value, and its {array}, which gathers a column into a JSON array.
	dialect *strings.Replacer
	// lock keeps every other transaction out, on all replicas, and returns the database's time.
	lock func(context.Context, *sql.Tx) (now int64, err error)
	// remote is set if a transaction can hang, and so needs a timeout.
	remote bool
	close  func() error
}

// notAFile matches SQLite's names for a database that is not on disk, and what was meant for a server: its settings, or a mistyped URL.
var notAFile = regexp.MustCompile(`^(:memory:)?$|host=|password=|^[^/\\]{2,}:.*@`)

// openDatabase never repeats a location that may hold a password.
func openDatabase(ctx context.Context, location string, config river.Config) (*database, error) {
	scheme, rest, isURL := strings.Cut(location, "://")
	scheme = strings.ToLower(scheme)
	switch {
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		return openPostgres(ctx, scheme+"://"+rest, config)
	case isURL || notAFile.MatchString(location):
		return nil, errors.New("the database must be the path of a SQLite file, or a URL such as postgres://USER:PASSWORD@HOST/NAME")
	}
	return openSQLite(ctx, location, config)
}

// migrate updates River's tables, and returns the statements that update the queue's own from the format found.
// createNotes makes the one table that differs between the databases.
func migrate(ctx context.Context, driver riverdriver.Driver[*sql.Tx], found int, createNotes string) (statements string, err error) {
	switch found {
	case 0:
		statements = createNotes + releasedTables + sinceRelease
	case releasedFormat:
		statements = sinceRelease
	case format:
	default:
		return "", fmt.Errorf("it has format %d and this release reads %d to %d; upgrade planlane-app, or give it a new database", found, releasedFormat, format)
	}
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return "", err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return statements, err
}
