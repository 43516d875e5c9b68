package gh_test

import (
	"crypto/sha1"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"planlane/checks"
	"planlane/engine/ledger"
	"planlane/internal/gh"
	"planlane/testkit/fakegithub"
	"planlane/testkit/fakegithub/schema"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// declaredOperations finds the name of each query and mutation in the package's source.
func declaredOperations(t *testing.T) []string {
	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	var names []string
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(`(?:query\w*|mutate)\[.*\]\(ctx, [\w.]+, "(\w+)"`).FindAllSubmatch(source, -1) {
			names = append(names, string(match[1]))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestEveryOperationFitsGitHubsSchema(t *testing.T) {
	schema.Load(t)
	f, ctx := failing(t), t.Context()
	ok := func(_ any, err error) { require.NoError(t, err) }
	writer := f.As("writer")
	writer.Push("topic", fakegithub.Change{Files: map[string]string{"b": "A line.\n"}})
	for range 101 {
		writer.CommentOnLine(f.pull, "b", 1, "Here")
	}
	writer.Label(f.pull, "planlane:run")
	writer.Review(f.pull, "APPROVED")
	writer.EditComment(writer.Comment(f.pull, "Helo"), "Hello")
	writer.SetStatus("topic", fakegithub.Status{Context: "planlane", State: "pending"})
	for range 100 {
		writer.Comment(f.pull, "More")
		f.AddCheck("ci", "topic", "build")
	}
	writer.Enqueue(f.pull)
	ok(f.client.MergeQueue(ctx, "main"))
	workflow, err := gh.New(gh.Options{
		URL: f.URL(), App: gh.ActionsApp, Authenticated: gh.Token(f.JobToken(fakegithub.Permissions{"contents": "read", "statuses": "read"}), schema.Optional(t).Transport(f.GitHub)),
	}, fakegithub.Repo)
	require.NoError(t, err)
	ok(workflow.MergeQueue(ctx, "main"))
	ok(f.client.OpenPulls(ctx))
	ok(f.client.Issue(ctx, writer.OpenIssue("Coupons", "Add them.")))
	ok(f.client.Tree(ctx, f.Head("topic"), &treeCache{}, gh.TreeGuess{MostlyCached: true, Changed: []string{"no/such"}}))
	ok(f.client.Blobs(ctx, []string{fmt.Sprintf("%x", sha1.Sum([]byte("blob 0\x00")))}, 1))
	ok(f.client.BlobIDs(ctx, f.Head("topic"), []string{"no/such"}))

	repo, err := f.client.Repository(ctx, f.pull)
	require.NoError(t, err)
	require.NoError(t, new(gh.LedgerWriter).Write(ctx, f.client, repo, firstRecord(f.pull), map[string][]byte{ledger.ClaimPath(f.pull): []byte("b\n")}, ""))
	pull, err := f.client.Pull(ctx, f.pull, gh.Expect{})
	require.NoError(t, err)
	require.NoError(t, new(gh.LedgerWriter).Write(ctx, f.client, pull.Repository, pull.Repository.Ledger.Record, nil, ""))
	ok(f.client.Claims(ctx, pull.Repository.Ledger))
	ok(f.client.LedgerAt(ctx, repo, pull.Repository.Ledger.Head, f.pull))

	writer.Push("above", fakegithub.Change{Parent: "topic", Files: map[string]string{"d": ""}})
	above := writer.Open(fakegithub.NewPull{Head: "above", Base: "topic"})
	f.Stack(f.pull, above)
	layer, err := f.client.Pull(ctx, above, gh.Expect{})
	require.NoError(t, err)
	require.NoError(t, f.client.LoadStack(ctx, layer))
	assert.Equal(t, []int{f.pull}, layer.Below)

	f.LagHead(f.pull)
	next := f.As("stranger").Push("stranger:topic", fakegithub.Change{Parent: "topic", Files: map[string]string{"c": ""}})
	require.NoError(t, f.client.MoveBranch(ctx, repo, "topic", pull.Head, next))
	ok(f.client.Pull(ctx, f.pull, gh.Expect{}))
	fork := f.As("stranger").Open(fakegithub.NewPull{Head: "stranger:topic"})

	// A write that follows a record which has changed asks what the ledger holds now.
	require.ErrorIs(t, new(gh.LedgerWriter).Write(ctx, f.client, repo, firstRecord(f.pull), nil, ""), gh.ErrRecordMoved)

	// Past a hundred open pull requests, those that share a commit are looked for.
	f.putCheck(t, next, &checks.Check{Name: checks.PlanCheck, Revision: "999-1-0", Title: "Fine", Summary: "Fine"})
	openMany(f, 100)
	f.CatchUp(f.pull)
	ok(f.client.Pull(ctx, f.pull, gh.Expect{Plan: true}))
	ok(f.client.Pull(ctx, fork, gh.Expect{}))

	sent := map[string]bool{}
	for _, request := range f.Requests() {
		sent[request.Operation] = true
	}
	delete(sent, "")
	// Its text is put together for each request.
	delete(sent, "WriteChecks")
	assert.ElementsMatch(t, declaredOperations(t), slices.Collect(maps.Keys(sent)))
}

func (f *fixture) putCheck(t *testing.T, commit string, check *checks.Check) {
	repo, err := f.client.Repository(t.Context(), f.pull)
	require.NoError(t, err)
	_, err = f.client.Show(t.Context(), repo, []gh.Update{repo.PutCheck(commit, "", check)})
	require.NoError(t, err)
}

func openMany(f *fixture, pulls int) {
	for i := range pulls {
		branch := fmt.Sprint("other-", i)
		f.As("author").Push(branch, fakegithub.Change{Files: map[string]string{"a": branch}})
		f.As("author").Open(fakegithub.NewPull{Head: branch})
	}
}
