package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog"
	"planlane/internal/agent/activity"
	"planlane/internal/agent/gateway"
	"planlane/testkit/fakemodel"
)

// watched sends the requests in turn, and returns the headline of each event but those on tokens.
func watched(t *testing.T, c call, provider http.Handler, bodies ...string) (headlines []string) {
	events := make(chan activity.Event, 100)
	r := start(t, c, provider, gateway.Options{Watch: func(e activity.Event) { events <- e }})
	for _, body := range bodies {
		send(r.request(http.MethodPost, c.path, body))
	}
	usage, _ := r.Close()
	close(events)
	var tokens int64
	for e := range events {
		assert.Equal(t, "opus", e.Model)
		if e.Kind == activity.Spent {
			tokens = max(tokens, e.Usage.Tokens())
		} else {
			headlines = append(headlines, string(e.Kind)+" "+e.Headline())
		}
	}
	assert.Equal(t, usage.Tokens(), tokens)
	return headlines
}

func TestAWatcherSeesEachCallItsOutputAndTheAnswerOnceInEveryAPI(t *testing.T) {
	const blocks = `"messages":[{"role":"user","content":[{"type":"tool_result","content":"old"}]},{"role":"assistant","content":[]},
		{"role":"user","content":[{"type":"tool_result","content":[{"type":"text","text":"ok"}]}]}]`
	conversations := map[catalog.API]string{
		catalog.Messages: blocks,
		catalog.Bedrock:  blocks,
		catalog.Chat:     `"messages":[{"role":"tool","content":"old"},{"role":"assistant"},{"role":"tool","content":"ok"}]`,
		catalog.Responses: `"input":[{"type":"function_call_output","output":"old"},{"type":"function_call","name":"bash"},
			{"type":"function_call_output","output":"ok"}]`,
		catalog.GenerateContent: `"contents":[{"role":"user","parts":[{"functionResponse":{"response":{"output":"old"}}}]},{"role":"model"},
			{"role":"user","parts":[{"functionResponse":{"response":{"output":"ok"}}}]}]`,
	}
	for _, c := range calls {
		provider := fakemodel.New()
		provider.Script(func(fakemodel.Request) fakemodel.Reply {
			return []fakemodel.Reply{
				{Tool: "bash", Input: `{"why":"to see","command":"go test ./..."}`},
				{Status: http.StatusBadRequest},
				{Text: "It passes."},
			}[len(provider.Requests())-1]
		})
		withOutput := strings.TrimSuffix(c.body(), "}") + "," + conversations[c.api] + "}"
		assert.Equal(t, []string{"called bash: go test ./...", "returned ok", "said It passes."},
			watched(t, c, provider, c.body(), withOutput, withOutput), c)
	}
}

func TestAWatcherNeverSeesAKeyHoweverTheStreamSplitsIt(t *testing.T) {
	const key = fakemodel.Key
	stream := func(cut int, whole bool) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			event := func(format string, args ...any) { fmt.Fprintf(w, "data: "+format+"\n\n", args...) }
			event(`{"type":"message_start","message":{"model":%q}}`, model)
			event(`{"index":0,"delta":{"text":%q}}`, "It is "+key[:cut])
			if !whole {
				return
			}
			event(`{"index":0,"delta":{"text":%q}}`, key[cut:])
			event(`{"index":1,"content_block":{"name":"Bash","input":{}}}`)
			event(`{"index":1,"delta":{"partial_json":%q}}`, `{"command":["echo","`+key[:cut])
			event(`{"index":1,"delta":{"partial_json":%q}}`, strings.ReplaceAll(key[cut:], "-", `\u002d`)+`"]}`)
			event(`{"type":"message_stop"}`)
		}
	}
	for cut := range len(key) {
		require.Equal(t, []string{"said It is [redacted]", `called Bash: ["echo","[redacted]"]`}, watched(t, messages, stream(cut, true), messages.body()))
	}
	assert.Empty(t, watched(t, messages, stream(len(key)-1, false), messages.body()), "a reply that broke off")
}
