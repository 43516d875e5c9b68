package reconcile

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"planlane/internal/gh"
)

const maxBackoff = 10 * time.Minute

// Backoff is how long to wait after so many failures in a row, the last of which was err.
func Backoff(err error, failures int) time.Duration {
	if limit, ok := errors.AsType[*gh.LimitError](err); ok {
		return limit.Wait
	}
	return min(time.Second<<min(failures-1, 20), maxBackoff)
}

// Recover turns a panic into an error, if deferred. A bug is then counted and backs off like any other
// failure. Otherwise the queue would hand the same work to each server that started, and end that one too.
func Recover(err *error) {
	if problem := recover(); problem != nil {
		*err = fmt.Errorf("panic: %v\n%s", problem, debug.Stack())
	}
}
