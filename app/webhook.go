package app

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"planlane/internal/reconcile"

	"github.com/google/go-github/v66/github"
)

const (
	// maxPayloadBytes is the most that GitHub sends.
	maxPayloadBytes = 25 << 20
	// A body is held in memory before its signature can be checked, so few may grow past usualBytes at once.
	usualBytes     = 256 << 10
	maxLargeBodies = 4
	// answerWithin leaves time for a 503 to reach GitHub, which gives up after ten seconds.
	answerWithin = 8 * time.Second
	// maxDeliveryBytes bounds a header that the signature does not cover. GitHub's are 36 bytes long.
	maxDeliveryBytes = 64
)

// rejection is an answer to a webhook that was not taken.
type rejection struct {
	status  int
	message string
}

func (r *rejection) Error() string { return r.message }

var (
	errTooLarge   = &rejection{http.StatusRequestEntityTooLarge, "The body is over 25 MiB, the most that GitHub sends."}
	errUnsigned   = &rejection{http.StatusUnauthorized, "X-Hub-Signature-256 does not match the body. The App's webhook secret must equal PLANLANE_WEBHOOK_SECRET."}
	errCutShort   = &rejection{http.StatusBadRequest, "The body did not arrive whole. Deliver it again."}
	errNotAnEvent = &rejection{http.StatusBadRequest, "The body is not one of GitHub's JSON events."}
	errBusy       = &rejection{http.StatusServiceUnavailable, "Too many large bodies are arriving at once. Deliver it again."}
	errNotStored  = &rejection{http.StatusServiceUnavailable, "The event could not be stored. Deliver it again."}
)

var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// delivery is one webhook, however it got here.
type delivery struct {
	id, name string
	at       time.Time
	payload  []byte
}

// receive answers 2xx only for an event that is on disk, or that is none of Planlane's business.
func (a *App) receive(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), answerWithin)
	defer cancel()
	id := github.DeliveryID(r)
	d := delivery{id: id[:min(len(id), maxDeliveryBytes)], name: github.WebHookType(r), at: time.Now()}
	queued := false
	err := a.withPayload(ctx, w, r, func(payload []byte) (err error) {
		d.payload = payload
		queued, err = a.accept(ctx, d)
		return err
	})
	rejected, isRejection := errors.AsType[*rejection](err)
	switch {
	case isRejection:
		a.log.WarnContext(ctx, "refused a delivery", "delivery", d.id, "status", rejected.status, "error", err)
		http.Error(w, rejected.message, rejected.status)
	case err != nil:
		a.log.ErrorContext(ctx, "could not queue an event", "delivery", d.id, "event", d.name, "error", err)
		http.Error(w, errNotStored.message, errNotStored.status)
	case queued:
		w.WriteHeader(http.StatusAccepted)
	default:
		w.WriteHeader(http.StatusNoContent)
	}
}

// withPayload calls use with the request's body, if GitHub signed it. The bytes are reused once use returns.
func (a *App) withPayload(ctx context.Context, w http.ResponseWriter, r *http.Request, use func([]byte) error) error {
	signature := r.Header.Get(github.SHA256SignatureHeader)
	if r.ContentLength > maxPayloadBytes {
		return errTooLarge
	} else if signature == "" {
		return errUnsigned
	}
	source := http.MaxBytesReader(w, r.Body, maxPayloadBytes)
	body := bodies.Get().(*bytes.Buffer)
	body.Reset()
	_, err := body.ReadFrom(io.LimitReader(source, usualBytes))
	if body.Len() < usualBytes {
		defer bodies.Put(body)
	} else if err == nil {
		select {
		case a.largeBodies <- struct{}{}:
			defer func() { <-a.largeBodies }()
		case <-ctx.Done():
			return errBusy
		}
		body.Grow(int(max(r.ContentLength, 0)))
		_, err = body.ReadFrom(source)
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return errTooLarge
	} else if err != nil {
		return errCutShort
	}
	if github.ValidateSignature(signature, body.Bytes(), a.secret) != nil {
		return errUnsigned
	}
	return use(body.Bytes())
}

// accept queues the work that a delivery asks for, and reports whether it asks for any.
func (a *App) accept(ctx context.Context, d delivery) (queued bool, err error) {
	var event reconcile.Event
	if json.Unmarshal(d.payload, &event) != nil {
		return false, errNotAnEvent
	}
	target, ours := event.Target(d.name, a.github.options.App)
	repository := event.Repository.FullName
	switch {
	case !ours || event.Installation.ID == 0 || repository == "":
		a.log.DebugContext(ctx, "ignored", "delivery", d.id, "event", d.name, "action", event.Action, "repository", repository)
		return false, nil
	case !a.serves(repository):
		a.log.InfoContext(ctx, "ignored an account that --allow-accounts does not name", "delivery", d.id, "repository", repository)
		return false, nil
	}
	wake := task{Installation: event.Installation.ID, Repository: repository, Target: target}.wake()
	wake.Hint = string(encode(cause{d.id, event.Hint()}))
	if click, ok := event.Click(d.id, d.at); ok {
		wake.Note = encode(click)
	}
	if err := a.queue.Wake(ctx, wake); err != nil {
		return false, err
	}
	a.log.InfoContext(ctx, "queued", "delivery", d.id, "event", d.name, "action", event.Action, "repository", repository, "pull", target.Pull)
	return true, nil
}
