package gateway

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"planlane/catalog"
)

// Only these headers go to a provider. Others could name another account.
var (
	requestHeaders = []string{
		"Accept", "User-Agent", "Originator", "X-App",
		// These say how the body is to be read.
		"Anthropic-Version", "Anthropic-Beta", "Openai-Beta", "X-Openai-Internal-Codex-Responses-Lite",
		// These keep a conversation near its prompt cache.
		"Session-Id", "X-Session-Id", "X-Session-Affinity",
	}
	// Copilot CLI's requests reach GitHub as its own. The gateway claims to be no client.
	copilotHeaders = slices.Concat(requestHeaders, []string{
		"Copilot-Integration-Id", "Copilot-Harness-Id", "Copilot-Vision-Request", "Editor-Version", "Openai-Intent", "X-Github-Api-Version",
		"X-Initiator", "X-Interaction-Id", "X-Interaction-Type", "X-Agent-Task-Id", "X-Client-Session-Id",
	})
)

// AWS is the rest of a session with AWS, whose token is the gateway's key.
type AWS struct {
	AccessKeyID     string
	SecretAccessKey string
	Region          string
}

// forward sends one request. A bare transport follows no redirect, so the key goes to one host only.
func (g *Gateway) forward(ctx context.Context, r *http.Request, route route, body []byte) (*http.Response, error) {
	address := route.url(g.opts.BaseURL)
	if g.opts.Model.Provider == "vertex" {
		var err error
		if address, body, err = forVertex(g.opts, route, body); err != nil {
			return nil, err
		}
	}
	out, err := http.NewRequestWithContext(ctx, r.Method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	out.Header.Set("Content-Type", "application/json")
	allowed := requestHeaders
	if g.opts.Model.API == catalog.CopilotAPI {
		allowed = copilotHeaders
	}
	for _, name := range allowed {
		if values := r.Header.Values(name); values != nil {
			out.Header[name] = values
		}
	}
	if err := g.addCredential(out, body); err != nil {
		return nil, err
	}
	return g.upstream.RoundTrip(out)
}

func (g *Gateway) addCredential(out *http.Request, body []byte) error {
	model := g.opts.Model
	key := g.opts.Key
	switch {
	case key == "":
	case model.SignsForAWS():
		return signForBedrock(out, body, g.opts.AWS, key)
	case model.SignsIn() || model.Provider == "vertex" || model.API == catalog.CopilotAPI:
		out.Header.Set("Authorization", "Bearer "+key)
	case model.API == catalog.Messages:
		out.Header.Set("X-Api-Key", key)
	case model.API == catalog.GenerateContent:
		out.Header.Set("X-Goog-Api-Key", key)
	default:
		out.Header.Set("Authorization", "Bearer "+key)
	}
	return nil
}

// signForBedrock uses the SDK's signer alone. Its search for credentials would end at a metadata address.
func signForBedrock(out *http.Request, body []byte, session AWS, token string) error {
	credentials := aws.Credentials{AccessKeyID: session.AccessKeyID, SecretAccessKey: session.SecretAccessKey, SessionToken: token}
	digest := sha256.Sum256(body)
	return sigv4.NewSigner().SignHTTP(out.Context(), credentials, out, hex.EncodeToString(digest[:]), "bedrock", session.Region, time.Now())
}

// These start the access token, the refresh token and the browser session of a Claude subscription.
var subscriptionPrefixes = []string{"sk-ant-oat", "sk-ant-ort", "sk-ant-sid"}

// CheckKey refuses the credential of a Claude subscription, which Anthropic's terms let no other program carry.
func CheckKey(model catalog.Model, key string) error {
	if slices.ContainsFunc(subscriptionPrefixes, func(prefix string) bool { return strings.Contains(key, prefix) }) {
		return fmt.Errorf("%s holds the token of a Claude subscription, such as Pro or Max, which Anthropic's terms bar Planlane from using; store an API key there", model.KeyEnv)
	}
	return nil
}
