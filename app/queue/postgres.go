package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"
)

// Advisory locks. The first spells "planlane" in ASCII.
const (
	writeLock     int64 = 0x706c616e6c616e65
	migrationLock       = writeLock + 1
)

// postgresBegin holds each transaction to what the queue relies on, whatever the server's defaults.
// A replica that freezes must not keep the write lock. The table can grow a thousandfold before
// PostgreSQL analyses it again, so a plan that suits it when empty will not do.
const postgresBegin = `BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL synchronous_commit = on;
	SET LOCAL idle_in_transaction_session_timeout = '5s';
	SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off`

// postgresMigrations take the database from each format to the next. Format 2 is the first that PostgreSQL has had.
var postgresMigrations = [format]string{
	``,
	tables + `
	CREATE TABLE notes (id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, key TEXT NOT NULL, note BYTEA NOT NULL);
	CREATE INDEX notes_by_key ON notes (key, id);`,
	addCrashes,
}

var postgresDialect = strings.NewReplacer("{each}", "jsonb_array_elements($1::text::jsonb)", "{array}", "json_agg")

type postgres struct {
	*river.Client[pgx.Tx]
	pool *pgxpool.Pool
}

func openPostgres(ctx context.Context, url string, config *river.Config) (database, error) {
	settings, err := pgxpool.ParseConfig(url)
	if err != nil {
		// pgx hides the password only in a URL that it can make sense of.
		return nil, errors.New("the database's URL is not valid: write postgres://USER:PASSWORD@HOST:PORT/NAME?sslmode=MODE, " +
			"percent-encode special characters in the password, and check that each file it names exists")
	}
	if settings.ConnConfig.ConnectTimeout == 0 {
		settings.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	// One each for the writer and for River's fetches, completions and upkeep.
	settings.MaxConns = max(settings.MaxConns, 4)
	p := &postgres{}
	if p.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), settings); err != nil {
		return nil, err
	}
	if err = p.migrate(ctx); err == nil {
		p.Client, err = river.NewClient(riverpgxv5.New(p.pool), config)
	}
	if err != nil {
		p.pool.Close()
		return nil, fmt.Errorf("opening the queue in PostgreSQL at %s: %w; the server must be up, and the user must be able to create tables in the database",
			settings.ConnConfig.Host, err)
	}
	return p, nil
}

// migrate lets replicas that start together take turns.
func (p *postgres) migrate(ctx context.Context) error {
	pooled, err := p.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	// Closing the connection releases the lock.
	conn := pooled.Hijack()
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, migrationLock); err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, `CREATE TABLE IF NOT EXISTS planlane_format (version INTEGER NOT NULL)`); err != nil {
		return err
	}
	var found int
	if err := conn.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM planlane_format`).Scan(&found); err != nil {
		return err
	}
	if err := prepareRiver(ctx, riverpgxv5.New(p.pool), found); err != nil || found == format {
		return err
	}
	// Statements that are sent together are one transaction.
	_, err = conn.Exec(ctx, fmt.Sprintf("%s INSERT INTO planlane_format VALUES (%d)", strings.Join(postgresMigrations[found:], "\n"), format))
	return err
}

// write takes one lock for the whole queue, as SQLite does. Since commits are grouped, that costs little.
func (p *postgres) write(ctx context.Context, do func(transaction, int64) error) error {
	return pgx.BeginTxFunc(ctx, p.pool, pgx.TxOptions{BeginQuery: postgresBegin}, func(tx pgx.Tx) error {
		var now time.Time
		if err := tx.QueryRow(ctx, `SELECT clock_timestamp() FROM pg_advisory_xact_lock($1)`, writeLock).Scan(&now); err != nil {
			return err
		}
		return do(postgresTx{tx, p.Client}, now.UnixMilli())
	})
}

func (p *postgres) close() error {
	p.pool.Close()
	return nil
}

type postgresTx struct {
	pgx.Tx
	river *river.Client[pgx.Tx]
}

func (t postgresTx) exec(ctx context.Context, statement string, arguments ...any) error {
	_, err := t.Exec(ctx, postgresDialect.Replace(statement), arguments...)
	return err
}

func (t postgresTx) query(ctx context.Context, each func(scanner) error, statement string, arguments ...any) error {
	rows, err := t.Query(ctx, postgresDialect.Replace(statement), arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	return scanAll(rows, each)
}

func (t postgresTx) insertJobs(ctx context.Context, jobs []river.InsertManyParams) ([]*rivertype.JobInsertResult, error) {
	return t.river.InsertManyTx(ctx, t.Tx, jobs)
}

func (t postgresTx) getJob(ctx context.Context, id int64) (*rivertype.JobRow, error) {
	return t.river.JobGetTx(ctx, t.Tx, id)
}
