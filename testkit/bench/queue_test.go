package bench

import (
	"testing"

	"planlane/testkit/apptest"

	"github.com/stretchr/testify/require"
)

// BenchmarkQueueOnPostgres prints the queue's rows for one replica, with PostgreSQL on the same machine.
func BenchmarkQueueOnPostgres(b *testing.B) {
	postgres, env := apptest.StartPostgres(b), &Env{Dir: b.TempDir()}
	for b.Loop() {
		rows, err := queueRowsOn(b.Context(), env, func() (string, error) { return postgres.NewDatabase(b), nil })
		require.NoError(b, err)
		require.Empty(b, env.problems)
		for _, row := range rows {
			b.Logf("%s: %s", row.Name, row.Measured)
		}
	}
}
