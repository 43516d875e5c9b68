package gateway_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/internal/agent/gateway"
	"planlane/testkit/fakemodel"
)

var session = gateway.AWS{AccessKeyID: "ASIAEXAMPLE", SecretAccessKey: "the-secret-key", Region: "eu-west-1"}

// arrival is a request as the provider got it.
type arrival struct {
	*http.Request
	body string
}

// configured starts a gateway for the model with these settings, in which URL stands for a provider that always gives this reply.
func configured(t *testing.T, settings, reply string) (*rig, *arrival) {
	var last arrival
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		last = arrival{r, string(body)}
		raw("application/json", reply)(w, r)
	}))
	t.Cleanup(server.Close)
	cfg, err := config.Load([]byte("models: {m: {"+strings.ReplaceAll(settings, "URL", server.URL)+"}}"), nil)
	require.NoError(t, err)
	m := cfg.Models["m"]
	g, err := gateway.Start(t.Context(), gateway.Options{Model: m, BaseURL: m.BaseURL, Key: fakemodel.Key, AWS: session, Stop: func(error) {}})
	require.NoError(t, err)
	return &rig{Gateway: g, t: t}, &last
}

// The paths, headers and bodies are those of each provider's docs or SDK.
func TestEachProviderIsAskedAsItsOwnClientsAsk(t *testing.T) {
	const (
		place     = "/v1/projects/p/locations/global"
		vertex    = "provider: vertex, base_url: URL" + place
		anthropic = place + "/publishers/anthropic/models/"
		claude    = `{"model":"claude-opus-5-5"}`
		bearer    = "Authorization: Bearer " + fakemodel.Key
	)
	for name, c := range map[string]struct{ settings, path, body, wantPath, wantHeader, wantBody string }{
		"Claude on Vertex": {"id: claude-opus-5-5, " + vertex, "/v1/messages?beta=true", claude,
			anthropic + "claude-opus-5-5:rawPredict", bearer, `{"anthropic_version":"vertex-2023-10-16"}`},
		"Claude on Vertex, streaming": {"id: claude-opus-5-5, " + vertex, "/v1/messages", `{"model":"claude-opus-5-5","stream":true}`,
			anthropic + "claude-opus-5-5:streamRawPredict", bearer, `{"anthropic_version":"vertex-2023-10-16","stream":true}`},
		"a token count on Vertex": {"id: claude-opus-5-5, " + vertex, "/v1/messages/count_tokens", claude,
			anthropic + "count-tokens:rawPredict", bearer, `{"anthropic_version":"vertex-2023-10-16","model":"claude-opus-5-5"}`},
		"Gemini on Vertex": {"id: gemini-4-carbon, " + vertex, "/v1beta/models/gemini-4-carbon:streamGenerateContent?alt=sse", `{}`,
			"/v1beta1/projects/p/locations/global/publishers/google/models/gemini-4-carbon:streamGenerateContent?alt=sse", bearer, `{}`},
		"GPT on Azure": {"id: prod, provider: azure, auth: oidc, base_url: URL/openai/v1/", "/v1/responses", `{"model":"prod"}`,
			"/openai/v1/responses", bearer, `{"model":"prod"}`},
		"Claude on Azure": {"id: prod, answers_as: claude-opus-5-5, provider: azure, auth: oidc, base_url: URL/anthropic", "/v1/messages", `{"model":"prod"}`,
			"/anthropic/v1/messages", bearer, `{"model":"prod"}`},
		"Claude on Azure, with a key": {"id: claude-opus-5-5, provider: azure, base_url: URL/anthropic", "/v1/messages", claude,
			"/anthropic/v1/messages", "X-Api-Key: " + fakemodel.Key, claude},
		"OpenRouter": {"id: a/b, provider: openrouter, base_url: URL/api/v1", "/v1/chat/completions", `{"model":"a/b"}`,
			"/api/v1/chat/completions", bearer, `{"model":"a/b"}`},
		"Copilot": {"id: claude-opus-5-5, provider: copilot, key_env: A_TOKEN, base_url: URL", "/v1/messages", claude, "/v1/messages", bearer, claude},
	} {
		t.Run(name, func(t *testing.T) {
			g, got := configured(t, c.settings, `{"id":"1"}`)
			defer g.Close()
			status, body := send(g.request(http.MethodPost, c.path, c.body))
			require.Equal(t, http.StatusOK, status, body)
			assert.Equal(t, c.wantPath, got.RequestURI)
			assert.JSONEq(t, c.wantBody, got.body)
			header, value, _ := strings.Cut(c.wantHeader, ": ")
			assert.Equal(t, value, got.Header.Get(header))
		})
	}
}

// awsSignature works out a request's signature from AWS's description of Signature Version 4, without its SDK.
func awsSignature(got *arrival, scope, signedHeaders string) string {
	path := strings.ReplaceAll(url.QueryEscape(got.URL.EscapedPath()), "%2F", "/")
	canonical := got.Method + "\n" + path + "\n\n"
	got.Header.Set("Host", got.Host)
	for name := range strings.SplitSeq(signedHeaders, ";") {
		canonical += name + ":" + got.Header.Get(name) + "\n"
	}
	canonical += fmt.Sprintf("\n%s\n%x", signedHeaders, sha256.Sum256([]byte(got.body)))
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", got.Header.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(canonical)))
	key := []byte("AWS4" + session.SecretAccessKey)
	for _, text := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		key = mac.Sum(nil)
	}
	return fmt.Sprintf("%x", key)
}

func TestABedrockProfileIsSignedForAndAnswersAsItsModel(t *testing.T) {
	const profile = "arn:aws:bedrock:eu-west-1:1:application-inference-profile/a1b2"
	g, got := configured(t, `id: "`+profile+`", answers_as: claude-opus-5-5, provider: bedrock, auth: oidc, base_url: URL`,
		`{"model":"claude-opus-5-5","usage":{"input_tokens":1000000}}`)
	status, body := send(g.request(http.MethodPost, "/model/"+url.PathEscape(profile)+"/invoke", `{"max_tokens":1}`))
	require.Equal(t, http.StatusOK, status, body)

	signed := regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=ASIAEXAMPLE/(\d{8}/eu-west-1/bedrock/aws4_request), SignedHeaders=(\S+), Signature=(\w+)$`).
		FindStringSubmatch(got.Header.Get("Authorization"))
	require.NotNil(t, signed, got.Header)
	assert.Equal(t, awsSignature(got, signed[1], signed[2]), signed[3])
	assert.Equal(t, fakemodel.Key, got.Header.Get("X-Amz-Security-Token"))
	usage, err := g.Close()
	require.NoError(t, err)
	assert.Equal(t, "claude-opus-5-5", usage.Observed)
	assert.InDelta(t, 4, usage.USD, 1e-9)
}

func TestAnAliasPassesOnlyAsTheModelThatTheConfigNames(t *testing.T) {
	for answersAs, want := range map[string]error{"": gateway.ErrSubstituted, "answers_as: gpt-5.6-luna": gateway.ErrSubstituted, "answers_as: gpt-5.6-sol": nil} {
		g, _ := configured(t, "id: gpt-5.6, provider: openai, base_url: URL, "+answersAs, `{"model":"gpt-5.6-sol"}`)
		send(g.request(http.MethodPost, "/v1/responses", `{"model":"gpt-5.6"}`))
		_, err := g.Close()
		require.ErrorIs(t, err, want, answersAs)
		if want != nil {
			assert.ErrorContains(t, err, "models.m.answers_as")
		}
	}
}

func TestCopilotsListOfModelsPassesAndProvesNoAnswer(t *testing.T) {
	g, got := configured(t, "id: gpt-6.1-sol, provider: copilot, base_url: URL", `{"data":[{"id":"gpt-6.1-sol"}]}`)
	list := g.request(http.MethodGet, "/models", "")
	list.Header.Set("Copilot-Integration-Id", "the-cli's-own")
	status, body := send(list)
	assert.Equal(t, http.StatusOK, status)
	assert.Contains(t, body, "gpt-6.1-sol")
	assert.Equal(t, "the-cli's-own", got.Header.Get("Copilot-Integration-Id"))

	for path, want := range map[string]int{"/agents/sessions": http.StatusNotFound, "/models/session": http.StatusNotFound, "/responses": http.StatusForbidden} {
		status, _ := send(g.request(http.MethodPost, path, `{"model":"gpt-6-astra"}`))
		assert.Equal(t, want, status, path)
	}
	usage, err := g.Close()
	require.ErrorIs(t, err, gateway.ErrUnused)
	assert.Zero(t, usage.Requests)
}

func TestAClaudeSubscriptionsTokenIsNeverCarried(t *testing.T) {
	for _, key := range []string{"sk-ant-oat01-made-up", "Bearer sk-ant-oat01-made-up", `{"refreshToken":"sk-ant-ort01-made-up"}`} {
		_, err := gateway.Start(t.Context(), gateway.Options{Model: catalog.Builtin()["opus"], Key: key})
		require.ErrorContains(t, err, "ANTHROPIC_API_KEY holds the token of a Claude subscription")
		assert.NotContains(t, err.Error(), "made-up")
	}
}
