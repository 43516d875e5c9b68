package queue

import (
	"context"
	"errors"
	"sync"
	"time"
)

// writeTimeout bounds one transaction on a server that does not answer.
const writeTimeout = 10 * time.Second

var errClosed = errors.New("the queue is closed")

// writer groups commits: all that is asked for during one transaction goes into the next.
type writer struct {
	db     *database
	lease  time.Duration
	cancel context.CancelFunc
	// pending holds the batch that is being filled, from its first entry until the writer takes it.
	pending chan *batch
	running sync.WaitGroup

	mu      sync.Mutex
	filling *batch
	stopped bool
}

// batch is what one transaction is to do. Wake-ups come in floods, so they all share one statement.
type batch struct {
	wakes []Wake
	steps []step

	done chan struct{}
	err  error
}

type step func(*transaction) error

func startWriter(db *database, lease time.Duration) *writer {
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

// submit returns once the wake-ups and steps are on disk. After an error, they may or may not be, and a step may still run.
func (w *writer) submit(ctx context.Context, wakes []Wake, steps ...step) error {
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
	b.wakes = append(b.wakes, wakes...)
	b.steps = append(b.steps, steps...)
	w.mu.Unlock()
	select {
	case <-b.done:
		return b.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) do(ctx context.Context, steps ...step) error { return w.submit(ctx, nil, steps...) }

func (w *writer) commit(ctx context.Context, b *batch) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	// The batch keeps filling while the transaction waits for its lock.
	tx, err := w.db.begin(ctx, w.lease)
	w.mu.Lock()
	w.filling = nil
	w.mu.Unlock()
	if err != nil {
		return err
	}
	defer func() { _ = tx.sql.Rollback() }()
	if err := tx.wake(b.wakes); err != nil {
		return err
	}
	for _, do := range b.steps {
		if err := do(tx); err != nil {
			return err
		}
	}
	if err := tx.admit(); err != nil {
		return err
	}
	return tx.sql.Commit()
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
