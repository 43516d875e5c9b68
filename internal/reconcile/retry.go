package reconcile

import (
	"errors"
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
