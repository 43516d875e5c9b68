package app_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"planlane/app"
	"planlane/app/queue"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newFleet returns installations whose repositories have this config, and their API's address.
func newFleet(t *testing.T, size int, config string) (*fakegithub.Fleet, string) {
	fleet := fakegithub.NewFleet(t, size, fakegithub.Options{Files: map[string]string{".github/planlane.yml": config}, Terse: true})
	return fleet, listen(t, fleet)
}

func startOnFleet(t *testing.T, fleet *fakegithub.Fleet, url string, accounts ...string) *app.App {
	options := newOptions(t, fleet.Members[0])
	options.GitHubURL, options.Transport, options.Accounts, options.Workers = url, nil, accounts, 3*queue.TenantSlots
	a := startWith(t, options)
	fleet.Subscribe(func(_ int, e fakegithub.Event) {
		assert.Less(t, post(a, e.Request(t.Context(), "http://planlane.test/webhook", secret)), 300, e.Name)
	})
	return a
}

func openPlain(github *fakegithub.GitHub, count int) {
	for i := range count {
		branch := fmt.Sprint("plain-", i)
		github.As("author").Push(branch, fakegithub.Change{Message: branch, Files: map[string]string{"code": branch}})
		github.As("author").Open(fakegithub.NewPull{Head: branch})
	}
}

func TestOneInstallationsFloodOrRateLimitStallsNoOther(t *testing.T) {
	t.Parallel()
	fleet, url := newFleet(t, 3, "merge: approved\n")
	a := startOnFleet(t, fleet, url)
	flooded, limited, quiet := fleet.Members[0], fleet.Members[1], fleet.Members[2]
	ebb := make(chan struct{})
	defer close(ebb)
	flooded.Intercept(func(fakegithub.Request) fakegithub.Fault {
		<-ebb
		return fakegithub.Fault{}
	})
	limited.Intercept(func(fakegithub.Request) fakegithub.Fault {
		return fakegithub.Fault{Kind: fakegithub.RateLimited, Wait: time.Hour}
	})
	openPlain(flooded, 100)
	openPlan(limited, "cart")
	require.Eventually(t, func() bool { return strings.Contains(metrics(a), "planlane_paused_installations 1") }, time.Minute, 5*time.Millisecond)
	before := len(limited.Requests())
	openPlain(limited, 100)

	openPlan(quiet, "cart")
	awaitStatus(t, quiet, "cart", "Waiting for approval")
	assert.Len(t, limited.Requests(), before, "nothing is sent into a limit")
	assert.Contains(t, metrics(a), fmt.Sprintf(`planlane_queue_tasks{state="waiting"} %d`, 201-queue.TenantSlots))
}

func TestEachInstallationHasItsOwnSweepBudget(t *testing.T) {
	skipIfShort(t, "opens 400 pull requests")
	t.Parallel()
	fleet, url := newFleet(t, 2, "merge: approved\n")
	large, small := fleet.Members[0], fleet.Members[1]
	openPlain(large, 400)
	openPlan(small, "cart")
	startOnFleet(t, fleet, url)
	assert.Contains(t, small.Status("cart", "planlane").Description, "Waiting for approval")
	assert.Greater(t, len(large.Requests()), 250)
	assert.LessOrEqual(t, len(large.Requests()), 750)
}

func TestAnInstallationsRepositoriesShareItsSweepBudget(t *testing.T) {
	skipIfShort(t, "opens 400 pull requests")
	t.Parallel()
	github := fakegithub.New(t, fakegithub.Options{Files: map[string]string{"README.md": "A shop.\n"}, Terse: true})
	openPlain(github, 400)
	options := newOptions(t, github)
	// The stand-in has one repository, so it is listed twenty times.
	options.Transport, options.GitHubURL = nil, listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/installation/repositories" {
			github.ServeHTTP(w, r)
			return
		}
		const repository = `{"full_name": "` + fakegithub.Repo + `", "open_issues_count": 400}`
		_, _ = fmt.Fprintf(w, `{"repositories": [%s]}`, strings.Repeat(repository+",", 19)+repository)
	}))
	startWith(t, options)
	assert.Greater(t, len(github.Requests()), 250)
	assert.LessOrEqual(t, len(github.Requests()), 750)
}

func TestOnlyAllowedAccountsAreServed(t *testing.T) {
	t.Parallel()
	fleet, url := newFleet(t, 2, "merge: approved\n")
	allowed, stranger := fleet.Members[0], fleet.Members[1]
	openPlan(allowed, "swept")
	openPlan(stranger, "swept")
	a := startOnFleet(t, fleet, url, strings.ToUpper(fakegithub.Account(0)))
	openPlan(allowed, "cart")
	openPlan(stranger, "cart")
	awaitIdle(t, a)
	assert.Contains(t, allowed.Status("swept", "planlane").Description, "Waiting for approval")
	assert.Contains(t, allowed.Status("cart", "planlane").Description, "Waiting for approval")
	assert.Empty(t, stranger.Requests())
}

func TestAPullRequestThatCannotBeReadDoesNotRepeatAConfigsSweep(t *testing.T) {
	t.Parallel()
	github := newGitHub(t, nil)
	a := start(t, github)
	subscribe(t, github, a)
	openPlain(github, 1)
	awaitIdle(t, a)
	require.Equal(t, "success", github.Status("plain-0", "planlane").State)

	github.Intercept(func(r fakegithub.Request) fakegithub.Fault {
		if r.Operation == "Pull" {
			return fakegithub.Fault{Kind: fakegithub.Forbidden}
		}
		return fakegithub.Fault{}
	})
	github.As("admin").Push("main", fakegithub.Change{Files: map[string]string{".github/planlane.yml": "merge: executed\n"}})
	awaitIdle(t, a)
	assert.Contains(t, metrics(a), `planlane_tasks_total{outcome="done",task="sweep_repository"} 1`)
	assert.Equal(t, "pending", github.Status("plain-0", "planlane").State, "its verdict was under the old config")
}
