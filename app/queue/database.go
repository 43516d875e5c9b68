package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
)

// format is the version of the tables below.
const format = 3

// tables are format 2. They are the same in both databases, as is every statement but the migrations.
// Times are Unix milliseconds on the database's clock.
const tables = `
CREATE TABLE wakeups (
	key      TEXT PRIMARY KEY,
	tenant   BIGINT NOT NULL,
	hint     TEXT NOT NULL DEFAULT '',
	woken    INTEGER NOT NULL DEFAULT 1, -- 1 if a wake-up came that no call has seen
	since    BIGINT NOT NULL,            -- when the first of those came
	place    BIGINT NOT NULL,            -- in the tenant's line
	job      BIGINT NOT NULL DEFAULT 0,  -- River's job, while the key has a slot
	lease    BIGINT NOT NULL DEFAULT 0,  -- when that job is taken for dead
	alarm    BIGINT NOT NULL DEFAULT 0,
	failures INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX wakeups_in_line ON wakeups (tenant, place) WHERE woken = 1 AND job = 0;
CREATE INDEX wakeups_in_slots ON wakeups (tenant) WHERE job <> 0;
CREATE INDEX wakeups_by_job ON wakeups (job) WHERE job <> 0;
CREATE INDEX wakeups_by_alarm ON wakeups (alarm) WHERE alarm <> 0;
CREATE TABLE pauses (tenant BIGINT PRIMARY KEY, until BIGINT NOT NULL);
CREATE TABLE probes (count BIGINT NOT NULL);
INSERT INTO probes VALUES (0);
`

// addCrashes makes format 3.
const addCrashes = `
ALTER TABLE wakeups ADD COLUMN begun INTEGER NOT NULL DEFAULT 0;   -- 1 from a call of the handler until its end is stored
ALTER TABLE wakeups ADD COLUMN crashes INTEGER NOT NULL DEFAULT 0; -- the calls in a row whose end never was
`

// database is SQLite or PostgreSQL, with River's client for it.
type database interface {
	runner
	// write runs do in a transaction that no other overlaps, on any replica, and returns once it is on disk.
	write(ctx context.Context, do func(tx transaction, now int64) error) error
	close() error
}

type runner interface {
	Start(context.Context) error
	Stop(context.Context) error
	StopAndCancel(context.Context) error
}

// transaction takes statements in which {each} is a table of the items of the
// JSON array $1, in the column value, and {array} gathers a column into a JSON array.
type transaction interface {
	exec(ctx context.Context, statement string, arguments ...any) error
	query(ctx context.Context, each func(scanner) error, statement string, arguments ...any) error
	insertJobs(context.Context, []river.InsertManyParams) ([]*rivertype.JobInsertResult, error)
	getJob(ctx context.Context, id int64) (*rivertype.JobRow, error)
}

type scanner interface{ Scan(...any) error }

func scanAll(rows interface {
	scanner
	Next() bool
	Err() error
}, each func(scanner) error) error {
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// notAFile matches SQLite's names for a database that is not on disk, and what was meant for a server: its settings, or a mistyped URL.
var notAFile = regexp.MustCompile(`^(:memory:)?$|host=|password=|^[^/\\]{2,}:.*@`)

// openDatabase never repeats a location that may hold a password.
func openDatabase(ctx context.Context, location string, config *river.Config) (database, error) {
	scheme, _, isURL := strings.Cut(location, "://")
	switch {
	case isURL && (strings.EqualFold(scheme, "postgres") || strings.EqualFold(scheme, "postgresql")):
		return openPostgres(ctx, strings.ToLower(scheme)+location[len(scheme):], config)
	case isURL || notAFile.MatchString(location):
		return nil, errors.New("the database must be the path of a SQLite file, or a URL such as postgres://USER:PASSWORD@HOST/NAME")
	}
	db, err := openSQLite(ctx, location, config)
	if err != nil {
		return nil, fmt.Errorf("opening the queue in %s: %w", location, err)
	}
	return db, nil
}

// prepareRiver makes or updates River's tables, unless a later release has written the database.
func prepareRiver[Tx any](ctx context.Context, driver riverdriver.Driver[Tx], found int) error {
	if found > format {
		return fmt.Errorf("it has format %d and this release reads up to %d; upgrade planlane-app", found, format)
	}
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}
