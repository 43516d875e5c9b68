package app

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"planlane/internal/reconcile"

	"github.com/google/go-github/v66/github"
)

// maxPayloadBytes is the most that GitHub sends.
const maxPayloadBytes = 25 << 20

// receive answers 2xx only for an event that is on disk, or that is none of Planlane's business.
func (a *App) receive(w http.ResponseWriter, r *http.Request) {
	const tooLarge = "The body is over 25 MiB, the most that GitHub sends."
	if r.ContentLength > maxPayloadBytes {
		http.Error(w, tooLarge, http.StatusRequestEntityTooLarge)
		return
	}
	payload, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPayloadBytes))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		http.Error(w, tooLarge, http.StatusRequestEntityTooLarge)
		return
	}
	if err != nil || github.ValidateSignature(r.Header.Get(github.SHA256SignatureHeader), payload, a.secret) != nil {
		http.Error(w, "X-Hub-Signature-256 does not match the body. The App's webhook secret must equal PLANLANE_WEBHOOK_SECRET.", http.StatusUnauthorized)
		return
	}
	var event reconcile.Event
	if err := json.Unmarshal(payload, &event); err != nil {
		http.Error(w, "The body is not one of GitHub's JSON events.", http.StatusBadRequest)
		return
	}
	name, delivery := github.WebHookType(r), github.DeliveryID(r)
	target, ours := event.Target(name, a.github.options.App)
	if !ours || event.Installation.ID == 0 {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	var note []byte
	if click, ok := event.Click(delivery, time.Now()); ok {
		note, err = json.Marshal(click)
	}
	if err == nil {
		err = a.wake(r.Context(), task{event.Installation.ID, event.Repository.FullName, target}, note)
	}
	if err != nil {
		a.log.ErrorContext(r.Context(), "could not queue an event", "delivery", delivery, "event", name, "error", err)
		http.Error(w, "The event could not be stored. Deliver it again.", http.StatusServiceUnavailable)
		return
	}
	w.WriteHeader(http.StatusAccepted)
}
