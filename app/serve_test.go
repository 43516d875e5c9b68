package app_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"planlane/testkit/apptest"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func serve(t testing.TB, githubURL, database string, environment ...string) *apptest.Server {
	skipIfShort(t, "starts a server")
	server, err := apptest.Start(t.Context(), os.Args[0], githubURL, database, append(environment, asProgram+"=1")...)
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return server
}

func skipIfShort(t testing.TB, reason string) {
	if testing.Short() {
		t.Skip(reason)
	}
}

func listen(t testing.TB, handler http.Handler) string {
	api := httptest.NewServer(handler)
	t.Cleanup(api.Close)
	return api.URL
}

// withoutSweeps leaves the queue as the only way for an event to have its effect.
func withoutSweeps(r fakegithub.Request) fakegithub.Fault {
	if r.Route == "GET /app/installations" {
		return fakegithub.Fault{Kind: fakegithub.Forbidden}
	}
	return fakegithub.Fault{}
}

func TestSettingsThatAreRefused(t *testing.T) {
	skipIfShort(t, "starts the program many times")
	t.Parallel()
	secretFile := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(secretFile, []byte("\r\n"), 0o600))
	const whole = "PLANLANE_WEBHOOK_SECRET=s PLANLANE_APP_ID=1 PLANLANE_PRIVATE_KEY=k PLANLANE_LISTEN=127.0.0.1:0 "
	for _, c := range []struct{ environment, flag, want string }{
		{"", "", "set PLANLANE_WEBHOOK_SECRET"},
		{whole, "--webhook-secret-file=" + secretFile, "there is no webhook secret"},
		{"PLANLANE_WEBHOOK_SECRET=s", "", "--app-id"},
		{whole, "", "not the PEM file"},
		{whole, "--private-key-file=missing.pem", "--private-key-file: open missing.pem"},
		{whole + "PLANLANE_WORKERS=many", "", `PLANLANE_WORKERS: invalid argument "many"`},
		{whole + "PLANLANE_WORKERS=4", "--workers=0", "--workers is 0"},
		{whole + "PLANLANE_LEASE=1s", "", "--lease is 1s: give 2s or more"},
		{whole + "PLANLANE_LOG_LEVEL=loud", "", "PLANLANE_LOG_LEVEL"},
		{whole + "PLANLANE_ALLOW_ACCOUNTS=acme,acme/widgets", "", `"acme/widgets" is not a login`},
		{whole, "--allow-accounts=", "--allow-accounts is empty"},
		{whole + "PLANLANE_ALLOW_ACCOUNTS=", "", "--allow-accounts is empty"},
		{whole, "--metrics-listen=nowhere", "--metrics-listen: "},
	} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "serve")
		if c.flag != "" {
			cmd.Args = append(cmd.Args, c.flag)
		}
		cmd.Env = append(strings.Fields(c.environment), asProgram+"=1")
		output, err := cmd.CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), c.want)
	}
}

func TestStoppingFinishesTheWorkAndLogsItByDelivery(t *testing.T) {
	t.Parallel()
	github := newGitHub(t, nil)
	github.Intercept(withoutSweeps)
	server := serve(t, listen(t, github), newFile(t), "PLANLANE_LOG_LEVEL=debug")
	assert.Equal(t, http.StatusOK, server.Get(t.Context(), "/healthz"))
	assert.Equal(t, http.StatusOK, server.Get(t.Context(), "/readyz"))
	assert.Equal(t, http.StatusNotFound, server.Get(t.Context(), "/metrics"), "metrics have their own address")

	working := make(chan struct{})
	began := sync.OnceFunc(func() { close(working) })
	github.Intercept(func(r fakegithub.Request) fakegithub.Fault {
		if strings.HasSuffix(r.Path, "/access_tokens") {
			began()
			assert.Eventually(t, func() bool { return strings.Contains(server.Log(), `"stopping"`) }, time.Minute, time.Millisecond)
		}
		return withoutSweeps(r)
	})
	var delivery string
	github.Subscribe(func(e fakegithub.Event) {
		if e.Name == "pull_request" {
			delivery = e.Delivery
			assert.Equal(t, http.StatusAccepted, server.Deliver(t.Context(), e))
		}
	})
	openPlan(github, "cart")
	<-working
	require.NoError(t, server.Stop())
	assert.Contains(t, github.Status("cart", "planlane").Description, "Waiting for approval")

	var messages []string
	for line := range strings.Lines(server.Log()) {
		var entry struct{ Msg, Delivery string }
		require.NoError(t, json.Unmarshal([]byte(line), &entry), line)
		if entry.Delivery == delivery {
			messages = append(messages, entry.Msg)
		}
	}
	assert.Subset(t, messages, []string{"queued", "work done"})
	for _, hidden := range []string{secret, "ghs_", "eyJ", "PRIVATE KEY"} {
		assert.NotContains(t, server.Log(), hidden)
	}
}

func TestNoEventThatWasAnsweredIsLostToAKill(t *testing.T) {
	t.Parallel()
	github, database := newGitHub(t, nil), newFile(t)
	github.Intercept(withoutSweeps)
	// The first server hangs in its work.
	var working atomic.Bool
	dead := make(chan struct{})
	first := serve(t, listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/graphql" {
			working.Store(true)
			<-dead
			return
		}
		github.ServeHTTP(w, r)
	})), database)
	github.Subscribe(func(e fakegithub.Event) {
		if e.Name == "pull_request" {
			assert.Equal(t, http.StatusAccepted, first.Deliver(t.Context(), e))
		}
	})
	const pulls = 100
	openPlain(github, pulls)
	assert.Eventually(t, working.Load, time.Minute, time.Millisecond)
	first.Kill()
	close(dead)

	// No lease has to run out.
	serve(t, listen(t, github), database, "PLANLANE_LEASE=1h")
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		for i := range pulls {
			require.Equal(t, "success", github.Status(fmt.Sprint("plain-", i), "planlane").State)
		}
	}, time.Minute, 10*time.Millisecond)
}

// outage plays a time in which the database takes no write, and checks that every answer was true.
func outage(t *testing.T, database string, begin, end func(*apptest.Server)) *apptest.Server {
	github := newGitHub(t, nil)
	github.Intercept(withoutSweeps)
	server := serve(t, listen(t, github), database, "PLANLANE_LEASE=2s")
	var answer int
	github.Subscribe(func(e fakegithub.Event) {
		if e.Name == "pull_request" {
			answer = server.Deliver(t.Context(), e)
		}
	})
	openPlan(github, "before")
	require.Equal(t, http.StatusAccepted, answer)

	begin(server)
	for i := range 5 {
		openPlan(github, fmt.Sprint("during-", i))
		assert.Equal(t, http.StatusServiceUnavailable, answer)
	}
	assert.Equal(t, http.StatusServiceUnavailable, server.Get(t.Context(), "/readyz"))
	assert.Equal(t, http.StatusOK, server.Get(t.Context(), "/healthz"), "a restart would not help")

	end(server)
	require.Eventually(t, func() bool { return server.Get(t.Context(), "/readyz") == http.StatusOK }, time.Minute, 10*time.Millisecond)
	openPlan(github, "after")
	require.Equal(t, http.StatusAccepted, answer)
	awaitStatus(t, github, "before", "Waiting for approval")
	awaitStatus(t, github, "after", "Waiting for approval")
	require.NoError(t, server.Stop())
	return server
}

func TestADatabaseThatIsDownGetsA503(t *testing.T) {
	t.Parallel()
	postgres := apptest.StartPostgres(t)
	server := outage(t, postgres.NewDatabase(t), func(*apptest.Server) { postgres.Crash() }, func(*apptest.Server) { require.NoError(t, postgres.Start()) })
	assert.Contains(t, server.Log(), "could not queue an event")
	assert.NotContains(t, server.Log(), apptest.Password)
}

func TestTheCLILinksNoSQLDriver(t *testing.T) {
	skipIfShort(t, "runs the go command")
	t.Parallel()
	imports, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "planlane/cmd/planlane").Output()
	require.NoError(t, err)
	require.Contains(t, string(imports), "planlane/internal/reconcile")
	assert.NotRegexp(t, `sqlite|jackc|riverqueue|prometheus`, string(imports))
}
