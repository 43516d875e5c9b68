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
	"slices"
	"strings"
	"time"

	"planlane/app/queue"
	"planlane/internal/gh"
	"planlane/internal/reconcile"
)

const (
	// workGrace is how long running work may take to finish at shutdown.
	workGrace = 15 * time.Second
	// probeTimeout bounds the database's answer to a readiness check or a scrape.
	probeTimeout = 3 * time.Second
)

// Options configures the App.
type Options struct {
	AppID int64
	// PrivateKey is the App's, as PEM.
	PrivateKey    []byte
	WebhookSecret string
	// GitHubURL is the REST API's base. Empty means github.com's.
	GitHubURL string
	// Accounts are the users and organizations that the App serves. None means all that install it.
	Accounts []string
	// Database, Workers and Lease are those of [queue.Options].
	Database string
	Workers  int
	Lease    time.Duration
	Log      *slog.Logger
	// Transport reaches GitHub. Nil means the default.
	Transport http.RoundTripper
}

// App serves POST /webhook, GET /healthz and GET /readyz, and works through its queue until it is closed.
type App struct {
	http.Handler
	secret   []byte
	accounts []string
	github   *installations
	queue    *queue.Queue
	cache    reconcile.Cache
	metrics  *metrics
	log      *slog.Logger
	// Each holds a token for every large body that is being read, and every installation that is being swept.
	largeBodies, sweeps chan struct{}
}

// New checks the App's credentials with GitHub and starts its queue.
func New(ctx context.Context, options Options) (*App, error) {
	if options.WebhookSecret == "" {
		return nil, errNoSecret
	}
	options.GitHubURL = cmp.Or(options.GitHubURL, gh.PublicAPI)
	a := &App{
		secret: []byte(options.WebhookSecret), accounts: options.Accounts, metrics: newMetrics(), log: cmp.Or(options.Log, slog.Default()),
		largeBodies: make(chan struct{}, maxLargeBodies),
		sweeps:      make(chan struct{}, max(1, cmp.Or(options.Workers, queue.DefaultWorkers)/workersPerSweep)),
	}
	var err error
	if a.github, err = connect(ctx, options, a.metrics); err != nil {
		return nil, err
	}
	if a.queue, err = queue.Open(ctx, queue.Options{Database: options.Database, Workers: options.Workers, Lease: options.Lease, Log: a.log}); err != nil {
		return nil, err
	}
	if err := a.start(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the queue: %w", err), a.Close())
	}
	a.metrics.registry.MustRegister(queueCollector{a.queue})
	mux := http.NewServeMux()
	mux.Handle("POST /webhook", a.metrics.countWebhooks(a.receive))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", a.ready)
	a.Handler = mux
	return a, nil
}

// start looks for missed deliveries at once. The sweep keeps its own time, so that restarts do not spend its budget.
func (a *App) start(ctx context.Context) error {
	if err := a.queue.Ensure(ctx, 0, task{}.key()); err != nil {
		return err
	}
	if err := a.queue.Wake(ctx, task{CatchUp: true}.wake()); err != nil {
		return err
	}
	return a.queue.Start(ctx, a.work)
}

func (a *App) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	if err := a.queue.Probe(ctx); err != nil {
		a.log.WarnContext(ctx, "not ready", "error", err)
		http.Error(w, "The database does not take writes. The server's log says why.", http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok")
}

// serves reports whether the allowlist has an account, or the owner of a repository named OWNER/NAME.
func (a *App) serves(name string) bool {
	owner, _, _ := strings.Cut(name, "/")
	return len(a.accounts) == 0 || slices.ContainsFunc(a.accounts, func(allowed string) bool { return strings.EqualFold(allowed, owner) })
}

// Idle reports whether the App has acted on every event that it accepted. What is set for later does not count.
func (a *App) Idle(ctx context.Context) (bool, error) {
	stats, err := a.queue.Stats(ctx)
	return err == nil && stats.Waiting+stats.Admitted == 0, err
}

// Close stops the queue. What is still in it goes to another replica, or resumes at the next start.
func (a *App) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), workGrace)
	defer cancel()
	return a.queue.Close(ctx)
}
