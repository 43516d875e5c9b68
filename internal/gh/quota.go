package gh

import (
	"net/http"
	"strconv"
	"sync"
	"time"
)

// quota is what is left of one of GitHub's hourly limits, and when it starts anew.
type quota struct {
	left  int
	reset time.Time
}

// quotas holds what the replies so far have said of each limit, by its name.
type quotas struct {
	mu     sync.Mutex
	byName map[string]quota
}

func (q *quotas) note(header http.Header) {
	left, badLeft := strconv.Atoi(header.Get("X-RateLimit-Remaining"))
	reset, badReset := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
	if badLeft != nil || badReset != nil {
		return
	}
	name := header.Get("X-RateLimit-Resource")
	seen := quota{left, time.Unix(reset, 0).UTC()}
	q.mu.Lock()
	defer q.mu.Unlock()
	// Replies come in any order.
	known := q.byName[name]
	if seen.reset.After(known.reset) || seen.reset.Equal(known.reset) && seen.left < known.left {
		q.byName[name] = seen
	}
}

// Quota returns what is left of the scarcer of the hourly limits, REST's and GraphQL's, and when that starts anew.
// The time is zero if GitHub has named no limit that still holds.
func (c *Client) Quota(now time.Time) (left int, reset time.Time) {
	q := &c.transport.quotas
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, known := range q.byName {
		if known.reset.After(now) && (reset.IsZero() || known.left < left) {
			left = known.left
			reset = known.reset
		}
	}
	return left, reset
}
