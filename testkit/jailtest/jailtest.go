// Package jailtest helps tests that need a real jail.
package jailtest

import (
	"os"
	"os/exec"
	"sync"
	"testing"
)

var tryJail = sync.OnceValues(exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true").CombinedOutput)

// Require skips the test under -short, and where bubblewrap cannot run. In the second case it fails it if CI is set.
func Require(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("this test starts a jail")
	}
	output, err := tryJail()
	if err == nil {
		return
	}
	stop := t.Skipf
	if os.Getenv("CI") != "" {
		stop = t.Fatalf
	}
	stop("this test needs Linux, the package bubblewrap and unprivileged user namespaces: %v %s", err, output)
}
