// Package gh is Planlane's view of one GitHub repository: REST and GraphQL over
// one transport that handles rate limits and retries.
package gh

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
	"golang.org/x/sync/errgroup"
)

// Defaults for github.com and for workflows.
const (
	PublicAPI  = "https://api.github.com"
	ActionsApp = "github-actions"
)

const (
	pageSize = 100
	// concurrentRequests is far below GitHub's secondary limit of 100.
	concurrentRequests = 12
)

// Options says how to reach GitHub, and as whom.
type Options struct {
	// URL is the REST API's base, such as https://HOST/api/v3 for GitHub Enterprise Server.
	URL string
	// App is the slug of the App whose bot Planlane acts as.
	App string
	// Authenticated adds the credentials. Anonymous is for downloads from other hosts; nil means the default transport.
	Authenticated http.RoundTripper
	Anonymous     http.RoundTripper
	// MaxWait is the longest rate limit to sit out. A longer one is returned as a *LimitError.
	MaxWait time.Duration
	// Sleep replaces waiting in real time.
	Sleep Sleeper
	// OwnRun is set in a job of the work workflow.
	OwnRun *OwnRun
}

// Client reads and writes one repository.
type Client struct {
	owner, name string
	app         string
	graphQLURL  string
	ownRun      *OwnRun
	transport   *transport
	rest        *github.Client
	anonymous   *http.Client
}

// New returns a client for the repository named OWNER/NAME.
func New(options Options, repository string) (*Client, error) {
	owner, name, found := strings.Cut(repository, "/")
	if !found || owner == "" || name == "" {
		return nil, fmt.Errorf("the repository %q is not of the form OWNER/NAME", repository)
	}
	t := newTransport(options)
	rest, err := restClient(options.URL, t)
	if err != nil {
		return nil, err
	}
	base := strings.TrimSuffix(strings.TrimSuffix(options.URL, "/"), "/v3")
	return &Client{
		owner: owner, name: name, app: options.App, ownRun: options.OwnRun, graphQLURL: base + "/graphql",
		transport: t, rest: rest, anonymous: &http.Client{Transport: options.Anonymous, Timeout: requestTimeout},
	}, nil
}

// REST returns go-github's client over Planlane's transport, for calls that concern no one repository.
func REST(options Options) (*github.Client, error) {
	return restClient(options.URL, newTransport(options))
}

func restClient(api string, t *transport) (*github.Client, error) {
	base, err := url.Parse(strings.TrimSuffix(api, "/") + "/")
	if err != nil || base.Host == "" {
		return nil, fmt.Errorf("%q is not the URL of GitHub's API: give one such as %s or https://HOST/api/v3", api, PublicAPI)
	}
	rest := github.NewClient(&http.Client{Transport: t, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if next.URL.Host != base.Host {
			// The transport would hand that host the token.
			return http.ErrUseLastResponse
		}
		return nil
	}})
	rest.BaseURL = base
	rest.UserAgent = "planlane"
	return rest, nil
}

// Pages returns the items of every page of a REST list.
func Pages[T any](list func(*github.ListOptions) ([]T, *github.Response, error)) ([]T, error) {
	var all []T
	for page := (&github.ListOptions{PerPage: pageSize}); ; {
		items, response, err := list(page)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if response.NextPage == 0 {
			return all, nil
		}
		page.Page = response.NextPage
	}
}

// Requests counts the requests sent so far.
func (c *Client) Requests() int { return int(c.transport.sent.Load()) }

// Token returns a transport that authenticates with a fixed token.
func Token(token string, next http.RoundTripper) http.RoundTripper {
	return github.NewClient(&http.Client{Transport: next}).WithAuthToken(token).Client().Transport
}

// actor is GraphQL's Actor. It is empty for a deleted account.
type actor struct {
	Type  string `graphql:"__typename" json:"__typename"`
	Login string
}

func (c *Client) isSelf(a actor) bool { return a.Type == "Bot" && a.Login == c.app }

// person returns the login, or "" unless the actor is a person.
func (a actor) person() string {
	if a.Type == "User" {
		return a.Login
	}
	return ""
}

func newGroup(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentRequests)
	return group, ctx
}
