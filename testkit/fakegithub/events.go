package fakegithub

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync"
)

// Event is one webhook.
type Event struct {
	Name, Action string
	// Delivery is the X-GitHub-Delivery header, which a redelivery keeps.
	Delivery string
	Sender   string
	// Pull and Run are the pull request and workflow run concerned, if any.
	Pull int
	Run  int64
	// StartsWorkflows is false for what a GITHUB_TOKEN did, dispatches apart, and for a pull request that conflicts.
	StartsWorkflows bool
	// Payload returns the body. It is built on first use, from the state at the event.
	Payload func() []byte
}

// Subscribe has f called with every later event, by whoever caused it, once
// their change is complete. f may use the stand-in.
func (g *GitHub) Subscribe(f func(Event)) {
	defer g.lock()()
	g.subscribers = append(g.subscribers, f)
}

// Request returns the signed delivery of the event to a webhook URL.
func (e Event) Request(ctx context.Context, url, secret string) *http.Request {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(e.Payload())
	r := must(http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(e.Payload())))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("X-GitHub-Event", e.Name)
	r.Header.Set("X-GitHub-Delivery", e.Delivery)
	r.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	return r
}

// emit queues an event. body runs later, so it must close over copies.
func (g *GitHub) emit(e Event, body func() fields) {
	if len(g.subscribers) == 0 {
		return
	}
	g.deliveries++
	e.Delivery = fmt.Sprintf("00000000-0000-4000-8000-%012d", g.deliveries)
	e.StartsWorkflows = e.Sender != ActionsBot || e.Name == "workflow_dispatch"
	if e.Name == "pull_request" && must(g.pull(e.Pull)).mergeable == "CONFLICTING" {
		e.StartsWorkflows = false
	}
	e.Payload = sync.OnceValue(func() []byte {
		g.mu.Lock()
		defer g.mu.Unlock()
		payload := body().with(fields{
			"repository":   g.nestedRepoJSON(Owner),
			"sender":       g.userJSON(e.Sender),
			"installation": fields{"id": InstallationID, "node_id": nodeID("IN", InstallationID)},
		})
		if e.Action != "" {
			payload["action"] = e.Action
		}
		return marshal(payload)
	})
	g.unsent = append(g.unsent, e)
}
