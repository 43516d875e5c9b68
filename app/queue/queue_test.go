package queue_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"planlane/app/queue"
	"planlane/testkit/apptest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	m.Run()
	apptest.StopShared()
}

// TestQueue holds both databases to the same behaviour.
func TestQueue(t *testing.T) {
	t.Parallel()
	behaviours := map[string]func(*testing.T, string){
		"wake-ups during work become one more call": wakeUpsDuringWork,
		"no wake-up is lost":                        func(t *testing.T, database string) { noWakeUpIsLost(t, database, 1) },
		"failed work keeps its notes":               failedWork,
		"work that was cut off resumes":             workCutOff,
		"a flood leaves workers for others":         flood,
		"a pause holds back one tenant":             pause,
		"background work goes last":                 background,
		"a result leaves a note for later":          noteForLater,
		"long work keeps its lease":                 longWork,
	}
	run := func(t *testing.T, newDatabase func(testing.TB) string) {
		for name, behaviour := range behaviours {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				behaviour(t, newDatabase(t))
			})
		}
	}
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		run(t, newFile)
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		run(t, apptest.NewDatabase)
		t.Run("no wake-up is lost among replicas", func(t *testing.T) {
			t.Parallel()
			noWakeUpIsLost(t, apptest.NewDatabase(t), 3)
		})
	})
}

func newFile(t testing.TB) string { return filepath.Join(t.TempDir(), "a queue?.db") }

func options(database string) queue.Options {
	return queue.Options{Database: database, Workers: 2 * queue.TenantSlots, Log: slog.New(slog.DiscardHandler)}
}

func open(t testing.TB, options queue.Options) *queue.Queue {
	q, err := queue.Open(t.Context(), options)
	require.NoError(t, err)
	// The test's context has ended by then, which cuts off whatever still runs.
	t.Cleanup(func() { assert.NoError(t, q.Close(t.Context())) })
	return q
}

// call is a call of the handler, which lasts until it is given its result.
type call struct {
	queue.Work
	ctx    context.Context
	result chan<- queue.Result
}

func start(t *testing.T, q *queue.Queue) <-chan call {
	calls := make(chan call, 1000)
	require.NoError(t, q.Start(t.Context(), func(ctx context.Context, work queue.Work) queue.Result {
		result := make(chan queue.Result, 1)
		work.Waited = 0
		calls <- call{work, ctx, result}
		select {
		case r := <-result:
			return r
		case <-ctx.Done():
			return queue.Result{}
		}
	}))
	return calls
}

func next(t *testing.T, calls <-chan call) (c call) {
	t.Helper()
	select {
	case c = <-calls:
	case <-time.After(time.Minute):
		t.Fatal("the handler was not called")
	}
	return c
}

func wake(t *testing.T, q *queue.Queue, wakes ...queue.Wake) {
	t.Helper()
	require.NoError(t, q.Wake(t.Context(), wakes...))
}

func awaitStats(t *testing.T, q *queue.Queue, want queue.Stats) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		stats, err := q.Stats(t.Context())
		assert.NoError(c, err)
		assert.Equal(c, want, stats)
	}, time.Minute, 10*time.Millisecond)
}

func notes(texts ...string) (all [][]byte) {
	for _, text := range texts {
		all = append(all, []byte(text))
	}
	return all
}

func keys(tenant int64, count int) (wakes []queue.Wake) {
	for i := range count {
		wakes = append(wakes, queue.Wake{Key: fmt.Sprint(tenant, "/", i), Tenant: tenant})
	}
	return wakes
}

func wakeUpsDuringWork(t *testing.T, database string) {
	const key = `{"branch":"größe 'a' \u0000"}`
	q := open(t, options(database))
	calls := start(t, q)
	wake(t, q, queue.Wake{Key: key, Note: []byte("first\x00")})
	first := next(t, calls)
	assert.Equal(t, queue.Work{Key: key, Notes: notes("first\x00")}, first.Work)
	var sent []string
	for i := range 20 {
		sent = append(sent, fmt.Sprint(i))
		wake(t, q, queue.Wake{Key: key, Hint: sent[i], Note: []byte(sent[i])}, queue.Wake{Key: key})
	}
	first.result <- queue.Result{}
	second := next(t, calls)
	assert.Equal(t, queue.Work{Key: key, Hint: "19", Notes: notes(sent...)}, second.Work)
	second.result <- queue.Result{}
	awaitStats(t, q, queue.Stats{})
	assert.Empty(t, calls)
}

// noWakeUpIsLost wakes keys at every moment of their attempts. A key's last wake-up has no later one to make good its loss.
func noWakeUpIsLost(t *testing.T, database string, replicas int) {
	if testing.Short() {
		t.Skip("makes 1,600 wake-ups")
	}
	const count, each = 200, 4
	var woken, seen, noted [count]atomic.Int64
	var busy [count]atomic.Bool
	queues := make([]*queue.Queue, replicas)
	var group sync.WaitGroup
	for i := range queues {
		// They all find the database empty.
		group.Go(func() { queues[i] = open(t, options(database)) })
	}
	group.Wait()
	for _, q := range queues {
		require.NoError(t, q.Start(t.Context(), func(_ context.Context, work queue.Work) queue.Result {
			var key int
			_, _ = fmt.Sscan(work.Key, &key)
			assert.False(t, busy[key].Swap(true), "two calls at once")
			seen[key].Store(woken[key].Load())
			noted[key].Add(int64(len(work.Notes)))
			time.Sleep(time.Millisecond)
			busy[key].Store(false)
			return queue.Result{}
		}))
	}
	for key := range count {
		group.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(key)))
			for range each {
				time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
				// Each wake-up waits for the last one's call, so that it comes during that call or as it ends.
				assert.Eventually(t, func() bool { return seen[key].Load() == woken[key].Load() }, time.Minute, time.Millisecond)
				for range 2 {
					woken[key].Add(1)
					assert.NoError(t, queues[random.IntN(replicas)].Wake(t.Context(), queue.Wake{Key: fmt.Sprint(key), Tenant: int64(key % 20), Note: []byte("note")}))
					time.Sleep(time.Duration(random.IntN(4000)) * time.Microsecond)
				}
			}
		})
	}
	group.Wait()
	awaitStats(t, queues[0], queue.Stats{})
	for key := range count {
		assert.EqualValues(t, 2*each, seen[key].Load(), key)
		assert.EqualValues(t, 2*each, noted[key].Load(), key)
	}
}

func failedWork(t *testing.T, database string) {
	q := open(t, options(database))
	calls := start(t, q)
	wake(t, q, queue.Wake{Key: "a", Hint: "hint", Note: []byte("click")})
	next(t, calls).result <- queue.Result{Failed: true, Again: time.Hour}
	awaitStats(t, q, queue.Stats{Later: 1})
	// A wake-up does not wait for the retry.
	wake(t, q, queue.Wake{Key: "a"})
	for i, result := range []queue.Result{{Failed: true, Again: time.Millisecond}, {Again: time.Millisecond}} {
		c := next(t, calls)
		assert.Equal(t, queue.Work{Key: "a", Hint: "hint", Notes: notes("click"), Failures: i + 1}, c.Work)
		c.result <- result
	}
	assert.Equal(t, queue.Work{Key: "a"}, next(t, calls).Work)
}

func workCutOff(t *testing.T, database string) {
	first := open(t, options(database))
	calls := start(t, first)
	wake(t, first, queue.Wake{Key: "a", Note: []byte("click")})
	cut := next(t, calls)
	over, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, first.Close(over))
	require.ErrorContains(t, first.Wake(t.Context(), queue.Wake{Key: "b"}), "closed")

	assert.Equal(t, cut.Work, next(t, start(t, open(t, options(database)))).Work)
}

func flood(t *testing.T, database string) {
	q := open(t, options(database))
	calls := start(t, q)
	wake(t, q, keys(1, 1000)...)
	for range queue.TenantSlots {
		next(t, calls)
	}
	wake(t, q, keys(2, 1)...)
	assert.Equal(t, "2/0", next(t, calls).Key)
	awaitStats(t, q, queue.Stats{Waiting: 1000 - queue.TenantSlots, Admitted: queue.TenantSlots + 1})
}

func pause(t *testing.T, database string) {
	q := open(t, options(database))
	calls := start(t, q)
	wake(t, q, queue.Wake{Key: "limited", Tenant: 1})
	next(t, calls).result <- queue.Result{Pause: time.Hour}
	awaitStats(t, q, queue.Stats{Waiting: 1, PausedTenants: 1})
	wake(t, q, keys(1, 5)...)

	wake(t, q, queue.Wake{Key: "other", Tenant: 2, Note: []byte("click")})
	other := next(t, calls)
	other.result <- queue.Result{Pause: time.Millisecond}
	assert.Equal(t, queue.Work{Key: "other", Notes: notes("click")}, next(t, calls).Work, "a pause is no failure")
	awaitStats(t, q, queue.Stats{Waiting: 6, Admitted: 1, PausedTenants: 1})
}

func background(t *testing.T, database string) {
	q := open(t, options(database))
	calls := start(t, q)
	wake(t, q, keys(0, queue.TenantSlots)...)
	var running call
	for range queue.TenantSlots {
		running = next(t, calls)
	}
	wake(t, q, queue.Wake{Key: "swept", Background: true}, queue.Wake{Key: "swept, then pushed", Background: true})
	wake(t, q, queue.Wake{Key: "swept, then pushed"})
	wake(t, q, queue.Wake{Key: "swept, then pushed", Background: true})
	for _, want := range []string{"swept, then pushed", "swept"} {
		running.result <- queue.Result{}
		running = next(t, calls)
		assert.Equal(t, want, running.Key)
	}
}

func noteForLater(t *testing.T, database string) {
	q := open(t, options(database))
	calls := start(t, q)
	require.NoError(t, q.Ensure(t.Context(), 0, "a"))
	next(t, calls).result <- queue.Result{Again: time.Hour, Note: []byte("so far")}
	awaitStats(t, q, queue.Stats{Later: 1})
	require.NoError(t, q.Ensure(t.Context(), 0, "a"))
	awaitStats(t, q, queue.Stats{Later: 1})
	wake(t, q, queue.Wake{Key: "a"})
	assert.Equal(t, notes("so far"), next(t, calls).Notes)
}

// longWork also keeps a key waiting for the one worker for longer than a lease.
func longWork(t *testing.T, database string) {
	if testing.Short() {
		t.Skip("outlasts a lease")
	}
	settings := options(database)
	settings.Workers, settings.Lease = 1, 3*time.Second
	q := open(t, settings)
	calls := start(t, q)
	wake(t, q, keys(1, 2)...)
	long := next(t, calls)
	time.Sleep(settings.Lease * 5 / 4)
	require.NoError(t, long.ctx.Err())
	long.result <- queue.Result{}
	next(t, calls).result <- queue.Result{}
	awaitStats(t, q, queue.Stats{})
	assert.Empty(t, calls)
}
