package gateway_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog"
	"planlane/engine/ledger"
	"planlane/internal/agent/gateway"
	"planlane/testkit/fakemodel"
)

// patient makes the first pause a fifth of a second, and leaves a loaded machine ample time.
const patient = 20 * time.Second

const opening = `data: {"type":"message_start","message":{"model":"` + model + `","usage":{"input_tokens":7}}}` + "\n\n"

// inTurn answers each request with the next handler, and with the last one from then on.
type inTurn struct {
	handlers []http.Handler
	served   atomic.Int64
}

func (p *inTurn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.handlers[min(int(p.served.Add(1)), len(p.handlers))-1].ServeHTTP(w, r)
}

func failing(status int, body string, header http.Header) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for name, values := range header {
			w.Header()[name] = values
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// stalling sends these events, and then nothing until the gateway hangs up.
func stalling(events string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if events != "" {
			raw("text/event-stream", events)(w, r)
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	}
}

// requireUnseen checks that the harness gets one clean answer, and pays for one, after the provider's trouble.
func requireUnseen(t *testing.T, c call, idle time.Duration, trouble ...http.Handler) {
	if idle > 0 && testing.Short() {
		t.Skip("this test waits for a stream to stall")
	}
	t.Parallel()
	healthy := replying(fakemodel.Reply{Text: "hello"})
	direct := start(t, c, healthy, gateway.Options{})
	defer direct.Close()
	_, want := direct.ask()

	g := start(t, c, &inTurn{handlers: append(trouble, healthy)}, gateway.Options{Patience: patient, Idle: idle, Budget: ledger.Budget{Requests: 1}})
	status, body := g.ask()
	assert.Equal(t, http.StatusOK, status)
	assert.Equal(t, want, body)
	assert.False(t, g.Interrupted())
	usage, err := g.Close()
	require.NoError(t, err)
	assert.Equal(t, ledger.Usage{Model: "opus", Requested: model, Observed: model, Requests: 1, InputTokens: 100, OutputTokens: 20, USD: 0.001}, usage)
	assert.Empty(t, g.Trouble())
}

func TestEveryAPIOutlastsABusyProviderAndAnEmptyReply(t *testing.T) {
	forEachCall(t, func(t *testing.T, c call) {
		requireUnseen(t, c, 0, replying(fakemodel.Reply{Status: 529}), replying(fakemodel.Reply{Fault: fakemodel.Empty}))
	})
}

func TestTroubleBeforeAnAnswerIsNeitherSeenNorCharged(t *testing.T) {
	for name, trouble := range map[string]http.Handler{
		"408":                   replying(fakemodel.Reply{Status: 408}),
		"429":                   replying(fakemodel.Reply{Status: 429}),
		"500":                   replying(fakemodel.Reply{Status: 500}),
		"a dropped connection":  replying(fakemodel.Reply{Fault: fakemodel.Dropped}),
		"an empty object":       raw("application/json", "{}\n"),
		"only keep-alives":      raw("text/event-stream", ": working\n\ndata: [DONE]\n\n"),
		"only an opening":       raw("text/event-stream", opening),
		"half a frame":          raw("application/vnd.amazon.eventstream", "\x00\x00"),
		"Anthropic's overload":  raw("text/event-stream", opening+`data: {"type":"error","error":{"type":"overloaded_error"}}`),
		"OpenAI's rate limit":   raw("text/event-stream", `data: {"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded"}}}`),
		"OpenAI's bare error":   raw("text/event-stream", `data: {"type":"error","code":"server_error"}`),
		"a router's 502 in 200": raw("application/json", `{"error":{"code":502}}`),
	} {
		t.Run(name, func(t *testing.T) { requireUnseen(t, messages, 0, trouble) })
	}
	t.Run("a stall before the headers", func(t *testing.T) { requireUnseen(t, messages, 2*time.Second, stalling("")) })
	t.Run("a stall after the opening", func(t *testing.T) { requireUnseen(t, messages, 2*time.Second, stalling(opening)) })
}

func TestAReplyThatBreaksHalfWayIsCutOffChargedAndMarked(t *testing.T) {
	const half = opening + `data: {"type":"content_block_start"}` + "\n\n"
	for name, c := range map[string]struct {
		provider http.Handler
		trouble  string
	}{
		"a dropped connection": {replying(fakemodel.Reply{Text: "half", Fault: fakemodel.Broken}), "broke off"},
		"a stall":              {stalling(half), "nothing came for 2s"},
		"an error":             {raw("text/event-stream", half+`data: {"error":{"type":"overloaded_error","message":"Overloaded"}}`), "Overloaded"},
		"an early end":         {raw("text/event-stream", half), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			provider := &inTurn{handlers: []http.Handler{c.provider, fakemodel.New()}}
			g := start(t, messages, provider, gateway.Options{Idle: 2 * time.Second})
			_, body := g.ask()
			assert.NotContains(t, body, "message_stop")
			assert.EqualValues(t, 1, provider.served.Load())
			assert.True(t, g.Interrupted())
			assert.Contains(t, g.Trouble(), c.trouble)

			g.ask()
			assert.False(t, g.Interrupted())
			usage, err := g.Close()
			require.NoError(t, err)
			assert.Greater(t, usage.InputTokens, int64(fakemodel.InputTokens))
		})
	}
}

func TestWhatWaitingCannotCureIsTriedOnce(t *testing.T) {
	tomorrow := time.Now().Add(24 * time.Hour).UTC().Format(http.TimeFormat)
	for name, c := range map[string]struct {
		provider http.Handler
		// want is nil where the harness is left to deal with the answer.
		want error
	}{
		"OpenAI's quota":       {failing(429, `{"error":{"code":"insufficient_quota"}}`, nil), gateway.ErrRejected},
		"Google's daily quota": {failing(429, `{"error":{"details":[{},{"violations":[{"quotaId":"RequestsPerDayPerModel"}]}]}}`, nil), gateway.ErrRejected},
		"a 429 not to retry":   {failing(429, "", http.Header{"X-Should-Retry": {"false"}}), gateway.ErrRejected},
		"come back in an hour": {failing(429, "", http.Header{"Retry-After": {"3600"}}), gateway.ErrUnavailable},
		"come back tomorrow":   {failing(503, "", http.Header{"Retry-After": {tomorrow}}), gateway.ErrUnavailable},
		"a bad request":        {failing(400, "too long", nil), nil},
		"too long a context":   {raw("text/event-stream", `data: {"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"too long"}}}`), nil},
	} {
		t.Run(name, func(t *testing.T) {
			provider := &inTurn{handlers: []http.Handler{c.provider, fakemodel.New()}}
			g := start(t, messages, provider, gateway.Options{})
			defer g.Close()
			_, body := g.ask()
			require.EqualValues(t, 1, provider.served.Load())
			if c.want == nil {
				assert.Contains(t, body, "too long")
				assert.Empty(t, g.stopped)
			} else {
				assert.ErrorIs(t, <-g.stopped, c.want)
			}
		})
	}
}

func TestALastingOutageEndsTheRunWithItsCause(t *testing.T) {
	g := start(t, messages, replying(fakemodel.Reply{Status: 503, Text: "down"}), gateway.Options{Patience: 200 * time.Millisecond})
	status, _ := g.ask()
	assert.Equal(t, http.StatusBadGateway, status)
	assert.ErrorIs(t, <-g.stopped, gateway.ErrUnavailable)
	_, err := g.Close()
	assert.ErrorContains(t, err, `HTTP 503 "down"`)
}

func TestAnEndpointThatNeverAnsweredGetsThreeTries(t *testing.T) {
	// Nobody vouches for this server's certificate.
	server := httptest.NewTLSServer(fakemodel.New())
	defer server.Close()
	opts := gateway.Options{Model: catalog.Model{Key: "opus", ID: model, API: catalog.Messages}, BaseURL: server.URL, Patience: patient, Stop: func(error) {}}
	g, err := gateway.Start(t.Context(), opts)
	require.NoError(t, err)
	(&rig{Gateway: g, t: t, call: messages}).ask()
	_, err = g.Close()
	assert.ErrorContains(t, err, "on try 3, the provider could not be reached")
}

func TestWaitingEndsWhenTheHarnessHangsUp(t *testing.T) {
	hangUps := make(chan func(), 1)
	busy := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		failing(429, "", http.Header{"Retry-After": {"600"}})(w, r)
		(<-hangUps)()
	})
	provider := &inTurn{handlers: []http.Handler{busy, busy, busy, busy, fakemodel.New()}}
	g := start(t, messages, provider, gateway.Options{})
	// Four requests that still waited would hold every slot.
	for range 4 {
		ctx, hangUp := context.WithCancel(t.Context())
		hangUps <- hangUp
		send(g.request(http.MethodPost, messages.path, messages.body()).WithContext(ctx))
	}
	status, _ := g.ask()
	assert.Equal(t, http.StatusOK, status)
	_, err := g.Close()
	assert.NoError(t, err)
}
