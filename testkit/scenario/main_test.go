package scenario

import (
	"os"
	"runtime/debug"
	"testing"
)

// TestMain collects garbage seldom: a world is small and makes much of it, so by default a third of the time would go there.
func TestMain(m *testing.M) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(1000)
		debug.SetMemoryLimit(800 << 20)
	}
	m.Run()
}
