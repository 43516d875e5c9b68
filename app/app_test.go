package app_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"planlane/app"
	"planlane/testkit/apptest"
	"planlane/testkit/fakegithub"
	"planlane/testkit/fakegithub/schema"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	secret = apptest.Secret
	plan   = "### Task 1: Cart\n\n**Files:** Create: `cart.txt`\n\nRun: `test -s cart.txt`\nExpected: PASS\n"
	// asProgram makes the test binary act as planlane-app.
	asProgram = "PLANLANE_TEST_AS_PROGRAM"
)

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(app.Main())
	}
	m.Run()
	apptest.StopShared()
}

func newGitHub(t testing.TB, now func() time.Time) *fakegithub.GitHub {
	return fakegithub.New(t, fakegithub.Options{Files: map[string]string{".github/planlane.yml": "merge: approved\n"}, Now: now})
}

func newOptions(t *testing.T, github *fakegithub.GitHub) app.Options {
	return app.Options{
		AppID: fakegithub.AppID, PrivateKey: fakegithub.AppKey(), WebhookSecret: secret, GitHubURL: github.URL() + "/api/v3/",
		Database: newFile(t), Log: slog.New(slog.DiscardHandler), Transport: schema.Optional(t).Transport(github),
	}
}

// startWith returns once the App has done what it does at a start.
func startWith(t *testing.T, options app.Options) *app.App {
	a, err := app.New(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, a.Close()) })
	awaitIdle(t, a)
	return a
}

func start(t *testing.T, github *fakegithub.GitHub) *app.App {
	return startWith(t, newOptions(t, github))
}

func awaitIdle(t *testing.T, a *app.App) {
	t.Helper()
	require.Eventually(t, func() bool {
		idle, err := a.Idle(t.Context())
		return err == nil && idle
	}, time.Minute, 5*time.Millisecond)
}

func metrics(a *app.App) string {
	recorder := httptest.NewRecorder()
	a.Metrics().ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return recorder.Body.String()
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
	author.Push(branch, fakegithub.Change{Message: branch, Files: map[string]string{"PLAN.md": "# " + branch + "\n\n" + plan}})
	return author.Open(fakegithub.NewPull{Head: branch})
}

func awaitStatus(t testing.TB, github *fakegithub.GitHub, branch, words string) {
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
	// Large bodies take turns, and each gives its turn back.
	for range 10 {
		assert.Equal(t, http.StatusNoContent, post(a, event("{}"+strings.Repeat(" ", 1<<20)).Request(t.Context(), url, secret)))
	}
	assert.Contains(t, metrics(a), `planlane_webhook_seconds_count{code="401"} 2`)
}

func TestAnUnrelatedCommentCostsNoRequest(t *testing.T) {
	t.Parallel()
	github := newGitHub(t, nil)
	pull := openPlan(github, "cart")
	a := start(t, github)
	subscribe(t, github, a)
	before := len(github.Requests())
	github.As("writer").Comment(pull, "Looks good, and `planlane` agrees.")
	awaitIdle(t, a)
	assert.Len(t, github.Requests(), before)
	assert.Contains(t, metrics(a), `planlane_webhook_seconds_count{code="204"} 1`)
}

func TestTwentyQueuedEventsOnAPullRequestAreTwoReconciles(t *testing.T) {
	t.Parallel()
	github := newGitHub(t, nil)
	a := start(t, github)
	subscribe(t, github, a)
	working, queued := make(chan struct{}), make(chan struct{})
	began := sync.OnceFunc(func() { close(working) })
	github.Intercept(func(fakegithub.Request) fakegithub.Fault {
		began()
		<-queued
		return fakegithub.Fault{}
	})
	openPlan(github, "cart")
	<-working
	for i := range 19 {
		github.As("author").Push("cart", fakegithub.Change{Files: map[string]string{"code": fmt.Sprint(i)}})
	}
	close(queued)
	awaitIdle(t, a)
	assert.Contains(t, github.Status("cart", "planlane").Description, "Waiting for approval")
	assert.Contains(t, metrics(a), `planlane_webhook_seconds_count{code="202"} 20`+"\n")
	assert.Contains(t, metrics(a), `planlane_tasks_total{outcome="done",task="pull"} 2`+"\n")
}

func TestDeliveriesThatFailedDuringDowntimeAreCaughtUp(t *testing.T) {
	t.Parallel()
	var skipped atomic.Int64
	github := newGitHub(t, func() time.Time { return time.Now().Add(time.Duration(skipped.Load())) })
	status := http.StatusBadGateway
	github.Subscribe(func(e fakegithub.Event) {
		if e.Sender != fakegithub.AppBot {
			github.LogDelivery(e, status)
		}
	})
	// This one is from before the queue began, whose first sweep sees to it.
	pull := openPlan(github, "cart")
	skipped.Store(int64(time.Hour))
	options := newOptions(t, github)
	require.NoError(t, startWith(t, options).Close())
	before := len(github.Requests())

	github.As("writer").ClickAction(github.Checks("cart")[0].ID, "approve")
	status = 0
	openPlan(github, "tax")
	status = http.StatusNoContent
	for range 250 {
		github.As("stranger").Comment(pull, "Any news?")
	}
	startWith(t, options)
	assert.Contains(t, github.Status("cart", "planlane").Description, "Approved by writer")
	assert.Contains(t, github.Status("tax", "planlane").Description, "Waiting for approval")

	routes := map[string]int{}
	for _, request := range github.Requests()[before:] {
		routes[request.Route]++
	}
	assert.Equal(t, 3, routes["GET /app/hook/deliveries"])
	assert.Equal(t, 3, routes["GET /app/hook/deliveries/{id}"], "the press, and the push and opening of tax")
	assert.Zero(t, routes["GET /app/installations"], "a restart spends no sweep")
}

func TestWorkIsDroppedOnceTheAppIsUninstalled(t *testing.T) {
	t.Parallel()
	github := newGitHub(t, nil)
	a := start(t, github)
	before := len(github.Requests())
	gone := fakegithub.Event{Name: "pull_request", Payload: func() []byte {
		return []byte(`{"action": "opened", "installation": {"id": 1}, "repository": {"full_name": "gone/widgets"}, "pull_request": {"number": 1}}`)
	}}
	require.Equal(t, http.StatusAccepted, post(a, gone.Request(t.Context(), "http://planlane.test/webhook", secret)))
	awaitIdle(t, a)
	assert.Contains(t, metrics(a), `planlane_tasks_total{outcome="no_access",task="pull"} 1`)
	assert.LessOrEqual(t, len(github.Requests())-before, 3)
}

func newFile(t testing.TB) string { return filepath.Join(t.TempDir(), "queue.db") }
