package queue

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"
)

// wakeup is River's job for one turn of a key.
type wakeup struct {
	Key string `json:"key"`
}

func (wakeup) Kind() string { return "wakeup" }

// serve need not make good its errors: the lease runs out, and the key has another turn.
func (q *Queue) serve(ctx context.Context, job *river.Job[wakeup]) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Work stops well before its lease can have run out, so that it never overlaps the next turn's.
	fence := time.AfterFunc(q.safeLease(), cancel)
	defer fence.Stop()

	t := &turn{job: job.ID}
	if err := q.writer.submit(context.WithoutCancel(ctx), func(b *batch) { b.beginnings = append(b.beginnings, t) }); err != nil || !t.held {
		return err
	}
	if ctx.Err() == nil {
		renewal := time.AfterFunc(q.lease/4, func() { q.keepLease(ctx, t.job, fence) })
		t.result = q.call(ctx, t)
		renewal.Stop()
	}
	t.unfinished = t.result.Pause > 0 || errors.Is(ctx.Err(), context.Canceled)
	return q.writer.submit(context.WithoutCancel(ctx), func(b *batch) { b.ends = append(b.ends, t) })
}

// call runs the handler. A crash is counted against every key that was being served. So those
// that have crashed before are served one at a time, and only the one at fault crashes again.
func (q *Queue) call(ctx context.Context, t *turn) Result {
	if t.work.Crashes == 0 || t.work.SetAside() {
		return q.handle(ctx, t.work)
	}
	notCalled := Result{Failed: true, Again: time.Second}
	select {
	case q.suspect <- struct{}{}:
		defer func() { <-q.suspect }()
	case <-ctx.Done():
		return notCalled
	}
	err := q.writer.step(ctx, func(c *change, ctx context.Context) error {
		return c.exec(ctx, `UPDATE wakeups SET begun = 1 WHERE job <> 0 AND job = $1`, t.job)
	})
	if err != nil {
		return notCalled
	}
	return q.handle(ctx, t.work)
}

func (q *Queue) safeLease() time.Duration { return q.lease * 3 / 4 }

// keepLease renews a turn's lease until ctx ends, and moves its fence along.
func (q *Queue) keepLease(ctx context.Context, job int64, fence *time.Timer) {
	for {
		asked := time.Now()
		var held bool
		err := q.writer.step(ctx, func(c *change, ctx context.Context) (err error) {
			held, err = c.renew(ctx, job)
			return err
		})
		if err == nil && held {
			fence.Reset(q.safeLease() - time.Since(asked))
		} else if err == nil {
			fence.Reset(0)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(q.lease / 8):
		}
	}
}
