// Package queue keeps wake-ups on disk until they are served. Those for one
// key are served one at a time, and any number that wait become one.
package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivertype"
)

const (
	workers = 32
	// maxWork bounds one call of the handler.
	maxWork = 10 * time.Minute
)

// Work is one call of the handler.
type Work struct {
	Key string
	// Notes are those left with the key's wake-ups since it was last served, oldest first.
	Notes [][]byte
	// Failures counts the calls before this one that failed in a row.
	Failures int
}

// Result says what became of a piece of work.
type Result struct {
	// Failed keeps the notes for the next call.
	Failed bool
	// Again asks for another wake-up after this long, unless it is zero.
	Again time.Duration
}

// Handler serves a key.
type Handler func(context.Context, Work) Result

// Queue is a running queue.
type Queue struct {
	db     *sql.DB
	river  *river.Client[*sql.Tx]
	handle Handler
}

// Open starts the queue in a SQLite file, which it creates if need be, and resumes what was left in it.
func Open(ctx context.Context, file string, handle Handler, log *slog.Logger) (*Queue, error) {
	db, err := openDatabase(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("opening the queue in %s: %w", file, err)
	}
	q := &Queue{db: db, handle: handle}
	registry := river.NewWorkers()
	river.AddWorker(registry, river.WorkFunc(q.serve))
	river.AddWorker(registry, river.WorkFunc(q.ring))
	q.river, err = river.NewClient(riversqlite.New(db), &river.Config{
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}},
		Workers: registry, Logger: log, JobTimeout: maxWork,
		// On SQLite, River hears of an insert only every 50 ms.
		FetchCooldown: time.Millisecond, FetchPollInterval: 10 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Minute,
	})
	if err == nil {
		// Close stops the queue; the caller's context only bounds the opening.
		err = q.river.Start(context.WithoutCancel(ctx))
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return q, nil
}

// Close lets running work finish until ctx ends. What is left resumes at the next Open.
func (q *Queue) Close(ctx context.Context) error {
	if q.river.Stop(ctx) != nil {
		_ = q.river.StopAndCancel(context.WithoutCancel(ctx))
	}
	return q.db.Close()
}

// Wake returns once it is on disk that the key must be served again. note may be nil.
func (q *Queue) Wake(ctx context.Context, key string, note []byte) error {
	return q.inTransaction(ctx, func(tx *sql.Tx) error {
		// River drops an insert while the key's job runs. The generation tells that job to go again.
		_, err := tx.ExecContext(ctx, `INSERT INTO wakeups (key, generation, failures) VALUES (?, 1, 0)
			ON CONFLICT (key) DO UPDATE SET generation = generation + 1`, key)
		if err == nil && note != nil {
			_, err = tx.ExecContext(ctx, `INSERT INTO notes (key, note) VALUES (?, ?)`, key, note)
		}
		if err == nil {
			_, err = q.river.InsertTx(ctx, tx, wakeup{key}, &river.InsertOpts{UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: unfinished}})
		}
		return err
	})
}

// Idle reports whether no key waits or is being served. Wake-ups set for later do not count.
func (q *Queue) Idle(ctx context.Context) (bool, error) {
	jobs, err := q.river.JobList(ctx, river.NewJobListParams().Kinds(wakeup{}.Kind()).States(unfinished...).First(1))
	return err == nil && len(jobs.Jobs) == 0, err
}

var unfinished = []rivertype.JobState{
	rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable, rivertype.JobStateRunning, rivertype.JobStateScheduled,
}

func (q *Queue) inTransaction(ctx context.Context, do func(*sql.Tx) error) error {
	tx, err := q.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := do(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}
