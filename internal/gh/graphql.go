package gh

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v66/github"
)

//go:embed queries/*.graphql
var queryFiles embed.FS

var (
	definition = regexp.MustCompile(`(?ms)^(?:query|mutation|fragment) (\w+).*?^}$`)
	spread     = regexp.MustCompile(`\.\.\.(\w+)`)
)

// documents holds each operation and fragment by name, followed by the fragments that it uses.
var documents = sync.OnceValue(func() map[string]string {
	texts := map[string]string{}
	files, _ := fs.Glob(queryFiles, "queries/*")
	for _, file := range files {
		source, _ := queryFiles.ReadFile(file)
		for _, match := range definition.FindAllStringSubmatch(string(source), -1) {
			texts[match[1]] = strings.Join(strings.Fields(match[0]), " ")
		}
	}
	whole := map[string]string{}
	for name := range texts {
		for used, i := []string{name}, 0; i < len(used); i++ {
			whole[name] += texts[used[i]] + "\n"
			for _, match := range spread.FindAllStringSubmatch(texts[used[i]], -1) {
				if !slices.Contains(used, match[1]) {
					used = append(used, match[1])
				}
			}
		}
	}
	return whole
})

// variables are those of every operation. Each sets the ones that it declares.
type variables struct {
	Owner  string `json:"owner,omitempty"`
	Name   string `json:"name,omitempty"`
	Number int    `json:"number,omitempty"`
	Record string `json:"record,omitempty"`
	Claims bool   `json:"claims,omitempty"`
	Skip   int    `json:"skip,omitempty"`
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
	After  string `json:"after,omitempty"`
	Input  any    `json:"input,omitempty"`
}

// connection is one page of a GraphQL list.
type connection[T any] struct {
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
	Nodes []T
}

// all returns the page's nodes and those of the pages that follow.
func (page connection[T]) all(next func(after string) (connection[T], error)) ([]T, error) {
	nodes := page.Nodes
	for page.PageInfo.HasNextPage {
		var err error
		if page, err = next(page.PageInfo.EndCursor); err != nil {
			return nil, err
		}
		nodes = append(nodes, page.Nodes...)
	}
	return nodes, nil
}

type object struct{ OID string }

// query runs a named query and returns its repository, with GitHub's time.
func query[T any](ctx context.Context, c *Client, name string, v variables) (T, time.Time, error) {
	return queryText[T](ctx, c, name, documents()[name], v)
}

func queryText[T any](ctx context.Context, c *Client, name, text string, v variables) (repository T, now time.Time, err error) {
	v.Owner, v.Name = c.owner, c.name
	data, now, err := post[struct{ Repository *T }](ctx, c, name, text, v)
	if data.Repository != nil {
		repository = *data.Repository
	} else if err == nil {
		err = fmt.Errorf("%s: GitHub's reply has no repository", name)
	}
	return repository, now, err
}

func post[T any](ctx context.Context, c *Client, name, text string, v variables) (data T, now time.Time, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	}()
	body, err := json.Marshal(struct {
		OperationName string    `json:"operationName"`
		Query         string    `json:"query"`
		Variables     variables `json:"variables"`
	}{name, text, v})
	if err != nil {
		return data, now, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.graphQLURL, bytes.NewReader(body))
	if err != nil {
		return data, now, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", c.rest.UserAgent)
	if strings.HasPrefix(text, "query") {
		request.Header[repeatable] = nil
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return data, now, err
	}
	defer response.Body.Close()
	if err := github.CheckResponse(response); err != nil {
		return data, now, err
	}
	var reply struct {
		Data   T
		Errors []graphQLError
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return data, now, err
	}
	for _, fault := range reply.Errors {
		if !fault.harmless() {
			return reply.Data, now, &fault
		}
	}
	if now, err = http.ParseTime(response.Header.Get("Date")); err != nil {
		return reply.Data, now, errors.New("GitHub's reply has no date")
	}
	return reply.Data, now, nil
}

// queryObjects reads the objects that the selectors (such as `oid: "…"`) name, in their order. One that does not exist is zero.
func queryObjects[T any](ctx context.Context, c *Client, operation, fragment string, selectors []string) ([]T, error) {
	var fields strings.Builder
	for i, selector := range selectors {
		fmt.Fprintf(&fields, "o%d: object(%s) { ...%s } ", i, selector, fragment)
	}
	text := fmt.Sprintf("query %s($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { %s} }\n%s", operation, &fields, documents()[fragment])
	byAlias, _, err := queryText[map[string]T](ctx, c, operation, text, variables{})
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

func allPages[T any](page func(after string) (connection[T], error)) ([]T, error) {
	var start connection[T]
	start.PageInfo.HasNextPage = true
	return start.all(page)
}
