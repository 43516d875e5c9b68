package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"planlane/internal/agent/activity"
)

// The opening of a stream is held back, so that a failure just after it can be tried again unseen.
// These limits let a harness hear from a provider that is slow to begin.
const (
	maxHoldTime  = 20 * time.Second
	maxHoldBytes = 1 << 20
)

// exchange is one request of the harness, which may take several tries at the provider.
type exchange struct {
	*Gateway
	w       http.ResponseWriter
	request *http.Request
	route   route
	body    []byte
	// begun is set once the harness has been sent part of a reply. There can be no further try.
	begun bool
}

// try asks the provider once and relays its answer. The error is a *retryableError if the harness has seen nothing of it.
func (x *exchange) try(run context.Context) error {
	ctx, cancel := context.WithCancelCause(run)
	defer cancel(nil)
	idle := x.idleLimit()
	watchdog := time.AfterFunc(idle, func() { cancel(fmt.Errorf("nothing came for %v", idle)) })
	defer watchdog.Stop()

	reply, err := x.forward(ctx, x.request, x.route, x.body)
	if err != nil {
		return &retryableError{problem: "the provider could not be reached: " + x.redact(err.Error()), unreached: isUnreached(err)}
	}
	defer reply.Body.Close()
	x.reached.Store(true)
	if reply.StatusCode/100 != 2 {
		return x.relayError(reply)
	}
	pieces := newPieces(reply.Header, watchedReader{reply.Body, watchdog, idle})
	seen := reading{api: x.route.api, requestBytes: len(x.body)}
	err = x.relay(reply, pieces, &seen)
	// A try that the provider failed before any answer is not charged. One that the run's end cut short is.
	providerFailed := isRetryable(err) && run.Err() == nil
	if !providerFailed && !x.route.free && !x.route.lists {
		x.tell(activity.Event{Kind: activity.Spent, Usage: x.meter.charge(seen)})
	}
	return err
}

// idleLimit is longer for a reply that is not streamed, which is silent until all of it is written.
func (x *exchange) idleLimit() time.Duration {
	idle := cmp.Or(x.opts.Idle, defaultIdle)
	if gjson.GetBytes(x.body, "stream").Bool() || strings.Contains(x.route.path, "stream") {
		return idle
	}
	return 2 * idle
}

// watchedReader puts off its watchdog whenever it reads something.
type watchedReader struct {
	io.Reader
	watchdog *time.Timer
	idle     time.Duration
}

func (r watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.watchdog.Reset(r.idle)
	return n, err
}

func (x *exchange) relayError(reply *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(reply.Body, maxErrorBytes))
	text := x.redact(string(body))
	if !x.route.free {
		if isTransientStatus(reply.StatusCode) && !isQuotaSpent(reply, text) {
			return &retryableError{problem: httpTrouble(reply.StatusCode, errorMessage(text)), wait: retryAfter(reply.Header)}
		}
		x.meter.unanswered.Store(false)
		x.meter.providerFailed(reply.StatusCode, errorMessage(text))
	}
	x.begin(reply)
	_, _ = io.WriteString(x.w, text)
	return nil
}

// begin sends the reply's status and headers, unless they have been sent.
func (x *exchange) begin(reply *http.Response) {
	if x.begun {
		return
	}
	x.begun = true
	for _, name := range replyHeaders {
		if value := reply.Header.Get(name); value != "" {
			x.w.Header().Set(name, x.redact(value))
		}
	}
	x.w.WriteHeader(reply.StatusCode)
}

// relay passes a reply on piece by piece, each only after it has been read for identity and usage.
func (x *exchange) relay(reply *http.Response, pieces *pieces, seen *reading) error {
	if err := x.meter.identify(x.redact(reply.Header.Get("Openai-Model"))); err != nil {
		return err
	}
	var held []byte
	// untold is the reply so far. It is nil once the watcher has been told of it, or if there is none.
	var untold *activity.Reply
	if x.opts.Watch != nil {
		untold = &activity.Reply{API: x.route.api}
	}
	opened := time.Now()
	for {
		raw, payload, err := pieces.next()
		if err != nil {
			return x.ended(seen, err)
		}
		for _, model := range seen.read(x.withoutKey(payload), pieces.streamed) {
			if err := x.meter.identify(model); err != nil {
				return err
			}
		}
		if untold != nil {
			untold.Add(payload)
		}
		held = append(held, x.withoutKey(raw)...)
		canHold := time.Since(opened) < maxHoldTime && len(held) < maxHoldBytes
		switch {
		case x.begun:
		case seen.transient:
			return &retryableError{problem: "the provider failed: " + seen.failure}
		case canHold && saysNothing(payload):
			continue
		}
		isWhole := seen.failure == "" && (seen.finished || !pieces.streamed)
		if isWhole && !x.route.free {
			x.meter.unanswered.Store(false)
		}
		if isWhole && untold != nil {
			x.tellReply(untold)
			untold = nil
		}
		x.begin(reply)
		_, _ = x.w.Write(held)
		held = held[:0]
		if pieces.idle() {
			_ = http.NewResponseController(x.w).Flush()
		}
	}
}

// ended judges the end of a reply, given the error from reading it.
func (x *exchange) ended(seen *reading, err error) error {
	if errors.Is(err, io.EOF) {
		if !x.begun {
			return &retryableError{problem: "the provider's reply was empty"}
		}
		return nil
	}
	seen.failure = "its reply broke off: " + x.redact(err.Error())
	// A harness may die of a break even after the answer's last event.
	x.meter.unanswered.Store(true)
	if x.begun || errors.Is(err, errTooLarge) {
		return errors.New(seen.failure)
	}
	return &retryableError{problem: "the provider failed: " + seen.failure}
}
