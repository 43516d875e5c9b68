// Package schema holds the traffic between Planlane and the stand-in for GitHub
// to GitHub's published schemas, so that the two cannot agree on a mistake.
//
// The schemas are the npm packages of tools/schemas:
//
//	npm ci --ignore-scripts --prefix tools/schemas
//	export PLANLANE_GITHUB_SCHEMAS=$PWD/tools/schemas/node_modules
package schema

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"planlane/testkit/fakegithub"
)

const folderVariable = "PLANLANE_GITHUB_SCHEMAS"

// Each schema is read once per process, when it is first needed.
var (
	loadREST     = once("openapi/generated/api.github.com.json", newREST)
	loadWebhooks = once("openapi-webhooks/generated/api.github.com.json", newOpenAPI)
	loadGraphQL  = once("graphql-schema/schema.graphql", newGraphQL)
)

func once[T any](file string, parse func([]byte) (T, error)) func() (T, error) {
	return sync.OnceValues(func() (parsed T, err error) {
		source, err := os.ReadFile(filepath.Join(os.Getenv(folderVariable), "@octokit", file))
		if err != nil {
			return parsed, fmt.Errorf("%s must name the node_modules of tools/schemas: %w", folderVariable, err)
		}
		return parse(source)
	})
}

// Validator fails a test for whatever does not fit the schemas. A nil Validator checks nothing.
type Validator struct{ t testing.TB }

// Load returns a Validator, or skips the test if it is short or the schemas are not installed.
func Load(t testing.TB) *Validator {
	t.Helper()
	if testing.Short() {
		t.Skip("GitHub's schemas are slow to read")
	}
	v := Optional(t)
	if v == nil {
		t.Skipf("needs GitHub's schemas: run `npm ci --ignore-scripts --prefix tools/schemas`, and set %s to its node_modules", folderVariable)
	}
	return v
}

// Optional returns a Validator, which checks nothing if the test is short or the schemas are not installed.
func Optional(t testing.TB) *Validator {
	if testing.Short() || os.Getenv(folderVariable) == "" {
		return nil
	}
	return &Validator{t}
}

// Event checks a webhook's payload.
func (v *Validator) Event(event fakegithub.Event) {
	if v == nil {
		return
	}
	name := strings.ReplaceAll(strings.TrimSuffix(event.Name+"-"+event.Action, "-"), "_", "-")
	v.report("webhook "+name, checkWebhook(name, event.Payload()))
}

func checkWebhook(name string, payload []byte) error {
	api, err := loadWebhooks()
	if err != nil {
		return err
	}
	hook, published := api.Webhooks[name]
	if !published {
		return errors.New("GitHub sends no such event")
	}
	return api.check(hook.Post.RequestBody.Content[jsonType].Schema, payload)
}

// Transport checks each request to next, and each reply.
func (v *Validator) Transport(next http.RoundTripper) http.RoundTripper {
	if v == nil {
		return next
	}
	return transport{v, next}
}

type transport struct {
	*Validator
	next http.RoundTripper
}

// replyCheck checks the reply to the request whose own check returned it.
type replyCheck func(response *http.Response, body []byte) error

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	body, err := reread(&request.Body)
	if err != nil {
		return nil, err
	}
	what := request.Method + " " + request.URL.RequestURI()
	checkReply, err := checkRequest(request, body)
	t.report("request "+what, err)

	response, err := t.next.RoundTrip(request)
	if err != nil || checkReply == nil {
		return response, err
	}
	if body, err = reread(&response.Body); err != nil {
		return nil, err
	}
	t.report(fmt.Sprintf("reply %d to %s", response.StatusCode, what), checkReply(response, body))
	return response, nil
}

func checkRequest(request *http.Request, body []byte) (replyCheck, error) {
	path := strings.TrimPrefix(request.URL.EscapedPath(), "/api/v3")
	if strings.HasPrefix(path, fakegithub.StoragePath) {
		// Artifacts come from a file store, which is no part of the API.
		return nil, nil
	}
	if request.Method == http.MethodPost && strings.TrimPrefix(path, "/api") == "/graphql" {
		api, err := loadGraphQL()
		if err != nil {
			return nil, err
		}
		return api.checkRequest(body)
	}
	api, err := loadREST()
	if err != nil {
		return nil, err
	}
	return api.checkRequest(request.Method, path, request.URL.Query(), body)
}

// reread returns a body's bytes, and leaves it to be read again.
func reread(body *io.ReadCloser) ([]byte, error) {
	source := cmp.Or[io.ReadCloser](*body, http.NoBody)
	defer source.Close()
	content, err := io.ReadAll(source)
	if len(content) > 0 {
		*body = io.NopCloser(bytes.NewReader(content))
	} else {
		*body = http.NoBody
	}
	return content, err
}

func (v *Validator) report(what string, err error) {
	if err != nil {
		v.t.Errorf("schema: %s: %v", what, err)
	}
}
