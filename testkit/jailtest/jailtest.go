// Package jailtest helps tests that need a real jail.
package jailtest

import (
	"os"
	"os/exec"
	"testing"
)

// Require skips the test where bubblewrap cannot run. With CI set, it fails it.
func Require(t testing.TB) {
	t.Helper()
	output, err := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true").CombinedOutput()
	if err == nil {
		return
	}
	stop := t.Skipf
	if os.Getenv("CI") != "" {
		stop = t.Fatalf
	}
	stop("this test needs Linux, the package bubblewrap and unprivileged user namespaces: %v %s", err, output)
}
