package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"planlane/testkit/apptest"
	"planlane/testkit/fakegithub"
)

const (
	payloadBytes = 20_000
	// senders is how many webhooks are on their way at once.
	senders = 64
)

// rig is a server, and the installations that it serves.
type rig struct {
	env               *Env
	program, database string
	fleet             *fakegithub.Fleet
	pulls             int
	api               *httptest.Server
	server            *apptest.Server

	// While gate is set, requests wait for it to close. held counts them.
	gate atomic.Pointer[chan struct{}]
	held atomic.Int64
}

// openings are the events that opened the pull requests, with the installations in turn.
type openings []fakegithub.Event

// start opens pull requests in each installation, and starts a server that knows nothing of them.
func (r *rig) start(ctx context.Context, installations, pulls int) (openings, error) {
	r.fleet, r.pulls = fakegithub.NewFleet(r.env, installations, fakegithub.Options{
		Files: map[string]string{"README.md": "A shop.\n"}, Latency: pick(r.env, 50*time.Millisecond, 0),
	}), pulls
	// A sweep would make good a lost event, and hide the loss.
	r.fleet.Members[0].Intercept(func(request fakegithub.Request) fakegithub.Fault {
		if request.Route == "GET /app/installations" {
			return fakegithub.Fault{Kind: fakegithub.Forbidden}
		}
		return fakegithub.Fault{}
	})
	var opened openings
	r.fleet.Subscribe(func(_ int, e fakegithub.Event) {
		if e.Name == "pull_request" {
			opened = append(opened, withPayload(e, padded(e.Payload())))
		}
	})
	for pull := range pulls {
		for _, github := range r.fleet.Members {
			author := github.As("author")
			author.Push(branchOf(pull), fakegithub.Change{Files: map[string]string{"code.go": branchOf(pull)}})
			author.Open(fakegithub.NewPull{Head: branchOf(pull)})
		}
	}
	r.api = httptest.NewServer(r)
	return opened, r.restart(ctx)
}

func branchOf(pull int) string { return fmt.Sprint("change-", pull) }

// restart starts a server, and waits until it has nothing to do.
func (r *rig) restart(ctx context.Context) (err error) {
	if r.server, err = apptest.Start(ctx, r.program, r.api.URL, r.database); err != nil {
		return err
	}
	return r.awaitIdle(ctx)
}

func (r *rig) close() {
	if r.server != nil {
		r.server.Kill()
	}
	if r.api != nil {
		r.release()
		r.api.Close()
	}
}

// ServeHTTP is GitHub's API. Tokens are never held, so that the workers wait in their reconciles.
func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if gate := r.gate.Load(); gate != nil && !strings.HasPrefix(request.URL.Path, "/app") {
		// Only once the body is read does the request's context end with its connection.
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		r.held.Add(1)
		select {
		case <-*gate:
		case <-request.Context().Done():
			return
		}
	}
	r.fleet.ServeHTTP(w, request)
}

func (r *rig) hold() {
	gate := make(chan struct{})
	r.gate.Store(&gate)
}

func (r *rig) release() {
	if gate := r.gate.Swap(nil); gate != nil {
		close(*gate)
	}
}

// send delivers so many events, and counts those that got no 202.
func (r *rig) send(ctx context.Context, count int, event func(int) fakegithub.Event) int {
	var next, refused atomic.Int64
	var group sync.WaitGroup
	for range senders {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				if r.server.Deliver(ctx, event(i)) != http.StatusAccepted {
					refused.Add(1)
				}
			}
		})
	}
	group.Wait()
	return int(refused.Load())
}

// statuses counts the pull requests that have their status.
func (r *rig) statuses() (count int) {
	for _, github := range r.fleet.Members {
		for pull := range r.pulls {
			if github.Status(branchOf(pull), "planlane").State == "success" {
				count++
			}
		}
	}
	return count
}

func (r *rig) awaitIdle(ctx context.Context) error {
	return r.await(ctx, func() (bool, error) { return r.server.Idle(ctx) })
}

func (r *rig) await(ctx context.Context, done func() (bool, error)) error {
	const patience = 3 * time.Minute
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		if ok, err := done(); ok || err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
	return fmt.Errorf("the server was not done after %s. Its log begins:\n%.4000s", patience, r.server.Log())
}

func (o openings) at(i int) fakegithub.Event { return o[i%len(o)] }

// renumbered makes each event one of another pull request. The openings must be each installation's first.
func (o openings) renumbered(i int) fakegithub.Event {
	e := o.at(i)
	e.Delivery = fmt.Sprintf("%s%012d", e.Delivery[:24], i)
	return withPayload(e, bytes.ReplaceAll(e.Payload(), []byte(`"number":1,`), fmt.Appendf(nil, `"number":%d,`, 1+i/len(o))))
}

func withPayload(e fakegithub.Event, payload []byte) fakegithub.Event {
	e.Payload = func() []byte { return payload }
	return e
}

// padded adds fields like GitHub's own to a payload, until it is as large as theirs.
func padded(payload []byte) []byte {
	grown := []byte("{")
	for i := 0; len(grown)+len(payload) < payloadBytes; i++ {
		grown = fmt.Appendf(grown, `"link_%d_url":"https://api.github.test/repos/owner/name/links{/id}",`, i)
	}
	return append(grown, payload[1:]...)
}
