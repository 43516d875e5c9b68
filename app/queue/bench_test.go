package queue_test

import (
	"context"
	"fmt"
	"testing"

	"planlane/app/queue"
	"planlane/testkit/apptest"

	"github.com/stretchr/testify/require"
)

// BenchmarkAttempt times the queue's own work for one key, which must not grow with the backlog. Give it a -benchtime such as 5000x.
func BenchmarkAttempt(b *testing.B) {
	for _, backlog := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("sqlite/", backlog), func(b *testing.B) { timeAttempts(b, newFile(b), backlog) })
		b.Run(fmt.Sprint("postgres/", backlog), func(b *testing.B) { timeAttempts(b, apptest.StartPostgres(b).NewDatabase(b), backlog) })
	}
}

func timeAttempts(b *testing.B, database string, backlog int) {
	settings := options(database)
	settings.Workers = queue.DefaultWorkers
	q := open(b, settings)
	for tenant := range int64(100) {
		require.NoError(b, q.Wake(b.Context(), keys(tenant, backlog/100)...))
	}
	served := make(chan struct{})
	require.NoError(b, q.Start(b.Context(), func(ctx context.Context, _ queue.Work) queue.Result {
		select {
		case served <- struct{}{}:
		case <-ctx.Done():
		}
		return queue.Result{}
	}))
	for attempts := 0; b.Loop(); attempts++ {
		require.Less(b, attempts, backlog, "the queue is empty")
		<-served
	}
}
