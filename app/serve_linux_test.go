package app_test

import (
	"testing"

	"planlane/testkit/apptest"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A limit on the size of its files fails the server's writes as a full disk does, and needs no mount.
func TestAFullDiskGetsA503(t *testing.T) {
	t.Parallel()
	var usual unix.Rlimit
	require.NoError(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &usual))
	limit := func(bytes uint64) func(*apptest.Server) {
		return func(server *apptest.Server) {
			require.NoError(t, unix.Prlimit(server.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: usual.Max}, nil))
		}
	}
	outage(t, newFile(t), limit(0), limit(usual.Cur))
}
