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

	"planlane/engine/ledger"
	"planlane/internal/fakegithub"
	"planlane/internal/fakegithub/schema"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func declaredOperations(t *testing.T) []string {
	files, err := filepath.Glob("queries/*.graphql")
	require.NoError(t, err)
	var names []string
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(`(?m)^(?:query|mutation) (\w+)`).FindAllSubmatch(source, -1) {
			names = append(names, string(match[1]))
		}
	}
	return names
}

func TestEveryOperationFitsGitHubsSchema(t *testing.T) {
	schema.Load(t)
	f, ctx := failing(t), t.Context()
	ok := func(_ any, err error) { require.NoError(t, err) }
	writer := f.As("writer")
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
	ok(f.client.OpenPulls(ctx))
	ok(f.client.Blobs(ctx, []string{fmt.Sprintf("%x", sha1.Sum([]byte("blob 0\x00")))}, 1))

	repo, err := f.client.Repository(ctx, f.pull)
	require.NoError(t, err)
	require.NoError(t, f.client.WriteLedger(ctx, repo, firstRecord(f.pull), map[string][]byte{ledger.ClaimPath(f.pull): []byte("b\n")}, ""))
	pull, err := f.client.Pull(ctx, f.pull)
	require.NoError(t, err)
	ok(f.client.Claims(ctx, pull.Repository.Ledger))

	f.LagHead(f.pull)
	next := f.As("stranger").Push("stranger:topic", fakegithub.Change{Parent: "topic", Files: map[string]string{"c": ""}})
	require.NoError(t, f.client.MoveBranch(ctx, repo, "topic", pull.Head, next))
	ok(f.client.Pull(ctx, f.pull))
	ok(f.client.Pull(ctx, f.As("stranger").Open(fakegithub.NewPull{Head: "stranger:topic"})))

	sent := map[string]bool{}
	for _, request := range f.Requests() {
		sent[request.Operation] = true
	}
	delete(sent, "")
	assert.ElementsMatch(t, append(declaredOperations(t), "Blobs"), slices.Collect(maps.Keys(sent)))
}
