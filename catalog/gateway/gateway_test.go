package gateway_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog"
	"planlane/catalog/gateway"
	"planlane/engine/ledger"
	"planlane/internal/fakemodel"
)

const model = "claude-opus-4-8"

// call is one way to ask a provider.
type call struct {
	api    catalog.API
	path   string
	stream bool
}

var (
	messages = call{catalog.Messages, "/v1/messages", true}
	calls    = []call{
		messages,
		{catalog.Messages, "/v1/messages?beta=true", false},
		{catalog.Responses, "/v1/responses", true},
		{catalog.Responses, "/v1/responses", false},
		{catalog.Chat, "/v1/chat/completions", true},
		{catalog.Chat, "/v1/chat/completions", false},
		{catalog.GenerateContent, "/v1beta/models/" + model + ":streamGenerateContent?alt=sse", true},
		{catalog.GenerateContent, "/v1beta/models/" + model + ":generateContent", false},
		{catalog.Bedrock, "/model/" + model + "/invoke-with-response-stream", true},
		{catalog.Bedrock, "/model/" + model + "/invoke", false},
	}
)

func (c call) body() string { return fmt.Sprintf(`{"model":%q,"stream":%t}`, model, c.stream) }

type rig struct {
	*gateway.Gateway
	t       testing.TB
	call    call
	stopped chan error
}

func start(t testing.TB, c call, provider http.Handler, opts gateway.Options) *rig {
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	r := &rig{t: t, call: c, stopped: make(chan error, 2)}
	opts.Model.Key, opts.Model.ID, opts.Model.API, opts.Model.KeyEnv = "opus", model, c.api, "THE_KEY"
	opts.BaseURL, opts.Key, opts.Stop = server.URL, cmp.Or(opts.Key, fakemodel.Key), func(err error) { r.stopped <- err }
	if c.api == catalog.Responses || c.api == catalog.Chat {
		opts.BaseURL += "/v1"
	}
	var err error
	r.Gateway, err = gateway.Start(t.Context(), opts)
	require.NoError(t, err)
	return r
}

func (r *rig) request(method, path, body string) *http.Request {
	request, err := http.NewRequest(method, "http://"+r.Addr+path, strings.NewReader(body))
	require.NoError(r.t, err)
	request.Header.Set("Authorization", "Bearer "+r.Token)
	return request
}

// send returns status 0 when the gateway hung up.
func send(request *http.Request) (status int, body string) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, string(text)
	}
	return response.StatusCode, string(text)
}

func (r *rig) ask() (status int, body string) {
	return send(r.request(http.MethodPost, r.call.path, r.call.body()))
}

func replying(reply fakemodel.Reply) *fakemodel.Provider {
	provider := fakemodel.New()
	provider.Script(func(fakemodel.Request) fakemodel.Reply { return reply })
	return provider
}

func raw(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

func forEachCall(t *testing.T, test func(*testing.T, call)) {
	for _, c := range calls {
		t.Run(fmt.Sprintf("%s stream=%t", c.api, c.stream), func(t *testing.T) { test(t, c) })
	}
}

func TestEveryAPIShowsWhoAnsweredAndWhatItCost(t *testing.T) {
	forEachCall(t, func(t *testing.T, c call) {
		g := start(t, c, replying(fakemodel.Reply{Text: "hello", Model: model + "-20260101"}), gateway.Options{Model: catalog.Model{Price: catalog.Price{Input: 5, Output: 25}}})
		for range 2 {
			status, _ := g.ask()
			require.Equal(t, http.StatusOK, status)
		}
		usage, err := g.Close()
		require.NoError(t, err)
		assert.Equal(t, ledger.Usage{Model: "opus", Requested: model, Observed: model + "-20260101", Requests: 2, InputTokens: 200, OutputTokens: 40, USD: 0.002}, usage)
	})
}

func TestAnotherModelsWordsNeverReachTheHarness(t *testing.T) {
	forEachCall(t, func(t *testing.T, c call) {
		provider := replying(fakemodel.Reply{Text: "hello", Model: "claude-haiku-4-5"})
		g := start(t, c, provider, gateway.Options{})
		_, body := g.ask()
		assert.Empty(t, body)
		assert.ErrorIs(t, <-g.stopped, gateway.ErrSubstituted)

		status, _ := g.ask()
		assert.Equal(t, http.StatusForbidden, status)
		assert.Len(t, provider.Requests(), 1)
		usage, err := g.Close()
		assert.ErrorIs(t, err, gateway.ErrSubstituted)
		assert.Equal(t, "claude-haiku-4-5", usage.Observed)
	})
}

func TestAReplyThatNamesNoModelIsUnverified(t *testing.T) {
	check := func(t *testing.T, c call, reply fakemodel.Reply) {
		g := start(t, c, replying(reply), gateway.Options{})
		status, _ := g.ask()
		assert.Equal(t, http.StatusOK, status)
		status, _ = g.ask()
		assert.Equal(t, http.StatusForbidden, status, "nothing more is paid for")
		usage, err := g.Close()
		assert.ErrorIs(t, err, gateway.ErrUnverified)
		assert.Equal(t, ledger.Usage{Model: "opus", Requested: model, Requests: 1, InputTokens: 100, OutputTokens: 20}, usage)
	}
	forEachCall(t, func(t *testing.T, c call) { check(t, c, fakemodel.Reply{Anonymous: true}) })
	for _, action := range []string{"converse", "converse-stream"} {
		t.Run(action, func(t *testing.T) {
			check(t, call{api: catalog.Bedrock, path: "/model/" + model + "/" + action}, fakemodel.Reply{})
		})
	}
}

func TestOneVerifiedReplyDoesNotCoverAnother(t *testing.T) {
	for want, second := range map[error]fakemodel.Reply{gateway.ErrUnverified: {Anonymous: true}, gateway.ErrSubstituted: {Model: "gpt-5.5"}} {
		provider := fakemodel.New()
		g := start(t, messages, provider, gateway.Options{})
		g.ask()
		provider.Script(func(fakemodel.Request) fakemodel.Reply { return second })
		g.ask()
		usage, err := g.Close()
		assert.ErrorIs(t, err, want)
		assert.Equal(t, second.Model, usage.Observed)
	}
}

func TestASwapIsCaughtWhereverAReplyShowsIt(t *testing.T) {
	for name, provider := range map[string]http.HandlerFunc{
		"first in an array": raw("application/json", `[{"model":"gpt-5.5"},{"model":"`+model+`"}]`),
		"late in a stream":  raw("text/event-stream", "data: {\"model\":\""+model+"\"}\n\ndata: {\"model\":\"gpt-5.5\"}\n\n"),
		"in OpenAI's header": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Openai-Model", "gpt-5.5")
			raw("application/json", `{"model":"`+model+`"}`)(w, r)
		},
	} {
		g := start(t, messages, provider, gateway.Options{})
		g.ask()
		_, err := g.Close()
		assert.ErrorIs(t, err, gateway.ErrSubstituted, name)
	}
}

func TestARunThatTheGatewayNeverSawDoesNotCount(t *testing.T) {
	_, err := start(t, messages, fakemodel.New(), gateway.Options{Spent: ledger.Usage{Observed: model, Requests: 3}}).Close()
	assert.ErrorIs(t, err, gateway.ErrUnused)
}

func TestOnlyCallsToTheSelectedModelReachTheProvider(t *testing.T) {
	with := func(field string) string { return `{"model":"` + model + `",` + field + `}` }
	for name, c := range map[string]struct {
		api                catalog.API
		method, path, body string
		status             int
	}{
		"another model":              {body: `{"model":"claude-fable-5-1"}`, status: 403},
		"no model":                   {body: `{}`, status: 403},
		"the model named twice":      {body: with(`"model":"claude-fable-5-1"`), status: 403},
		"the key spelt another way":  {body: with(`"\u004dodel":"claude-fable-5-1"`), status: 403},
		"fallback models":            {body: with(`"models":["gpt-5.5"]`), status: 403},
		"background work":            {body: with(`"background":true`), status: 403},
		"a hosted tool":              {body: with(`"tools":[{"type":"web_fetch_20250910","name":"web_fetch"}]`), status: 403},
		"a hosted tool in the input": {body: with(`"input":[{"type":"additional_tools","tools":[{"type":"web_search"}]}]`), status: 403},
		"a remote MCP server":        {body: with(`"mcp_servers":[{}]`), status: 403},
		"not JSON":                   {body: with(`x`), status: 403},
		"too large":                  {body: strings.Repeat(" ", 32<<20+1), status: 413},
		"the files API":              {path: "/v1/files", status: 404},
		"batches":                    {path: "/v1/messages/batches", status: 404},
		"a path that climbs":         {path: "/v1/messages/../files", status: 404},
		"another API":                {path: "/v1/responses", status: 404},
		"another method":             {method: http.MethodDelete, status: 404},
		"another Gemini model":       {api: catalog.GenerateContent, path: "/v1beta/models/gemini-2.5-flash:generateContent", status: 403},
		"Gemini's search":            {api: catalog.GenerateContent, path: "/v1beta/models/" + model + ":generateContent", body: `{"tools":[{"googleSearch":{}}]}`, status: 403},
		"another Bedrock model":      {api: catalog.Bedrock, path: "/model/amazon.nova-pro-v1%3A0/converse", status: 403},
	} {
		t.Run(name, func(t *testing.T) {
			reached := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the provider was reached") })
			g := start(t, call{api: cmp.Or(c.api, catalog.Messages)}, reached, gateway.Options{})
			defer g.Close()
			status, _ := send(g.request(cmp.Or(c.method, http.MethodPost), cmp.Or(c.path, messages.path), cmp.Or(c.body, messages.body())))
			assert.Equal(t, c.status, status)
		})
	}
}

func TestOtherProcessesCannotUseTheGateway(t *testing.T) {
	provider := fakemodel.New()
	g := start(t, messages, provider, gateway.Options{})
	defer g.Close()
	for _, token := range []string{"", "Bearer ", "Bearer planlane-guess"} {
		request := g.request(http.MethodPost, messages.path, messages.body())
		request.Header.Set("Authorization", token)
		status, _ := send(request)
		assert.Equal(t, http.StatusUnauthorized, status)
	}
	assert.Empty(t, provider.Requests())
}

func TestOnlyKnownHeadersReachTheProvider(t *testing.T) {
	provider := fakemodel.New()
	g := start(t, messages, provider, gateway.Options{})
	defer g.Close()
	request := g.request(http.MethodPost, messages.path, messages.body())
	request.Header.Set("Anthropic-Version", "2023-06-01")
	request.Header.Set("Openai-Organization", "another")
	send(request)
	header := provider.Requests()[0].Header
	assert.Equal(t, "2023-06-01", header.Get("Anthropic-Version"))
	assert.NotContains(t, header, "Openai-Organization")
	assert.NotContains(t, header, "Authorization")
}

func TestTheKeyNeverComesBack(t *testing.T) {
	t.Run("in a rejection", func(t *testing.T) {
		g := start(t, messages, fakemodel.New(), gateway.Options{Key: "revoked"})
		status, body := g.ask()
		assert.Equal(t, http.StatusUnauthorized, status)
		assert.Contains(t, body, "incorrect API key: [redacted]")
		assert.ErrorIs(t, <-g.stopped, gateway.ErrRejected)
		_, err := g.Close()
		assert.EqualError(t, err, `the provider refused the request with HTTP 401 "incorrect API key: [redacted]"; check the key in THE_KEY and its account`)
	})
	t.Run("in a reply", func(t *testing.T) {
		g := start(t, messages, replying(fakemodel.Reply{Text: "it is " + fakemodel.Key}), gateway.Options{})
		defer g.Close()
		_, body := g.ask()
		assert.Contains(t, body, "it is [redacted]")
	})
	t.Run("as a model's name", func(t *testing.T) {
		g := start(t, messages, replying(fakemodel.Reply{Model: fakemodel.Key}), gateway.Options{})
		g.ask()
		usage, err := g.Close()
		assert.NotContains(t, usage.Observed+err.Error(), fakemodel.Key)
	})
	t.Run("by a redirect", func(t *testing.T) {
		elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
		defer elsewhere.Close()
		g := start(t, messages, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect), gateway.Options{})
		g.ask()
		_, err := g.Close()
		assert.ErrorIs(t, err, gateway.ErrRejected)
	})
}

func TestEachCapEndsALoop(t *testing.T) {
	for name, c := range map[string]struct {
		budget ledger.Budget
		spent  ledger.Usage
		served int
	}{
		"budget.requests": {ledger.Budget{Requests: 5}, ledger.Usage{Requests: 2}, 3},
		"budget.tokens":   {ledger.Budget{Tokens: 250}, ledger.Usage{}, 3},
		"budget.usd":      {ledger.Budget{USD: 0.0015}, ledger.Usage{}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			provider := fakemodel.New()
			g := start(t, messages, provider, gateway.Options{Budget: c.budget, Spent: c.spent, Model: catalog.Model{Price: catalog.Price{Input: 5, Output: 25}}})
			for range 10 {
				g.ask()
			}
			_, err := g.Close()
			assert.ErrorIs(t, err, gateway.ErrBudget)
			assert.ErrorContains(t, err, name)
			assert.Len(t, provider.Requests(), c.served)
			assert.Len(t, g.stopped, 1)
		})
	}
}

func TestABurstOvershootsACapByThreeRequestsAtMost(t *testing.T) {
	provider := fakemodel.New()
	g := start(t, messages, provider, gateway.Options{Budget: ledger.Budget{Tokens: 1}})
	var burst sync.WaitGroup
	for range 50 {
		burst.Go(func() { g.ask() })
	}
	burst.Wait()
	_, err := g.Close()
	assert.ErrorIs(t, err, gateway.ErrBudget)
	assert.LessOrEqual(t, len(provider.Requests()), 4)
}

func TestAMoneyCapNeedsAPrice(t *testing.T) {
	_, err := gateway.Start(t.Context(), gateway.Options{Model: catalog.Model{Key: "sol"}, Budget: ledger.Budget{USD: 1}})
	assert.ErrorContains(t, err, "set models.sol.price")
}

func TestUsageIsReadAsEachProviderStatesIt(t *testing.T) {
	price := catalog.Price{Input: 1e6, Output: 10e6, CacheRead: 0.5e6, CacheWrite: 2e6}
	for name, c := range map[string]struct {
		call              call
		contentType, body string
		in, out           int64
		usd               float64
	}{
		"Anthropic's cache, beside the input, with CRLF and a split event": {calls[0], "text/event-stream; charset=utf-8",
			": ping\r\n\r\ndata: {\"message\":{\"model\":\"M\",\r\ndata: \"usage\":{\"input_tokens\":4,\"cache_read_input_tokens\":100,\"cache_creation_input_tokens\":10}}}\r\n\r\ndata:{\"usage\":{\"output_tokens\":3}}",
			114, 3, 4 + 50 + 20 + 30},
		"Responses' cache, within the input": {calls[3], "application/json",
			`{"model":"M","error":null,"usage":{"input_tokens":104,"input_tokens_details":{"cached_tokens":100},"output_tokens":3}}`, 104, 3, 4 + 50 + 30},
		"Gemini's thoughts, in an array": {calls[7], "application/json",
			`[{"modelVersion":"M","usageMetadata":{"promptTokenCount":104}},{"usageMetadata":{"promptTokenCount":104,"cachedContentTokenCount":100,"candidatesTokenCount":1,"thoughtsTokenCount":2}}]`, 104, 3, 4 + 50 + 30},
		"no refund for negative counts":   {calls[5], "application/json", `{"model":"M","usage":{"prompt_tokens":-900,"completion_tokens":3}}`, 0, 3, 30},
		"an estimate when none is stated": {calls[4], "text/event-stream", strings.Repeat("data: {\"model\":\"M\"}\n\n", 3) + "data: [DONE]\n\n", 20, 3, 20 + 30},
	} {
		t.Run(name, func(t *testing.T) {
			body := strings.ReplaceAll(c.body, `"M"`, `"`+model+`"`)
			g := start(t, c.call, raw(c.contentType, body), gateway.Options{Model: catalog.Model{Price: price}})
			_, relayed := g.ask()
			assert.Equal(t, body, relayed)
			usage, err := g.Close()
			require.NoError(t, err)
			assert.Equal(t, []any{c.in, c.out, c.usd}, []any{usage.InputTokens, usage.OutputTokens, usage.USD})
		})
	}
}

func TestAPassingFailureCanBeRetried(t *testing.T) {
	for trouble, first := range map[string]http.Handler{
		`HTTP 429 "slow down"`: replying(fakemodel.Reply{Status: 429, Text: "slow down"}),
		"Overloaded":           raw("text/event-stream", "event: error\ndata: {\"error\":{\"message\":\"Overloaded\"}}\n\n"),
		"broke off":            raw("application/vnd.amazon.eventstream", "not a frame of an event stream"),
	} {
		turns := make(chan http.Handler, 2)
		turns <- first
		turns <- fakemodel.New()
		g := start(t, messages, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (<-turns).ServeHTTP(w, r) }), gateway.Options{})
		g.ask()
		assert.Contains(t, g.Trouble(), trouble)
		g.ask()
		_, err := g.Close()
		assert.NoError(t, err)
		assert.Empty(t, g.Trouble())
	}
}

func TestAStreamIsRelayedAsItArrivesAndPaidForIfAbandoned(t *testing.T) {
	const first = "data: {\"message\":{\"model\":\"" + model + "\",\"usage\":{\"input_tokens\":7}}}\n\n"
	abandoned := make(chan struct{})
	var answered atomic.Bool
	g := start(t, messages, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !answered.CompareAndSwap(false, true) {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		raw("text/event-stream", first)(w, r)
		w.(http.Flusher).Flush()
		<-abandoned
		_, _ = io.WriteString(w, "data: {\"usage\":{\"output_tokens\":900}}\n\n")
	}), gateway.Options{Budget: ledger.Budget{Tokens: 900, Requests: 100_000}})

	response, err := http.DefaultClient.Do(g.request(http.MethodPost, messages.path, messages.body()))
	require.NoError(t, err)
	_, err = io.ReadFull(response.Body, make([]byte, len(first)))
	require.NoError(t, err)
	response.Body.Close()
	close(abandoned)

	for status := 0; status != http.StatusForbidden; {
		status, _ = g.ask()
	}
	usage, _ := g.Close()
	assert.Equal(t, int64(900), usage.OutputTokens)
}

// BenchmarkRequest sends a prompt and reads a reply of 500 events, with and without the gateway.
func BenchmarkRequest(b *testing.B) {
	const delta = "event: content_block_delta\ndata: {\"type\":\"content_block_delta\",\"index\":0,\"delta\":{\"type\":\"text_delta\",\"text\":\"some words\"}}\n\n"
	stream := "data: {\"message\":{\"model\":\"" + model + "\"}}\n\n" + strings.Repeat(delta, 499)
	provider := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		raw("text/event-stream", stream)(w, r)
	})
	for _, kib := range []int{100, 1000} {
		body := fmt.Sprintf(`{"model":%q,"messages":[{"role":"user","content":%q}]}`, model, strings.Repeat("some code\n", kib<<10/11))
		g := start(b, messages, provider, gateway.Options{})
		direct := httptest.NewServer(provider)
		for _, route := range [][2]string{{"direct", direct.Listener.Addr().String()}, {"gateway", g.Addr}} {
			b.Run(fmt.Sprintf("%dKiB/%s", kib, route[0]), func(b *testing.B) {
				for b.Loop() {
					request := g.request(http.MethodPost, messages.path, body)
					request.URL.Host = route[1]
					if _, reply := send(request); reply != stream {
						b.Fatal("the reply changed")
					}
				}
			})
		}
		direct.Close()
		_, _ = g.Close()
	}
}
