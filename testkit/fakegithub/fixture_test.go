package fakegithub_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"planlane/testkit/fakegithub"
	"planlane/testkit/fakegithub/schema"

	"github.com/golang-jwt/jwt/v4"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const workflow = `name: work
run-name: order ${{ inputs.order }}
on:
  workflow_dispatch:
    inputs:
      order: {required: true}
`

// fixture is a repository with one pull request, from the branch feature/topic.
// All traffic is held to GitHub's schemas, if they are installed.
type fixture struct {
	*fakegithub.GitHub
	t         *testing.T
	transport http.RoundTripper
	now       time.Time
	head      string
	// app calls as the App's installation.
	app client
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, now: time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)}
	files := map[string]string{"README.md": "A shop.\n", "docs/guide.md": "Read me.\n", ".github/workflows/work.yml": workflow}
	f.GitHub = fakegithub.New(t, fakegithub.Options{Files: files, Now: func() time.Time { return f.now }})
	validator := schema.Optional(t)
	f.transport = validator.Transport(f.GitHub)
	f.Subscribe(validator.Event)
	f.head = f.push(map[string]string{"cart.txt": "cart\n"})
	f.As("author").Open(fakegithub.NewPull{Head: "feature/topic"})
	f.app = client{f.transport, f, f.InstallationToken()}
	return f
}

func (f *fixture) push(files map[string]string) string {
	return f.As("author").Push("feature/topic", fakegithub.Change{Files: files})
}

func (f *fixture) person(login string) client { return client{f.transport, f, f.UserToken(login)} }

func (f *fixture) job(permissions fakegithub.Permissions) client {
	return client{f.transport, f, f.JobToken(permissions)}
}

func (f *fixture) jwt(life time.Duration) client {
	key, err := jwt.ParseRSAPrivateKeyFromPEM(fakegithub.AppKey())
	require.NoError(f.t, err)
	claims := jwt.RegisteredClaims{Issuer: strconv.Itoa(fakegithub.AppID), ExpiresAt: jwt.NewNumericDate(time.Now().Add(life))}
	token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
	require.NoError(f.t, err)
	return client{f.transport, f, token}
}

// events returns a function that lists the events since this call.
func (f *fixture) events() func() []fakegithub.Event {
	var events []fakegithub.Event
	f.Subscribe(func(e fakegithub.Event) { events = append(events, e) })
	return func() []fakegithub.Event { return events }
}

type client struct {
	transport http.RoundTripper
	f         *fixture
	token     string
}

// unchecked returns the client for requests that break the schemas on purpose.
func (c client) unchecked() client { return client{c.f.GitHub, c.f, c.token} }

type reply struct {
	gjson.Result
	header http.Header
}

// want sends a request, written as "METHOD PATH BODY" with "~" for the repository, and checks its status.
func (c client) want(status int, format string, args ...any) reply {
	t := c.f.t
	t.Helper()
	parts := append(strings.SplitN(fmt.Sprintf(format, args...), " ", 3), "")
	address := c.f.URL() + strings.Replace(strings.TrimPrefix(parts[1], c.f.URL()), "~", "/repos/"+fakegithub.Repo, 1)
	request, err := http.NewRequestWithContext(t.Context(), parts[0], address, strings.NewReader(parts[2]))
	require.NoError(t, err)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.transport.RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, status, response.StatusCode, "%s %s: %.300s", parts[0], parts[1], body)
	return reply{gjson.ParseBytes(body), response.Header}
}

func (c client) graphQL(format string, args ...any) reply {
	c.f.t.Helper()
	body, err := json.Marshal(map[string]string{"query": fmt.Sprintf(format, args...)})
	require.NoError(c.f.t, err)
	return c.want(http.StatusOK, "POST /graphql %s", body)
}

// query asks for fields of the repository.
func (c client) query(format string, args ...any) reply {
	c.f.t.Helper()
	return c.graphQL(`{ repository(owner: "acme", name: "widgets") { %s } }`, fmt.Sprintf(format, args...))
}

func manyFiles(count int) map[string]string {
	files := map[string]string{}
	for i := range count {
		files[fmt.Sprintf("many/%04d.txt", i)] = strconv.Itoa(i)
	}
	return files
}
