package schema_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"planlane/testkit/fakegithub"
	"planlane/testkit/fakegithub/schema"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/sjson"
)

// spy collects the failures that a Validator would give a test.
type spy struct {
	testing.TB
	failures string
}

func (s *spy) Errorf(format string, args ...any) { s.failures += fmt.Sprintf(format, args...) + "\n" }

func (s *spy) want(words string) {
	s.Helper()
	if words == "" {
		assert.Empty(s.TB, s.failures)
	} else {
		assert.Contains(s.TB, s.failures, words)
	}
}

// canned answers every request alike.
type canned struct {
	status int
	body   string
}

func (c canned) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Content-Type", "application/json")
	recorder.WriteHeader(c.status)
	_, err := recorder.WriteString(c.body)
	response := recorder.Result()
	response.Request = request
	return response, err
}

func exchange(t *testing.T, method, path, body string, reply canned) *spy {
	s := &spy{TB: t}
	response, err := schema.Load(s).Transport(reply).RoundTrip(httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(body)))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return s
}

func TestRESTTrafficThatDoesNotFitIsRejected(t *testing.T) {
	const blob = `{"sha":"a","url":"https://example.test/a"}`
	for _, c := range []struct {
		request string
		reply   canned
		want    string
	}{
		{`POST git/blobs {"content":"a"}`, canned{201, blob}, ""},
		{`GET branches/a/b `, canned{404, `{"message":"Not Found"}`}, ""},
		{`POST git/blob {"content":"a"}`, canned{201, blob}, "no such route"},
		{`PUT git/blobs {"content":"a"}`, canned{201, blob}, "no such route"},
		{`POST git/blobs `, canned{201, blob}, "body is missing"},
		{`POST git/blobs {"encoding":"utf-8"}`, canned{201, blob}, "missing property 'content'"},
		{`POST git/blobs {"content":null}`, canned{201, blob}, "got null, want string"},
		{`POST git/blobs {"content":"a","encodng":"utf-8"}`, canned{201, blob}, "no field encodng"},
		{`POST statuses/a {"state":"passed"}`, canned{403, "{}"}, "value must be one of"},
		{`GET pulls?status=open `, canned{200, "[]"}, "no query parameter status"},
		{`GET pulls?per_page=all `, canned{200, "[]"}, "parameter per_page"},
		{`GET pulls/one `, canned{404, "{}"}, "parameter pull_number"},
		{`POST git/blobs {"content":"a"}`, canned{200, blob}, "not documented"},
		{`POST git/blobs {"content":"a"}`, canned{201, `{"sha":"a"}`}, "missing property 'url'"},
		{`GET pulls `, canned{200, `[{"number":1}]`}, "missing properties"},
		{`GET pulls `, canned{403, `{"message":1}`}, "got number, want string"},
	} {
		t.Run(c.request, func(t *testing.T) {
			parts := strings.SplitN(c.request, " ", 3)
			exchange(t, parts[0], "/repos/o/r/"+parts[1], parts[2], c.reply).want(c.want)
		})
	}
}

func graphQL(t *testing.T, query, variables, reply string) *spy {
	body, err := json.Marshal(map[string]any{"query": query, "variables": json.RawMessage(variables)})
	require.NoError(t, err)
	return exchange(t, http.MethodPost, "/graphql", string(body), canned{http.StatusOK, reply})
}

func TestGraphQLRequestsThatDoNotFitAreRejected(t *testing.T) {
	const move = `mutation($input: UpdateRefsInput!) { updateRefs(input: $input) { clientMutationId } }`
	for _, c := range []struct{ query, variables, want string }{
		{move, `{"input":{"repositoryId":"R","refUpdates":[]}}`, ""},
		{`{ viewer { loginName } }`, "{}", `Cannot query field "loginName"`},
		{`{ repository(owner: "o") { id } }`, "{}", `argument "name"`},
		{`{ viewer { ...Absent } }`, "{}", "Unknown fragment"},
		{move, "{}", "is not a UpdateRefsInput!"},
		{move, `{"input":{"repositoryId":"R","refUpdates":[]},"spare":1}`, "spare is not declared"},
		{move, `{"input":{"repositoryId":"R","refUpdates":[{"name":"a","afterOid":"abc"}]}}`, "refUpdates[0].afterOid"},
	} {
		t.Run(c.want, func(t *testing.T) {
			graphQL(t, c.query, c.variables, `{"errors":[{"message":"Something went wrong."}]}`).want(c.want)
		})
	}
}

func TestGraphQLRepliesThatDoNotFitAreRejected(t *testing.T) {
	const query = `{ repository(owner: "o", name: "r") { pull: pullRequest(number: 1) {
		number state updatedAt author { __typename login ... on Bot { id } } labels(first: 1) { nodes { name } } } } }`
	const reply = `{"data":{"repository":{"pull":{"number":1,"state":"OPEN","updatedAt":"2027-01-04T09:00:00Z",
		"author":{"__typename":"User","login":"writer"},"labels":{"nodes":[{"name":"bug"}]}}}}}`
	for _, c := range []struct{ path, value, want string }{
		{"author", "null", ""},
		{"author", `{"__typename":"Bot","login":"a","id":"B"}`, ""},
		{"number", `"1"`, "is not a Int!"},
		{"number", "null", "is not a Int!"},
		{"number", "5000000000", "is not a Int!"},
		{"state", `"open"`, "is not a PullRequestState!"},
		{"updatedAt", `"Monday"`, "is not a DateTime!"},
		{"title", `"Spare"`, "title was not asked"},
		{"author", `{"__typename":"Bot","login":"a"}`, "author.id is missing"},
		{"author", `{"__typename":"Label","login":"a"}`, "is no Actor"},
		{"labels.nodes", `{"name":"bug"}`, "is not a [Label]"},
	} {
		t.Run(c.path+"="+c.value, func(t *testing.T) {
			changed, err := sjson.SetRaw(reply, "data.repository.pull."+c.path, c.value)
			require.NoError(t, err)
			graphQL(t, query, "{}", changed).want(c.want)
		})
	}
}

func TestWebhooksThatDoNotFitAreRejected(t *testing.T) {
	g := fakegithub.New(t, fakegithub.Options{Files: map[string]string{"a": "a"}})
	g.As("author").Push("topic", fakegithub.Change{Files: map[string]string{"b": "b"}})
	var opened fakegithub.Event
	g.Subscribe(func(e fakegithub.Event) { opened = e })
	g.As("author").Open(fakegithub.NewPull{Head: "topic"})

	for _, c := range []struct{ action, path, value, want string }{
		{"opened", "number", "1", ""},
		{"unfolded", "number", "1", "no such event"},
		{"closed", "number", "1", "/action"},
		{"opened", "pull_request.head.sha", "null", "/pull_request/head/sha"},
		{"opened", "pull_request.created_at", `"Monday"`, "date-time"},
		{"opened", "repository", "{}", "missing properties"},
	} {
		t.Run(c.action+" "+c.path, func(t *testing.T) {
			payload, err := sjson.SetRawBytes(opened.Payload(), c.path, []byte(c.value))
			require.NoError(t, err)
			s := &spy{TB: t}
			schema.Load(s).Event(fakegithub.Event{Name: opened.Name, Action: c.action, Payload: func() []byte { return payload }})
			s.want(c.want)
		})
	}
}
