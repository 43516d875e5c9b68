package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

// Advisory locks. The first spells "planlane" in ASCII.
const (
	writeLock     int64 = 0x706c616e6c616e65
	migrationLock       = writeLock + 1
)

// postgresSettings hold each transaction to what the queue relies on, whatever the server's defaults.
// A replica that freezes must not keep the write lock. The table can grow a thousandfold before
// PostgreSQL analyses it again, so a plan that suits it when empty will not do.
const postgresSettings = `SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
	SET LOCAL synchronous_commit = on;
	SET LOCAL idle_in_transaction_session_timeout = '5s';
	SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off`

const postgresNotes = `CREATE TABLE notes (id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, key TEXT NOT NULL, note BYTEA NOT NULL);`

func openPostgres(ctx context.Context, url string, config river.Config) (*database, error) {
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
	connections, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), settings)
	if err != nil {
		return nil, err
	}
	pool := stdlib.OpenDBFromPool(connections)
	db := &database{
		pool: pool, lock: lockPostgres, remote: true,
		dialect: strings.NewReplacer("{each}", "jsonb_array_elements($1::text::jsonb)", "{array}", "json_agg"),
		close: func() error {
			defer connections.Close()
			return pool.Close()
		},
	}
	driver := riverdatabasesql.NewWithPgxListener(pool, connections)
	db.river, err = river.NewClient(driver, &config)
	if err == nil {
		err = preparePostgres(ctx, connections, driver)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the queue in PostgreSQL at %s: %w; the server must be up, and the user must be able to create tables in the database",
			settings.ConnConfig.Host, err), db.close())
	}
	return db, nil
}

// preparePostgres lets replicas that start together migrate one after another.
func preparePostgres(ctx context.Context, connections *pgxpool.Pool, driver *riverdatabasesql.Driver) error {
	pooled, err := connections.Acquire(ctx)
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
	statements, err := migrate(ctx, driver, found, postgresNotes)
	if err != nil || found == format {
		return err
	}
	// Statements that are sent together are one transaction.
	_, err = conn.Exec(ctx, fmt.Sprintf("%s INSERT INTO planlane_format VALUES (%d)", statements, format))
	return err
}

// lockPostgres takes one lock for the whole queue, as SQLite does. Since commits are grouped, that costs little.
func lockPostgres(ctx context.Context, tx *sql.Tx) (int64, error) {
	if _, err := tx.ExecContext(ctx, postgresSettings); err != nil {
		return 0, err
	}
	var now time.Time
	err := tx.QueryRowContext(ctx, `SELECT clock_timestamp() FROM pg_advisory_xact_lock($1)`, writeLock).Scan(&now)
	return now.UnixMilli(), err
}
