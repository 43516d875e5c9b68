package queue_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"planlane/app/queue"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func open(t *testing.T, file string, handle queue.Handler) *queue.Queue {
	q, err := queue.Open(t.Context(), file, handle, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { _ = q.Close(context.Background()) })
	return q
}

func database(t *testing.T) string { return filepath.Join(t.TempDir(), "a queue?.db") }

func next[T any](t *testing.T, from chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatal("the handler was not called")
	}
	return value
}

func TestWakeUpsDuringWorkBecomeOneMoreCall(t *testing.T) {
	t.Parallel()
	calls, release := make(chan queue.Work), make(chan struct{})
	q := open(t, database(t), func(_ context.Context, work queue.Work) queue.Result {
		calls <- work
		<-release
		return queue.Result{}
	})
	require.NoError(t, q.Wake(t.Context(), "a", []byte("first")))
	assert.Equal(t, [][]byte{[]byte("first")}, next(t, calls).Notes)
	for i := range 20 {
		require.NoError(t, q.Wake(t.Context(), "a", fmt.Append(nil, i)))
	}
	close(release)
	assert.Len(t, next(t, calls).Notes, 20)
}

func TestNoWakeUpIsLostAndAKeyHasOneCallAtATime(t *testing.T) {
	t.Parallel()
	const keys, each = 50, 10
	var busy sync.Map
	var served atomic.Int64
	q := open(t, database(t), func(_ context.Context, work queue.Work) queue.Result {
		_, twice := busy.LoadOrStore(work.Key, true)
		assert.False(t, twice)
		time.Sleep(time.Millisecond)
		served.Add(int64(len(work.Notes)))
		busy.Delete(work.Key)
		return queue.Result{}
	})
	var producers sync.WaitGroup
	for key := range keys {
		producers.Go(func() {
			for range each {
				assert.NoError(t, q.Wake(t.Context(), fmt.Sprint(key), []byte("note")))
			}
		})
	}
	producers.Wait()
	require.Eventually(t, func() bool { return served.Load() == keys*each }, time.Minute, 10*time.Millisecond)
}

func TestFailedWorkKeepsItsNotesAndDoesNotHoldBackAWakeUp(t *testing.T) {
	t.Parallel()
	calls := make(chan queue.Work, 10)
	q := open(t, database(t), func(_ context.Context, work queue.Work) queue.Result {
		calls <- work
		return []queue.Result{{Failed: true, Again: time.Hour}, {Failed: true, Again: time.Millisecond}, {}}[work.Failures]
	})
	require.NoError(t, q.Wake(t.Context(), "a", []byte("click")))
	next(t, calls)
	require.NoError(t, q.Wake(t.Context(), "a", nil))
	for failures := 1; failures <= 2; failures++ {
		assert.Equal(t, queue.Work{Key: "a", Notes: [][]byte{[]byte("click")}, Failures: failures}, next(t, calls))
	}
}

func TestWorkThatWasCutOffResumes(t *testing.T) {
	t.Parallel()
	file, calls := database(t), make(chan queue.Work, 10)
	first := open(t, file, func(ctx context.Context, work queue.Work) queue.Result {
		calls <- work
		<-ctx.Done()
		return queue.Result{}
	})
	require.NoError(t, first.Wake(t.Context(), "a", []byte("click")))
	cut := next(t, calls)

	_, err := queue.Open(t.Context(), file, nil, slog.New(slog.DiscardHandler))
	require.ErrorContains(t, err, "no other planlane-app may use the file")

	over, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, first.Close(over))
	open(t, file, func(_ context.Context, work queue.Work) queue.Result {
		calls <- work
		return queue.Result{}
	})
	assert.Equal(t, cut, next(t, calls))
}
