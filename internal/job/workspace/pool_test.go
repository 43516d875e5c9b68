package workspace

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// jobs plays jobs against a pool, on synctest's clock. A checkout takes ten seconds to write.
type jobs struct {
	t       *testing.T
	pool    *pool
	written int
}

// run starts a job for each length of time at once, and returns the seconds that each waited for its checkout, shortest first.
func (j *jobs) run(lengths ...time.Duration) (waits []int) {
	var mu sync.Mutex
	var group sync.WaitGroup
	began := time.Now()
	for _, length := range lengths {
		group.Go(func() {
			c, err := j.pool.take(j.t.Context())
			assert.NoError(j.t, err)
			if c == nil {
				j.written++
				c = &checkout{dir: fmt.Sprint(j.written)}
				writing := time.Now()
				time.Sleep(10 * time.Second)
				j.pool.wroteSince(writing)
			}
			mu.Lock()
			waits = append(waits, int(time.Since(began).Seconds()))
			mu.Unlock()
			release := j.pool.lend(c)
			time.Sleep(length)
			release()
		})
	}
	group.Wait()
	return waits
}

func TestAJobWaitsForACheckoutOnlyWhileJobsEndFasterThanOneIsWritten(t *testing.T) {
	const short, long = time.Second, time.Hour
	for name, c := range map[string]struct {
		first, others time.Duration
		waits         []int
		written       int
	}{
		"short jobs share one":            {short, short, []int{0, 1, 2}, 1},
		"long jobs get one each, in turn": {long, long, []int{0, 10, 20}, 3},
		"a wrong guess costs one write":   {short, long, []int{0, 20, 30}, 3},
	} {
		synctest.Test(t, func(t *testing.T) {
			j := &jobs{t: t, pool: newPool()}
			j.run(c.first)

			assert.Equal(t, c.waits, j.run(c.others, c.others, c.others), name)
			assert.Equal(t, c.written, j.written, name)
		})
	}
}

func TestAJobThatIsCancelledStopsWaitingForACheckout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool()
		_, err := p.take(t.Context())
		assert.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()

		_, err = p.take(ctx)

		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}
