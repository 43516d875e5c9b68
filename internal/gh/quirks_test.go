package gh_test

import (
	"testing"
	"time"

	"planlane/checks"
	"planlane/engine/ledger"
	"planlane/internal/gh"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnotherAppsPrivateCheckRunHidesNothingOfOurs(t *testing.T) {
	f := failing(t)
	head := f.Head("topic")
	for range 100 {
		f.AddCheck("in-house-ci", head, "build")
	}
	f.putCheck(t, head, &checks.Check{Name: "planlane / plan", Title: "Fine", Summary: "Fine"})

	pull, err := f.client.Pull(t.Context(), f.pull, gh.Expect{})
	require.NoError(t, err)
	require.Len(t, pull.Checks, 1)
	assert.Equal(t, "planlane / plan", pull.Checks[0].Name)
}

func TestACloseRaceForTheLedgerIsRunAgain(t *testing.T) {
	f := failing(t)
	write := func(pull int) error {
		repo, err := f.client.Repository(t.Context(), pull)
		require.NoError(t, err)
		return new(gh.LedgerWriter).Write(t.Context(), f.client, repo, firstRecord(pull), nil, "")
	}
	require.NoError(t, write(1))
	f.Intercept(func(r fakegithub.Request) fakegithub.Fault {
		if r.Operation == "WriteLedger" {
			f.Intercept(nil)
			assert.NoError(t, write(2))
		}
		return fakegithub.Fault{}
	})
	require.NoError(t, write(3))
	assert.Contains(t, f.Files(ledger.Branch), ledger.RecordPath(2))
	assert.Contains(t, f.Files(ledger.Branch), ledger.RecordPath(3))
}

func TestAnOrdersRunIsFoundWhileGitHubsSearchLags(t *testing.T) {
	f := failing(t)
	f.As("admin").Push("main", fakegithub.Change{Files: map[string]string{".github/workflows/" + gh.WorkWorkflow: "on: {workflow_dispatch: {}}\n"}})
	f.LagRunSearch(time.Hour)
	repo, err := f.client.Repository(t.Context(), f.pull)
	require.NoError(t, err)
	order := &ledger.Order{ID: "wanted", CreatedAt: repo.Now}
	actor := "writer"
	add := func(event, branch, order string) int64 {
		return f.AddRun(fakegithub.Run{
			Path: ".github/workflows/" + gh.WorkWorkflow, Title: ledger.RunName(order), Event: event, Actor: actor, Branch: branch, Commit: repo.DefaultHead,
		})
	}
	add("workflow_dispatch", "main", order.ID)
	actor = fakegithub.AppBot
	add("push", "main", order.ID)
	add("workflow_dispatch", "topic", order.ID)
	first := add("workflow_dispatch", "main", order.ID)
	for range 40 {
		add("workflow_dispatch", "main", "another")
	}
	add("workflow_dispatch", "main", order.ID)

	owner, err := f.client.Owner(t.Context(), repo, order)
	require.NoError(t, err)
	assert.Equal(t, &gh.Run{ID: first}, owner)

	before := f.client.Requests()
	order.CreatedAt = order.CreatedAt.Add(time.Minute)
	owner, err = f.client.Owner(t.Context(), repo, order)
	require.NoError(t, err)
	assert.Nil(t, owner)
	assert.LessOrEqual(t, f.client.Requests()-before, 1, "runs older than the order end the search")
}

func TestPullRequestsFromForksAreKnownToShareACommit(t *testing.T) {
	f := failing(t)
	stranger := f.As("stranger")
	stranger.Reset("stranger:twin", stranger.Push("stranger:plan", fakegithub.Change{Files: map[string]string{"c": ""}}))
	first, second := stranger.Open(fakegithub.NewPull{Head: "stranger:plan"}), stranger.Open(fakegithub.NewPull{Head: "stranger:twin"})

	pull, err := f.client.Pull(t.Context(), second, gh.Expect{})
	require.NoError(t, err)
	assert.Equal(t, []int{first, second}, pull.Sharers)
}

func firstRecord(pull int) *ledger.Record {
	return &ledger.Record{Version: ledger.Version, PullRequest: pull, Sequence: 1, Revisions: []ledger.Revision{{Number: 1, Heads: make([]ledger.Head, 1)}}}
}
