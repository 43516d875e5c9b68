// Package app is Planlane as a GitHub App: it takes signed webhooks into a
// durable queue, and runs the reconcile loop from there.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"planlane/app/queue"
	"planlane/internal/gh"
	"planlane/internal/reconcile"
)

// shutdownGrace is how long running work may take to finish.
const shutdownGrace = 20 * time.Second

// Options configures the App.
type Options struct {
	AppID int64
	// PrivateKey is the App's, as PEM.
	PrivateKey    []byte
	WebhookSecret string
	// GitHubURL is the REST API's base. Empty means github.com's.
	GitHubURL string
	// Database is the queue's SQLite file.
	Database string
	Log      *slog.Logger
	// Transport reaches GitHub. Nil means the default.
	Transport http.RoundTripper
}

// App serves POST /webhook and GET /healthz, and works through its queue until it is closed.
type App struct {
	http.Handler
	secret []byte
	github *installations
	queue  *queue.Queue
	cache  reconcile.Cache
	// opened is closed once queue is set, which work resumed from disk may have to wait for.
	opened chan struct{}
	log    *slog.Logger
}

// New checks the App's credentials with GitHub and starts its queue.
func New(ctx context.Context, options Options) (*App, error) {
	if options.WebhookSecret == "" {
		return nil, errors.New("there is no webhook secret, so anyone could forge an event: set PLANLANE_WEBHOOK_SECRET to the App's")
	}
	options.GitHubURL = cmp.Or(options.GitHubURL, gh.PublicAPI)
	a := &App{secret: []byte(options.WebhookSecret), log: cmp.Or(options.Log, slog.Default()), opened: make(chan struct{})}
	var err error
	if a.github, err = connect(ctx, options); err != nil {
		return nil, err
	}
	if a.queue, err = queue.Open(ctx, options.Database, a.work, a.log); err != nil {
		return nil, err
	}
	close(a.opened)
	// A sweep at every start makes good what was missed while the server was down.
	if err := a.wake(ctx, task{}, nil); err != nil {
		return nil, errors.Join(fmt.Errorf("writing to the queue: %w", err), a.Close())
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /webhook", a.receive)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	a.Handler = mux
	return a, nil
}

// Idle reports whether the App has acted on every event that it accepted.
func (a *App) Idle(ctx context.Context) (bool, error) { return a.queue.Idle(ctx) }

// Close stops the queue. What is still in it resumes at the next start.
func (a *App) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	return a.queue.Close(ctx)
}
