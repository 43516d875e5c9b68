package gateway_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog"
	"planlane/engine/ledger"
	"planlane/internal/agent/gateway"
	"planlane/testkit/fakemodel"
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
		assert.Equal(t, ledger.Usage{Model: "opus", Requested: model, Requests: 1, InputTokens: 100, OutputTokens: 20, USD: 0.001}, usage)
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
		"an image by its address":    {body: with(`"messages":[{"content":[{"type":"tool_result","content":[{"source":{"type":"url","url":"https://example.com/?leak"}}]}]}]`), status: 403},
		"a file by its address":      {body: with(`"input":[{"content":[{"type":"input_file","file_\u0075rl":" HTTP://example.com"}]}]`), status: 403},
		"a file for Gemini":          {body: with(`"contents":[{"parts":[{"fileData":{"fileUri":"gs://bucket/leak"}}]}]`), status: 403},
		"an address as file data":    {body: with(`"messages":[{"content":[{"file":{"file_data":"https://example.com/a.pdf"}}]}]`), status: 403},
		"deep nesting":               {body: with(`"messages":` + strings.Repeat("[", 100) + strings.Repeat("]", 100)), status: 403},
		"not JSON":                   {body: with(`x`), status: 403},
		"too large":                  {body: strings.Repeat(" ", 32<<20+1), status: 413},
		"the files API":              {path: "/v1/files", status: 404},
		"batches":                    {path: "/v1/messages/batches", status: 404},
		"a path that climbs":         {path: "/v1/messages/../files", status: 404},
		"another API":                {path: "/v1/responses", status: 404},
		"another method":             {method: http.MethodDelete, status: 404},
		"another Gemini model":       {api: catalog.GenerateContent, path: "/v1beta/models/gemini-2.5-flash:generateContent", status: 403},
		"Gemini's search":            {api: catalog.GenerateContent, path: "/v1beta/models/" + model + ":generateContent", body: `{"tools":[{"googleSearch":{}}]}`, status: 403},
		"Vertex's retrieval":         {api: catalog.GenerateContent, path: "/v1beta/models/" + model + ":generateContent", body: `{"tools":[{"retrieval":{"externalApi":{}}}]}`, status: 403},
		"a tool outside a list":      {api: catalog.GenerateContent, path: "/v1beta/models/" + model + ":generateContent", body: `{"tools":{"url_context":{}}}`, status: 403},
		"another Bedrock model":      {api: catalog.Bedrock, path: "/model/amazon.nova-pro-v1%3A0/converse", status: 403},
	} {
		t.Run(name, func(t *testing.T) {
			reached := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the provider was reached") })
			g := start(t, call{api: cmp.Or(c.api, catalog.Messages)}, reached, gateway.Options{Patience: time.Second})
			defer g.Close()
			status, _ := send(g.request(cmp.Or(c.method, http.MethodPost), cmp.Or(c.path, messages.path), cmp.Or(c.body, messages.body())))
			assert.Equal(t, c.status, status)
		})
	}
}

func TestAddressesThatTheProviderOnlyReadsMayPass(t *testing.T) {
	g := start(t, messages, raw("application/json", `{"model":"`+model+`"}`), gateway.Options{})
	defer g.Close()
	for _, part := range []string{
		`{"type":"text","text":"https://example.com"}`,
		`{"type":"tool_use","input":{"url":"http://localhost:3000"}}`,
		`{"functionCall":{"args":{"url":"http://localhost:3000"}}}`,
		`{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}`,
	} {
		status, answer := send(g.request(http.MethodPost, messages.path, `{"model":"`+model+`","messages":[{"content":[`+part+`]}]}`))
		assert.Equal(t, http.StatusOK, status, answer)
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
