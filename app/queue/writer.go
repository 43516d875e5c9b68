package queue

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"
)

// writeTimeout bounds one transaction on a server that does not answer.
const writeTimeout = 10 * time.Second

var errClosed = errors.New("the queue is closed")

// writer groups commits: all that is asked for during one transaction goes into the next.
type writer struct {
	db     database
	lease  time.Duration
	cancel context.CancelFunc
	// pending holds the batch that is being filled, from its first entry until the writer takes it.
	pending chan *batch
	running sync.WaitGroup

	mu      sync.Mutex
	filling *batch
	stopped bool
}

// batch is what one transaction is to do. What comes with every event takes one statement for the whole batch.
type batch struct {
	wakes      []Wake
	ends       []*turn
	beginnings []*turn
	steps      []step

	done chan struct{}
	err  error
}

type step func(*change, context.Context) error

// change is a transaction under way.
type change struct {
	transaction
	now, leaseEnd int64
	// touched are the tenants that may have both a free slot and a key in line.
	touched map[int64]bool
}

func startWriter(db database, lease time.Duration) *writer {
	ctx, cancel := context.WithCancel(context.Background())
	w := &writer{db: db, lease: lease, cancel: cancel, pending: make(chan *batch, 1)}
	w.running.Go(func() {
		for b := range w.pending {
			b.err = w.commit(ctx, b)
			close(b.done)
		}
	})
	return w
}

// submit returns once what add put in the batch is on disk. After an error, it may or may not be.
func (w *writer) submit(ctx context.Context, add func(*batch)) error {
	w.mu.Lock()
	if w.stopped {
		w.mu.Unlock()
		return errClosed
	}
	if w.filling == nil {
		w.filling = &batch{done: make(chan struct{})}
		w.pending <- w.filling
	}
	b := w.filling
	add(b)
	w.mu.Unlock()
	select {
	case <-b.done:
		return b.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) step(ctx context.Context, do step) error {
	return w.submit(ctx, func(b *batch) { b.steps = append(b.steps, do) })
}

func (w *writer) commit(ctx context.Context, b *batch) error {
	// The batch stays open while the transaction waits for its lock.
	seal := sync.OnceFunc(func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.filling = nil
	})
	defer seal()
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return w.db.write(ctx, func(tx transaction, now int64) error {
		seal()
		c := &change{transaction: tx, now: now, leaseEnd: now + w.lease.Milliseconds(), touched: map[int64]bool{}}
		if err := c.wake(ctx, b.wakes); err != nil {
			return err
		}
		if err := c.end(ctx, b.ends); err != nil {
			return err
		}
		if err := c.begin(ctx, b.beginnings); err != nil {
			return err
		}
		for _, do := range b.steps {
			if err := do(c, ctx); err != nil {
				return err
			}
		}
		return c.admit(ctx)
	})
}

func (w *writer) stop() {
	w.mu.Lock()
	if !w.stopped {
		w.stopped = true
		close(w.pending)
	}
	w.mu.Unlock()
	w.cancel()
	w.running.Wait()
}

// touch runs a statement that returns tenants, and marks them as touched.
func (c *change) touch(ctx context.Context, statement string, arguments ...any) error {
	return c.query(ctx, func(row scanner) error {
		var tenant int64
		err := row.Scan(&tenant)
		c.touched[tenant] = true
		return err
	}, statement, arguments...)
}

// list is the argument that {each} reads.
func list[T any](items []T) string {
	// These are structs of strings and numbers, which always encode.
	encoded, _ := json.Marshal(items)
	return string(encoded)
}
