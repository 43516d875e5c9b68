package reconcile

import (
	"fmt"
	"runtime/debug"
)

// Recover turns a panic into an error, if deferred. A bug is then counted and backs off like any other
// failure. Otherwise the queue would hand the same work to each server that started, and end that one too.
func Recover(err *error) {
	if problem := recover(); problem != nil {
		*err = fmt.Errorf("panic: %v\n%s", problem, debug.Stack())
	}
}
