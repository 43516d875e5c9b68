package gateway_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog"
	"planlane/engine/ledger"
	"planlane/internal/agent/gateway"
	"planlane/testkit/fakemodel"
)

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
		"Chat's cache writes, within the input": {calls[5], "application/json",
			`{"model":"M","usage":{"prompt_tokens":114,"prompt_tokens_details":{"cached_tokens":100,"cache_write_tokens":10},"completion_tokens":3}}`, 114, 3, 4 + 50 + 20 + 30},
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

func TestAStreamIsRelayedAsItArrivesAndPaidForIfAbandoned(t *testing.T) {
	const first = "data: {\"message\":{\"model\":\"" + model + "\",\"usage\":{\"input_tokens\":7}}}\n\n"
	abandoned := make(chan struct{})
	var answered atomic.Bool
	g := start(t, messages, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !answered.CompareAndSwap(false, true) {
			w.WriteHeader(http.StatusBadRequest)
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
