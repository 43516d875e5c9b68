package app_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"planlane/app"
	"planlane/internal/fakegithub"
	"planlane/internal/fakegithub/schema"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	secret = "a webhook secret"
	plan   = "### Task 1: Cart\n\n**Files:** Create: `cart.txt`\n\nRun: `test -s cart.txt`\nExpected: PASS\n"
	// asProgram makes the test binary act as planlane-app.
	asProgram = "PLANLANE_TEST_AS_PROGRAM"
)

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(app.Main())
	}
	os.Exit(m.Run())
}

func newGitHub(t *testing.T, now func() time.Time) *fakegithub.GitHub {
	return fakegithub.New(t, fakegithub.Options{Files: map[string]string{".github/planlane.yml": "merge: approved\n"}, Now: now})
}

func start(t *testing.T, github *fakegithub.GitHub) *app.App {
	a, err := app.New(t.Context(), app.Options{
		AppID: fakegithub.AppID, PrivateKey: fakegithub.AppKey(), WebhookSecret: secret, GitHubURL: github.URL() + "/api/v3/",
		Database: filepath.Join(t.TempDir(), "queue.db"), Log: slog.New(slog.DiscardHandler), Transport: schema.Optional(t).Transport(github),
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, a.Close()) })
	return a
}

func post(a *app.App, request *http.Request) int {
	recorder := httptest.NewRecorder()
	a.ServeHTTP(recorder, request)
	return recorder.Code
}

func subscribe(t *testing.T, github *fakegithub.GitHub, a *app.App) {
	github.Subscribe(func(e fakegithub.Event) {
		assert.Less(t, post(a, e.Request(t.Context(), "http://planlane.test/webhook", secret)), 300, e.Name)
	})
}

func openPlan(github *fakegithub.GitHub, branch string) int {
	author := github.As("author")
	author.Push(branch, fakegithub.Change{Files: map[string]string{"PLAN.md": "# " + branch + "\n\n" + plan}})
	return author.Open(fakegithub.NewPull{Head: branch})
}

func awaitStatus(t *testing.T, github *fakegithub.GitHub, branch, words string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Contains(t, github.Status(branch, "planlane").Description, words)
		assert.NotEmpty(t, github.Checks(branch))
	}, time.Minute, 5*time.Millisecond)
}

func TestAButtonApprovesThroughTheQueueOnEnterpriseServerURLs(t *testing.T) {
	t.Parallel()
	github := newGitHub(t, nil)
	subscribe(t, github, start(t, github))
	openPlan(github, "cart")
	awaitStatus(t, github, "cart", "Waiting for approval")
	github.As("writer").ClickAction(github.Checks("cart")[0].ID, "approve")
	awaitStatus(t, github, "cart", "Approved by writer")
}

func TestWorkOutlastsTheInstallationsToken(t *testing.T) {
	t.Parallel()
	var skipped atomic.Int64
	github := newGitHub(t, func() time.Time { return time.Now().Add(time.Duration(skipped.Load())) })
	subscribe(t, github, start(t, github))
	pull := openPlan(github, "cart")
	awaitStatus(t, github, "cart", "Waiting for approval")
	skipped.Store(int64(2 * time.Hour))
	github.As("writer").Comment(pull, "/planlane approve")
	awaitStatus(t, github, "cart", "Approved by writer")
}

func TestStartingMakesGoodWhatWasMissed(t *testing.T) {
	t.Parallel()
	github := newGitHub(t, nil)
	openPlan(github, "cart")
	start(t, github)
	awaitStatus(t, github, "cart", "Waiting for approval")
}

func TestWebhooksThatAreRefused(t *testing.T) {
	t.Parallel()
	github := newGitHub(t, nil)
	a := start(t, github)
	event := func(payload string) fakegithub.Event {
		return fakegithub.Event{Name: "pull_request", Payload: func() []byte { return []byte(payload) }}
	}
	const url = "http://planlane.test/webhook"
	unsigned := event("{}").Request(t.Context(), url, secret)
	unsigned.Header.Del("X-Hub-Signature-256")
	huge := event(strings.Repeat(" ", 26<<20))
	unsized := huge.Request(t.Context(), url, secret)
	unsized.ContentLength = -1

	assert.Equal(t, http.StatusUnauthorized, post(a, event("{}").Request(t.Context(), url, "another secret")))
	assert.Equal(t, http.StatusUnauthorized, post(a, unsigned))
	assert.Equal(t, http.StatusRequestEntityTooLarge, post(a, huge.Request(t.Context(), url, secret)))
	assert.Equal(t, http.StatusRequestEntityTooLarge, post(a, unsized))
	assert.Equal(t, http.StatusBadRequest, post(a, event("payload=x").Request(t.Context(), url, secret)))
	assert.Equal(t, http.StatusNoContent, post(a, event("{}").Request(t.Context(), url, secret)))
}

func program(t *testing.T, environment []string, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], append([]string{"serve"}, arguments...)...)
	cmd.Env = append([]string{asProgram + "=1"}, environment...)
	return cmd
}

func TestServeRefusesToStartWithoutASecret(t *testing.T) {
	t.Parallel()
	output, err := program(t, nil).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "PLANLANE_WEBHOOK_SECRET")
}

func TestAnEventThatWasAnsweredSurvivesAKill(t *testing.T) {
	t.Parallel()
	github, dir := newGitHub(t, nil), t.TempDir()
	api := httptest.NewServer(github)
	defer api.Close()
	key := filepath.Join(dir, "key.pem")
	require.NoError(t, os.WriteFile(key, fakegithub.AppKey(), 0o600))
	serve := func() (cmd *exec.Cmd, url string) {
		cmd = program(t, []string{"PLANLANE_WEBHOOK_SECRET=" + secret}, "--listen", "127.0.0.1:0", "--app-id", fmt.Sprint(fakegithub.AppID),
			"--private-key-file", key, "--github-url", api.URL, "--database", filepath.Join(dir, "queue.db"))
		log, err := cmd.StderrPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		for lines := bufio.NewScanner(log); lines.Scan(); {
			var line struct{ Address string }
			if json.NewDecoder(bytes.NewReader(lines.Bytes())).Decode(&line) == nil && line.Address != "" {
				go func() { _, _ = io.Copy(io.Discard, log) }()
				return cmd, "http://" + line.Address + "/webhook"
			}
		}
		t.Fatal("the server ended before it listened")
		return nil, ""
	}

	// The first server hangs in its work, and no sweep can help the second.
	var killed atomic.Bool
	working, dead := make(chan struct{}, 100), make(chan struct{})
	github.Intercept(func(r fakegithub.Request) fakegithub.Fault {
		if strings.HasSuffix(r.Path, "/installations") {
			return fakegithub.Fault{Kind: fakegithub.Forbidden}
		}
		if r.Operation == "Pull" && !killed.Load() {
			working <- struct{}{}
			<-dead
		}
		return fakegithub.Fault{}
	})
	first, url := serve()
	github.Subscribe(func(e fakegithub.Event) {
		if !killed.Load() {
			response, err := http.DefaultClient.Do(e.Request(t.Context(), url, secret))
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			require.Less(t, response.StatusCode, 300)
		}
	})
	const pulls = 40
	for i := range pulls {
		openPlan(github, fmt.Sprint("plan-", i))
	}
	<-working
	require.NoError(t, first.Process.Kill())
	_ = first.Wait()
	killed.Store(true)
	close(dead)

	second, _ := serve()
	for i := range pulls {
		awaitStatus(t, github, fmt.Sprint("plan-", i), "Waiting for approval")
	}
	require.NoError(t, second.Process.Signal(os.Interrupt))
	assert.NoError(t, second.Wait())
}
