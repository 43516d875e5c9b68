package queue

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"
)

// slotJob is River's job for one attempt. It needs no arguments, as the key's row holds the job's id.
type slotJob struct{}

// Kind is stored with each job, so it must not change.
func (slotJob) Kind() string { return "wakeup" }

// work makes one attempt. If it returns an error, the lease runs out, and the key gets another.
func (q *Queue) work(ctx context.Context, job *river.Job[slotJob]) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cutOff := time.AfterFunc(q.safeLease(), cancel)
	defer cutOff.Stop()

	a := &attempt{job: job.ID}
	if err := q.writer.do(context.WithoutCancel(ctx), a.begin); err != nil || a.work.Key == "" {
		return err
	}
	if ctx.Err() == nil {
		go q.keepLease(ctx, a.job, cutOff)
		a.result = q.call(ctx, a)
	}
	a.unfinished = a.result.Pause > 0 || errors.Is(ctx.Err(), context.Canceled)
	return q.writer.do(context.WithoutCancel(ctx), a.end)
}

// call runs the handler. A crash is counted against every key that was being served. So those
// that have crashed before are served one at a time, and only the one at fault crashes again.
func (q *Queue) call(ctx context.Context, a *attempt) Result {
	if a.work.Crashes == 0 || a.work.SetAside() {
		return q.handle(ctx, a.work)
	}
	notCalled := Result{Failed: true, Again: time.Second}
	select {
	case q.afterCrash <- struct{}{}:
		defer func() { <-q.afterCrash }()
	case <-ctx.Done():
		return notCalled
	}
	err := q.writer.do(ctx, func(tx *transaction) error { return tx.exec(`UPDATE wakeups SET begun = 1 WHERE `+ofJob, a.job) })
	if err != nil {
		return notCalled
	}
	return q.handle(ctx, a.work)
}

// safeLease is how long work may go on without a renewal. It stops well before its lease can have run out, so that two attempts never overlap.
func (q *Queue) safeLease() time.Duration { return q.lease * 3 / 4 }

// keepLease renews a job's lease until ctx ends, and puts off cutOff each time.
func (q *Queue) keepLease(ctx context.Context, job int64, cutOff *time.Timer) {
	for sleep(ctx, q.lease/8) {
		asked := time.Now()
		var renewed []int64
		err := q.writer.do(ctx, func(tx *transaction) (err error) {
			renewed, err = column[int64](tx, `UPDATE wakeups SET lease = $2 WHERE `+ofJob+` RETURNING job`, job, tx.leaseEnd)
			return err
		})
		if err != nil {
			continue
		}
		if len(renewed) == 0 {
			// The slot has been reclaimed.
			cutOff.Reset(0)
			return
		}
		cutOff.Reset(q.safeLease() - time.Since(asked))
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
