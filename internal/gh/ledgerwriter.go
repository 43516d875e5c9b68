package gh

import (
	"context"
	"maps"
	"slices"
	"sync"

	"planlane/engine/ledger"
)

// What one ledger commit holds at most, unless it is one write.
const (
	maxBatchWrites = 50
	maxBatchBytes  = 4 << 20
)

// LedgerWriter takes a process's writes to one repository's ledger. They all swap the
// head of one branch, so it sends one commit at a time, with every write that has
// gathered meanwhile. The zero LedgerWriter is ready for use.
type LedgerWriter struct {
	mu      sync.Mutex
	waiting []*ledgerWrite
	busy    bool
	// history belongs to whoever set busy.
	history history
}

// ledgerWrite is one pull request's change, and the ledger as it was read for it.
type ledgerWrite struct {
	client *Client
	repo   *Repository
	pull   int
	// files are the record and the other files, of which nil ones are deleted. size is their bytes.
	files map[string][]byte
	size  int
	note  string
	done  chan error
}

// Write stores a record that follows the one in repo, together with other
// files, of which nil ones are deleted. It is a compare-and-swap on the record:
// other pull requests' writes do not fail it. After an error it may yet take effect.
func (w *LedgerWriter) Write(ctx context.Context, c *Client, repo *Repository, record *ledger.Record, files map[string][]byte, note string) error {
	encoded, err := record.Encode()
	if err != nil {
		return err
	}
	write := &ledgerWrite{client: c, repo: repo, pull: record.PullRequest, note: note, done: make(chan error, 1)}
	write.files = map[string][]byte{ledger.RecordPath(write.pull): encoded}
	maps.Copy(write.files, files)
	for _, content := range write.files {
		write.size += len(content)
	}
	w.mu.Lock()
	w.waiting = append(w.waiting, write)
	if !w.busy {
		w.busy = true
		// A commit holds other callers' writes too, so no one caller may cancel it.
		go w.drain(context.WithoutCancel(ctx))
	}
	w.mu.Unlock()

	select {
	case err := <-write.done:
		return err
	case <-ctx.Done():
		w.mu.Lock()
		defer w.mu.Unlock()
		w.waiting = slices.DeleteFunc(w.waiting, func(other *ledgerWrite) bool { return other == write })
		return ctx.Err()
	}
}

func (w *LedgerWriter) drain(ctx context.Context) {
	for batch := w.take(); len(batch) > 0; batch = w.take() {
		w.history.commit(ctx, batch)
	}
}

// take returns the next batch. It has one write for a pull request at most, as a second would follow the same record.
func (w *LedgerWriter) take() (batch []*ledgerWrite) {
	w.mu.Lock()
	defer w.mu.Unlock()
	size := 0
	w.waiting = slices.DeleteFunc(w.waiting, func(write *ledgerWrite) bool {
		fits := len(batch) == 0 || len(batch) < maxBatchWrites && size+write.size <= maxBatchBytes
		if !fits || slices.ContainsFunc(batch, func(other *ledgerWrite) bool { return other.pull == write.pull }) {
			return false
		}
		batch = append(batch, write)
		size += write.size
		return true
	})
	w.busy = len(batch) > 0
	return batch
}
