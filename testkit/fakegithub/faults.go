package fakegithub

import (
	"cmp"
	"net/http"
	"strconv"
	"time"
)

// FaultKind is one way for a request to fail.
type FaultKind int

// The ways that GitHub fails.
const (
	NoFault FaultKind = iota
	// Forbidden is a plain 403, as for a missing permission.
	Forbidden
	// RateLimited is the hourly limit: a 403, or errors on a 200 in GraphQL, with x-ratelimit-reset.
	RateLimited
	// SecondaryLimit is a 403 with retry-after.
	SecondaryLimit
	// TooManyRequests is a 429 with retry-after.
	TooManyRequests
	// BadGateway is a 502 with a page of HTML.
	BadGateway
	// GraphQLError is a 200 with errors and no data. A REST request gets a 500.
	GraphQLError
	// Dropped closes the connection with no reply.
	Dropped
)

// Fault says how a request fails. The zero Fault lets it through.
type Fault struct {
	Kind FaultKind
	// After lets the request take effect first, and loses only its reply.
	After bool
	// Wait is how long a limit lasts. With none, a secondary limit sends no
	// retry-after, and the hourly one resets in a minute.
	Wait time.Duration
	// Stale is no failure, and needs no Kind.
	Stale *Stale
}

// Intercept shows each API request to hook before it is served, and nil ends
// that. The hook may use the stand-in, to make a race. Concurrent requests
// call it concurrently.
func (g *GitHub) Intercept(hook func(Request) Fault) {
	defer g.lock()()
	g.intercept = hook
}

func (c *call) inject(fault Fault) error {
	if fault.Kind != NoFault {
		c.header = http.Header{}
	}
	switch fault.Kind {
	case Forbidden:
		c.fail(errNotAccessible)
	case RateLimited:
		c.header.Set("X-Ratelimit-Remaining", "0")
		c.header.Set("X-Ratelimit-Reset", strconv.FormatInt(c.now().Add(cmp.Or(fault.Wait, time.Minute)).Unix(), 10))
		c.rateLimited()
	case SecondaryLimit:
		c.slowDown(http.StatusForbidden, fault.Wait)
	case TooManyRequests:
		c.slowDown(http.StatusTooManyRequests, fault.Wait)
	case BadGateway:
		c.write(http.StatusBadGateway, "text/html", []byte("<html><body><h1>502 Bad Gateway</h1></body></html>"))
	case GraphQLError:
		c.failEither(http.StatusInternalServerError, queryError{Message: "Something went wrong while executing your query."})
	case Dropped:
		c.status = 0
		return errDropped
	}
	return nil
}

func (c *call) rateLimited() {
	c.failEither(http.StatusForbidden, queryError{Type: "RATE_LIMIT", Message: "API rate limit already exceeded for installation."})
}

func (c *call) slowDown(status int, wait time.Duration) {
	if wait > 0 {
		c.header.Set("Retry-After", strconv.Itoa(int(wait/time.Second)))
	}
	c.fail(refuse(status, "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."))
}

// failEither fails a REST request with the status, and a GraphQL one on a 200.
func (c *call) failEither(status int, problem queryError) {
	if c.query == nil {
		c.fail(refuse(status, "%s", problem.Message))
		return
	}
	c.writeJSON(http.StatusOK, fields{"errors": []queryError{problem}})
}
