// Package queue keeps wake-ups on disk until they are served. Those for one
// key are served one at a time, by one replica, and any number that wait become one.
//
// A key's row in the table wakeups is in one of three states: waiting in its tenant's line,
// admitted to one of the tenant's slots, or set for later. River has a job for each admitted
// key. It hands those to the replicas' workers, times them out, and stops them at shutdown.
//
// The rest is in the row, because River's API cannot do it:
//   - It has no limit for a tenant over all replicas.
//   - Its unique jobs drop a wake-up that comes while the job runs.
//   - It has no lease. It rescues a dead replica's job only after the job's whole timeout.
//   - Its retries and snoozes start without a slot, and are stored apart from the result, so a crash can come between.
package queue

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
)

// Defaults and limits.
const (
	DefaultWorkers = 64
	DefaultLease   = 20 * time.Second
	// TenantSlots is how many keys of one tenant are served at once, over all replicas.
	TenantSlots = 8
	// MaxCrashes is how many attempts at a key in a row may end with their process, before it is set aside.
	MaxCrashes = 3
	// maxWork bounds one call of the handler.
	maxWork = 10 * time.Minute
	// upkeepInterval is how late an alarm, the end of a pause or the end of a lease may be noticed.
	upkeepInterval = 250 * time.Millisecond
	// maxKeyBytes is within what PostgreSQL can index.
	maxKeyBytes = 2000
)

// Wake asks for a key to be served.
type Wake struct {
	Key string
	// Tenant is whose share of the workers the key uses. A key always has the same one.
	Tenant int64
	// Hint is text for the handler. Only the newest is kept.
	Hint string
	// Note, unless it is nil, is kept until a call that was given it succeeds.
	Note []byte
	// Background lets the tenant's other wake-ups go first, for a while.
	Background bool
}

// Work is one call of the handler.
type Work struct {
	Key  string
	Hint string
	// Notes are those left for the key since it was last served, oldest first.
	Notes [][]byte
	// Failures counts the calls before this one that failed in a row.
	Failures int
	// Crashes counts the calls in a row before this one that never returned, as when their process was killed.
	Crashes int
	// Waited is how long the key was in line.
	Waited time.Duration
}

// SetAside reports whether the work keeps killing its process. The handler should then say so, and not do it.
func (w Work) SetAside() bool { return w.Crashes >= MaxCrashes }

// Result says what became of a piece of work.
type Result struct {
	// Failed keeps the notes for the next call.
	Failed bool
	// Again asks for another wake-up after this long, unless it is zero.
	Again time.Duration
	// Note, unless it is nil, is left for the next call.
	Note []byte
	// Pause, unless it is zero, holds back all the tenant's keys for this long.
	// The work then counts as not begun.
	Pause time.Duration
}

// Handler serves a key. It must return soon after its context ends.
type Handler func(context.Context, Work) Result

// Options configures a queue.
type Options struct {
	// Database is a SQLite file, which is created if need be, or a postgres:// URL.
	Database string
	// Workers is how many keys this replica serves at once. Zero means DefaultWorkers.
	Workers int
	// Lease is how long a replica may be silent before others take over its work. Zero means DefaultLease.
	Lease time.Duration
	Log   *slog.Logger
}

// Queue is one replica's hold on a queue.
type Queue struct {
	db     *database
	writer *writer
	lease  time.Duration
	log    *slog.Logger
	handle Handler
	// afterCrash holds a token while a key that has crashed before is being served.
	afterCrash chan struct{}

	stopUpkeep context.CancelFunc
	upkeep     sync.WaitGroup
}

// Open brings the database up to date. The queue takes wake-ups at once, and serves them after Start.
func Open(ctx context.Context, options Options) (*Queue, error) {
	q := &Queue{
		lease: cmp.Or(options.Lease, DefaultLease), log: cmp.Or(options.Log, slog.Default()),
		afterCrash: make(chan struct{}, 1), stopUpkeep: func() {},
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(q.work))
	var err error
	q.db, err = openDatabase(ctx, options.Database, river.Config{
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: cmp.Or(options.Workers, DefaultWorkers)}},
		Workers: workers, Logger: slog.New(warnings{q.log.Handler()}), JobTimeout: maxWork,
		// The key of a job that fails comes back when its lease ends, with a new job.
		MaxAttempts:   1,
		FetchCooldown: time.Millisecond, FetchPollInterval: 500 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Second, DiscardedJobRetentionPeriod: time.Hour,
	})
	if err != nil {
		return nil, err
	}
	q.writer = startWriter(q.db, q.lease)
	return q, nil
}

// Start serves the queue, beginning with what was left in it, until Close.
func (q *Queue) Start(ctx context.Context, handle Handler) error {
	q.handle = handle
	if err := q.writer.do(ctx, (*transaction).admitAll); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := q.db.river.Start(ctx); err != nil {
		return err
	}
	ctx, q.stopUpkeep = context.WithCancel(ctx)
	q.upkeep.Go(func() { q.runUpkeep(ctx) })
	return nil
}

// Close lets running work finish until ctx ends. What is left goes to another replica, or resumes at the next Start.
func (q *Queue) Close(ctx context.Context) error {
	q.stopUpkeep()
	q.upkeep.Wait()
	if q.db.river.Stop(ctx) != nil {
		const handBack = 3 * time.Second
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handBack)
		defer cancel()
		// Work that cannot be handed back in time is reclaimed when its lease ends.
		_ = q.db.river.StopAndCancel(ctx)
	}
	q.writer.stop()
	return q.db.close()
}

// Wake returns once it is on disk that each key must be served again.
func (q *Queue) Wake(ctx context.Context, wakes ...Wake) error {
	for _, wake := range wakes {
		if wake.Key == "" || len(wake.Key) > maxKeyBytes {
			return fmt.Errorf("a key has %d bytes; the least is 1 and the most is %d", len(wake.Key), maxKeyBytes)
		}
	}
	return q.writer.submit(ctx, wakes)
}

// Ensure wakes a key unless it is already waiting, being served or set for later.
func (q *Queue) Ensure(ctx context.Context, tenant int64, key string) error {
	return q.writer.do(ctx, func(tx *transaction) error {
		return tx.markToAdmit(`INSERT INTO wakeups (key, tenant, since, place) VALUES ($1, $2, $3, $3) ON CONFLICT DO NOTHING RETURNING tenant`, key, tenant, tx.now)
	})
}

// Probe reports whether the database takes a write.
func (q *Queue) Probe(ctx context.Context) error {
	return q.writer.do(ctx, func(tx *transaction) error {
		return tx.exec(`UPDATE probes SET count = count + 1`)
	})
}

// Stats counts the whole queue, over all replicas.
type Stats struct {
	// Keys are Waiting for a slot of their tenant's, Admitted to one, or set for Later.
	Waiting, Admitted, Later int
	PausedTenants            int
}

// Stats counts what is in the queue.
func (q *Queue) Stats(ctx context.Context) (Stats, error) {
	var s Stats
	err := q.writer.do(ctx, func(tx *transaction) error {
		return tx.query(func(row *sql.Rows) error { return row.Scan(&s.Waiting, &s.Admitted, &s.Later, &s.PausedTenants) }, `SELECT
			(SELECT count(*) FROM wakeups WHERE woken = 1 AND job = 0), (SELECT count(*) FROM wakeups WHERE job <> 0),
			(SELECT count(*) FROM wakeups WHERE alarm <> 0), (SELECT count(*) FROM pauses)`)
	})
	if err != nil {
		return Stats{}, err
	}
	return s, nil
}

// runUpkeep does what falls due with time, until ctx ends. It logs when the database starts and stops failing.
func (q *Queue) runUpkeep(ctx context.Context) {
	failing := false
	for sleep(ctx, upkeepInterval) {
		err := q.writer.do(ctx, (*transaction).wakeDue, (*transaction).endPauses, (*transaction).reclaimSlots)
		switch {
		case errors.Is(err, context.Canceled):
		case err != nil && !failing:
			q.log.ErrorContext(ctx, "the database fails", "error", err)
		case err == nil && failing:
			q.log.InfoContext(ctx, "the database answers again")
		}
		failing = err != nil
	}
}

// warnings keeps River's running commentary out of the log.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
