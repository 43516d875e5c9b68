package app_test

import (
	"sync/atomic"
	"testing"

	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/require"
)

func TestACommandOnAnIssueReachesItsPullRequestThroughTheQueue(t *testing.T) {
	t.Parallel()
	github := newGitHub(t, nil)
	github.As("admin").Push("main", fakegithub.Change{Files: map[string]string{".github/planlane.yml": "classes: {planner: opus48, executors: [opus48], reviewers: [opus48, sol]}\n"}})
	a := start(t, github)
	// Without the event of its opening, only the issue's own task can wake the pull request.
	var command atomic.Pointer[fakegithub.Event]
	github.Subscribe(func(e fakegithub.Event) { command.CompareAndSwap(nil, &e) })
	issue := github.As("stranger").OpenIssue("Add coupons", "")
	github.As("maintainer").Comment(issue, "/planlane plan")

	for range 2 {
		require.Less(t, post(a, command.Load().Request(t.Context(), "http://planlane.test/webhook", secret)), 300)
		awaitIdle(t, a)
	}
	require.Equal(t, []int{2}, github.PullsFrom("planlane/issue-1"))
	require.Len(t, github.Comments(issue), 2)
	require.Contains(t, github.File("planlane-state", "pulls/2/ledger.json"), `"brief": "Add coupons\n"`)
}
