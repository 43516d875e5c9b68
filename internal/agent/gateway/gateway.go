// Package gateway is the proxy between a harness and its provider. It holds
// the key, lets one model through, records who answered, enforces the budget,
// and tries a request again when the provider has a transient error.
package gateway

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"planlane/catalog"
	"planlane/engine/ledger"
	"planlane/internal/agent/activity"
)

const (
	maxBodyBytes  = 32 << 20
	maxErrorBytes = 64 << 10
	// maxInFlight bounds how far parallel requests can overshoot a cap.
	maxInFlight = 4
)

// Only these headers come back from a provider. Others could carry a credential.
var replyHeaders = []string{"Content-Type", "Retry-After", "Retry-After-Ms", "X-Should-Retry", "Request-Id", "X-Request-Id"}

// Options says what a gateway serves.
type Options struct {
	Model catalog.Model
	// BaseURL and Key are the provider's. Key is empty for an endpoint that needs none.
	BaseURL string
	Key     string
	// AWS is set for a model whose requests are signed.
	AWS    AWS
	Budget ledger.Budget
	// Spent already counts against Budget.
	Spent ledger.Usage
	// Stop is called once if the run must end, with the error that Close will return.
	Stop func(error)
	// Watch, if set, is told of each reply's words, tool calls and tokens, and of the tools' output.
	Watch activity.Watcher

	// Patience is how long one request is tried for, and Idle how long a stream may be silent. Zero means the default.
	Patience time.Duration
	Idle     time.Duration
}

// Gateway serves one run of one model on loopback.
type Gateway struct {
	// Addr is the host and port that it listens on.
	Addr string
	// Token is the harness's stand-in for the key. It is good for this run only.
	Token string

	opts     Options
	meter    *meter
	server   *http.Server
	upstream *http.Transport
	cancel   context.CancelFunc
	slots    chan struct{}
	// reached is set once the provider has sent any reply.
	reached atomic.Bool
	// awaitsResults is set from a reply that calls tools until a request brings their output.
	awaitsResults atomic.Bool
}

// Start opens a gateway. The caller must Close it.
func Start(ctx context.Context, opts Options) (*Gateway, error) {
	if opts.Budget.USD > 0 && !opts.Budget.USDIfPriced && !opts.Model.HasPrice() {
		return nil, fmt.Errorf("budget.usd cannot be enforced: set models.%s.price", opts.Model.Key)
	}
	if err := CheckKey(opts.Model, opts.Key); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the gateway: %w", err)
	}
	g := &Gateway{
		Addr:     listener.Addr().String(),
		Token:    newToken(opts.Model.API),
		opts:     opts,
		meter:    newMeter(opts),
		upstream: http.DefaultTransport.(*http.Transport).Clone(),
		slots:    make(chan struct{}, maxInFlight),
	}
	g.upstream.MaxIdleConnsPerHost = maxInFlight
	// A provider's request outlives the harness's, so that hanging up early cannot hide its cost.
	ctx, g.cancel = context.WithCancel(ctx)
	g.server = &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { g.serve(ctx, w, r) }),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	go g.server.Serve(listener) //nolint:errcheck // It returns only once Close is called.
	return g, nil
}

func newToken(api catalog.API) string {
	if api == catalog.CopilotAPI {
		// Copilot CLI would ask github.com who owns any other kind than a workflow's.
		return "ghs_" + rand.Text()
	}
	return "planlane-" + rand.Text()
}

// Close ends every request and returns what was spent, Options.Spent included.
// The error is nil only if the selected model, and no other, answered within the budget.
func (g *Gateway) Close() (ledger.Usage, error) {
	g.cancel()
	_ = g.server.Close()
	for range maxInFlight {
		g.slots <- struct{}{}
	}
	g.upstream.CloseIdleConnections()
	return g.meter.verdict()
}

// Trouble describes the last request that failed, or is empty if the last one succeeded.
func (g *Gateway) Trouble() string { return g.meter.lastTrouble() }

// Interrupted reports whether the last request was left without a whole answer,
// so that a harness which died of it may well succeed if it starts again.
func (g *Gateway) Interrupted() bool { return g.meter.unanswered.Load() }

func (g *Gateway) serve(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	if !g.authorized(r) {
		refuse(w, http.StatusUnauthorized, "the gateway's token is missing or wrong")
		return
	}
	route, ok := findRoute(g.opts.Model.API, r)
	if !ok {
		refuse(w, http.StatusNotFound, "the gateway serves only model calls")
		return
	}
	select {
	case g.slots <- struct{}{}:
		defer func() { <-g.slots }()
	case <-ctx.Done():
		return
	}

	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the request was cut short or is larger than %d MiB", maxBodyBytes>>20))
		return
	}
	if body, err = checkRequest(g.opts.Model, route, body); err != nil {
		g.meter.note("the gateway refused a request: " + err.Error())
	} else if !route.lists {
		err = g.meter.admit()
	}
	if err != nil {
		refuse(w, http.StatusForbidden, err.Error())
		return
	}

	g.tellResults(body)
	x := &exchange{Gateway: g, w: w, request: r, route: route, body: body}
	err = x.run(ctx)
	if isRetryable(err) {
		refuse(w, http.StatusBadGateway, err.Error())
	} else if err != nil {
		// A reply that was cut off must not look complete.
		panic(http.ErrAbortHandler)
	}
}

func (g *Gateway) authorized(r *http.Request) bool {
	given := cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	return subtle.ConstantTimeCompare([]byte(given), []byte(g.Token)) == 1
}

// shortestKey tells real keys from placeholders such as "none", which a model may well say.
const shortestKey = 12

func (g *Gateway) withoutKey(piece []byte) []byte {
	if key := []byte(g.opts.Key); len(key) >= shortestKey && bytes.Contains(piece, key) {
		return bytes.ReplaceAll(piece, key, []byte(catalog.Redacted))
	}
	return piece
}

func (g *Gateway) redact(text string) string {
	if g.opts.Key != "" {
		text = strings.ReplaceAll(text, g.opts.Key, catalog.Redacted)
	}
	return catalog.Redact(text)
}

// refuse answers in a shape that every provider's clients can show.
func refuse(w http.ResponseWriter, status int, message string) {
	type detail struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(struct {
		Type  string `json:"type"`
		Error detail `json:"error"`
	}{"error", detail{"planlane_gateway", message}})
}
