package queue

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivertype"
)

// wakeup is the one job that serves a key. It never waits: a job that is
// snoozed or due for a retry would swallow new wake-ups without running.
type wakeup struct {
	Key string `json:"key"`
}

func (wakeup) Kind() string { return "wakeup" }

// alarm is a wake-up for later.
type alarm struct {
	Key string `json:"key"`
}

func (alarm) Kind() string { return "alarm" }

func (q *Queue) ring(ctx context.Context, job *river.Job[alarm]) error {
	return q.Wake(ctx, job.Args.Key, nil)
}

// taken is the state of a key when its work began.
type taken struct {
	Work
	generation, lastNote, alarm int64
}

func (q *Queue) serve(ctx context.Context, job *river.Job[wakeup]) error {
	t, err := q.take(ctx, job.Args.Key)
	if err != nil {
		return err
	}
	result := q.handle(ctx, t.Work)
	if errors.Is(ctx.Err(), context.Canceled) {
		return river.JobSnooze(0)
	}
	ctx = context.WithoutCancel(ctx)
	woken := false
	err = q.inTransaction(ctx, func(tx *sql.Tx) error {
		generation, err := q.record(ctx, tx, t, result)
		// Completing in the same transaction as the check leaves no moment for a wake-up to be lost.
		if woken = generation != t.generation; err == nil && !woken {
			_, err = river.JobCompleteTx[*riversqlite.Driver](ctx, tx, job)
		}
		return err
	})
	if err == nil && woken {
		return river.JobSnooze(0)
	}
	return err
}

func (q *Queue) take(ctx context.Context, key string) (taken, error) {
	t := taken{Work: Work{Key: key}}
	err := q.inTransaction(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `SELECT generation, failures, alarm FROM wakeups WHERE key = ?`, key).Scan(&t.generation, &t.Failures, &t.alarm)
		if err != nil {
			return err
		}
		rows, err := tx.QueryContext(ctx, `SELECT id, note FROM notes WHERE key = ? ORDER BY id`, key)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var note []byte
			if err := rows.Scan(&t.lastNote, &note); err != nil {
				return err
			}
			t.Notes = append(t.Notes, note)
		}
		return rows.Err()
	})
	return t, err
}

// record stores a result, replacing the key's alarm, and returns the key's generation.
func (q *Queue) record(ctx context.Context, tx *sql.Tx, t taken, result Result) (generation int64, err error) {
	if t.alarm != 0 {
		if _, err := q.river.JobDeleteTx(ctx, tx, t.alarm); err != nil && !errors.Is(err, river.ErrNotFound) && !errors.Is(err, rivertype.ErrJobRunning) {
			return 0, err
		}
	}
	var next int64
	if result.Again > 0 {
		inserted, err := q.river.InsertTx(ctx, tx, alarm{t.Key}, &river.InsertOpts{ScheduledAt: time.Now().Add(result.Again)})
		if err != nil {
			return 0, err
		}
		next = inserted.Job.ID
	}
	failures := t.Failures + 1
	if !result.Failed {
		failures = 0
		if _, err := tx.ExecContext(ctx, `DELETE FROM notes WHERE key = ? AND id <= ?`, t.Key, t.lastNote); err != nil {
			return 0, err
		}
	}
	err = tx.QueryRowContext(ctx, `UPDATE wakeups SET failures = ?, alarm = ? WHERE key = ? RETURNING generation`, failures, next, t.Key).Scan(&generation)
	if err == nil && generation == t.generation && next == 0 {
		_, err = tx.ExecContext(ctx, `DELETE FROM wakeups WHERE key = ?`, t.Key)
	}
	return generation, err
}
