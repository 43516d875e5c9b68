package gh_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"planlane/internal/gh"
	"planlane/testkit/fakegithub"
	"planlane/testkit/fakegithub/schema"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type fixture struct {
	*fakegithub.GitHub
	client *gh.Client
	pull   int
	waits  []time.Duration
}

// failing returns a client whose first requests meet these faults.
func failing(t *testing.T, faults ...fakegithub.Fault) *fixture {
	noon := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	f := &fixture{GitHub: fakegithub.New(t, fakegithub.Options{Files: map[string]string{"a": ""}, Now: func() time.Time { return noon }})}
	f.As("author").Push("topic", fakegithub.Change{Files: map[string]string{"b": ""}})
	f.pull = f.As("author").Open(fakegithub.NewPull{Head: "topic"})
	f.Intercept(func(fakegithub.Request) (fault fakegithub.Fault) {
		if len(faults) > 0 {
			fault, faults = faults[0], faults[1:]
		}
		return fault
	})
	var err error
	f.client, err = gh.New(gh.Options{
		URL: f.URL(), App: fakegithub.AppSlug, Authenticated: gh.Token(f.InstallationToken(), schema.Optional(t).Transport(f.GitHub)), MaxWait: 2 * time.Minute,
		Sleep: func(_ context.Context, d time.Duration) error {
			f.waits = append(f.waits, d)
			return nil
		},
	}, fakegithub.Repo)
	require.NoError(t, err)
	return f
}

func TestALimitIsWaitedOutAsTold(t *testing.T) {
	for fault, want := range map[fakegithub.Fault]time.Duration{
		{Kind: fakegithub.SecondaryLimit, Wait: 7 * time.Second}:  7 * time.Second,
		{Kind: fakegithub.TooManyRequests, Wait: 9 * time.Second}: 9 * time.Second,
		{Kind: fakegithub.RateLimited, Wait: 100 * time.Second}:   101 * time.Second,
		{Kind: fakegithub.SecondaryLimit}:                         time.Minute,
	} {
		f := failing(t, fault, fakegithub.Fault{}, fault)
		require.NoError(t, f.client.CreateComment(t.Context(), f.pull, "once"))
		_, err := f.client.Pull(t.Context(), f.pull, gh.Expect{})
		require.NoError(t, err)
		assert.Equal(t, []time.Duration{want, want}, f.waits)
		assert.Len(t, f.Comments(f.pull), 1)
	}
}

func TestALongLimitIsHandedToTheCaller(t *testing.T) {
	f := failing(t, fakegithub.Fault{Kind: fakegithub.SecondaryLimit, Wait: time.Hour})
	var limit *gh.LimitError
	require.ErrorAs(t, f.client.CreateComment(t.Context(), f.pull, "never"), &limit)
	assert.Equal(t, time.Hour, limit.Wait)
	assert.Empty(t, f.waits)
}

func TestReadsAreRepeatedAndWritesAreNot(t *testing.T) {
	for _, kind := range []fakegithub.FaultKind{fakegithub.BadGateway, fakegithub.GraphQLError, fakegithub.Dropped} {
		fault := fakegithub.Fault{Kind: kind, After: true}
		f := failing(t, fault, fault, fault)
		require.Error(t, f.client.CreateComment(t.Context(), f.pull, "once"))
		assert.Len(t, f.Comments(f.pull), 1)
		_, err := f.client.Pull(t.Context(), f.pull, gh.Expect{})
		require.NoError(t, err)
		assert.Len(t, f.Requests(), 4)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

func TestTheTokenGoesOnlyToTheAPI(t *testing.T) {
	for api, graphQL := range map[string]string{
		"https://api.github.test":     "https://api.github.test/graphql",
		"https://ghes.test/api/v3/":   "https://ghes.test/api/graphql",
		"https://api.tenant.ghe.test": "https://api.tenant.ghe.test/graphql",
	} {
		var asked []string
		redirect := roundTripper(func(r *http.Request) (*http.Response, error) {
			asked = append(asked, r.URL.String())
			return &http.Response{StatusCode: http.StatusFound, Header: http.Header{"Location": {"https://elsewhere.test/"}}, Body: http.NoBody, Request: r}, nil
		})
		client, err := gh.New(gh.Options{URL: api, Authenticated: redirect}, "acme/widgets")
		require.NoError(t, err)
		_, err = client.Pull(t.Context(), 1, gh.Expect{})
		require.Error(t, err)
		_, err = client.Glance(t.Context(), 1)
		require.Error(t, err)
		assert.Equal(t, []string{graphQL, strings.TrimSuffix(api, "/") + "/repos/acme/widgets/pulls/1"}, asked)
	}
}
