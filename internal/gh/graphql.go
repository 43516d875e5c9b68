package gh

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v66/github"
	"github.com/shurcooL/githubv4"
)

// A query is the type of its reply: githubv4 writes the text from the type's fields and their
// `graphql` tags. It does not send the request or read the reply, as it would drop each error's
// type and path, which tell a missing file from a failure, and its decoder is several times slower.

// variables hold githubv4's types, which give each variable its type in the query. A pointer may be null.
type variables = map[string]any

// documents caches what document returns, by type.
var documents sync.Map

// document returns the declaration of the variables, if there are any, and the selection of T's fields.
func document[T any](v variables) string {
	if text, found := documents.Load(reflect.TypeFor[T]()); found {
		return text.(string)
	}
	var recorder queryRecorder
	// The error is the recorder's own.
	_ = githubv4.NewClient(&http.Client{Transport: &recorder}).Query(context.Background(), new(T), v)
	text := strings.TrimPrefix(recorder.Query, "query")
	documents.Store(reflect.TypeFor[T](), text)
	return text
}

// queryRecorder takes the text of a query from githubv4, which has no other way to hand it over.
type queryRecorder struct{ Query string }

func (r *queryRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	return nil, errors.Join(errors.New("not sent"), json.NewDecoder(request.Body).Decode(r))
}

// inRepository is a reply whose fields are those of the client's repository.
type inRepository[T any] struct {
	Repository *T `graphql:"repository(owner: $owner, name: $name)"`
}

// query reads T's fields of the repository. It also returns GitHub's time.
func query[T any](ctx context.Context, c *Client, name string, v variables) (T, time.Time, error) {
	v["owner"] = githubv4.String(c.owner)
	v["name"] = githubv4.String(c.name)
	return queryText[T](ctx, c, name, document[inRepository[T]](v), v)
}

// queryAliases reads fields of the repository whose aliases vary, so that no type can stand for them.
func queryAliases[T any](ctx context.Context, c *Client, name, fields string) (T, error) {
	text := "($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { " + fields + " } }"
	repository, _, err := queryText[T](ctx, c, name, text, variables{"owner": c.owner, "name": c.name})
	return repository, err
}

func queryText[T any](ctx context.Context, c *Client, name, text string, v variables) (repository T, now time.Time, err error) {
	var data inRepository[T]
	now, err = c.post(ctx, operation{name, "query " + name + text, v}, &data)
	if err != nil {
		return repository, now, fmt.Errorf("%s: %w", name, err)
	}
	if data.Repository == nil {
		return repository, now, fmt.Errorf("%s: GitHub's reply has no repository", name)
	}
	return *data.Repository, now, nil
}

// mutate runs the mutation that T's field names, with $input.
func mutate[T any](ctx context.Context, c *Client, name string, input githubv4.Input) (data T, err error) {
	v := variables{"input": input}
	if _, err := c.post(ctx, operation{name, "mutation " + name + document[T](v), v}, &data); err != nil {
		return data, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

type operation struct {
	Name      string    `json:"operationName"`
	Text      string    `json:"query"`
	Variables variables `json:"variables"`
}

// post decodes the reply into data, and returns GitHub's time.
func (c *Client) post(ctx context.Context, op operation, data any) (now time.Time, err error) {
	body, err := json.Marshal(op)
	if err != nil {
		return now, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.graphQLURL, bytes.NewReader(body))
	if err != nil {
		return now, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", c.rest.UserAgent)
	if strings.HasPrefix(op.Text, "query") {
		request.Header[repeatable] = nil
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return now, err
	}
	defer response.Body.Close()
	if err := github.CheckResponse(response); err != nil {
		return now, err
	}
	reply := struct {
		Data   any
		Errors []graphQLError
	}{Data: data}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return now, err
	}
	for _, fault := range reply.Errors {
		if !fault.harmless() {
			return now, &fault
		}
	}
	now, err = http.ParseTime(response.Header.Get("Date"))
	if err != nil {
		return now, errors.New("GitHub's reply has no date")
	}
	return now, nil
}

// queryObjects reads the objects that the selectors (such as `oid: "…"`) name, in their order. One that does not exist is zero.
func queryObjects[T any](ctx context.Context, c *Client, name string, selectors []string) ([]T, error) {
	var fields strings.Builder
	for i, selector := range selectors {
		fmt.Fprintf(&fields, "o%d: object(%s) %s ", i, selector, document[T](nil))
	}
	byAlias, err := queryAliases[map[string]T](ctx, c, name, fields.String())
	objects := make([]T, len(selectors))
	for i := range objects {
		objects[i] = byAlias[fmt.Sprint("o", i)]
	}
	return objects, err
}

func byID(id string) string { return "oid: " + quote(id) }

func byPath(commit, path string) string { return "expression: " + quote(commit+":"+path) }

// quote writes a GraphQL string, whose escapes are JSON's.
func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

type object struct{ OID string }

// list is the start of a GraphQL list whose rest is never read.
type list[T any] struct{ Nodes []T }

// connection is one page of a GraphQL list.
type connection[T any] struct {
	PageInfo struct {
		HasNextPage bool
		EndCursor   *githubv4.String
	}
	Nodes []T
}

// pageReader reads the page after a cursor, or the first page for nil.
type pageReader[T any] func(after *githubv4.String) (connection[T], error)

// all returns the page's nodes and those of the pages that follow.
func (page connection[T]) all(read pageReader[T]) (nodes []T, err error) {
	nodes = page.Nodes
	for page.PageInfo.HasNextPage {
		page, err = read(page.PageInfo.EndCursor)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, page.Nodes...)
	}
	return nodes, nil
}

func allPages[T any](read pageReader[T]) ([]T, error) {
	var start connection[T]
	start.PageInfo.HasNextPage = true
	return start.all(read)
}
