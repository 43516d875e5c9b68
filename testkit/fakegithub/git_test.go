package fakegithub_test

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTreesAreBuiltByGitHubsRules(t *testing.T) {
	f := newFixture(t)
	base := f.app.want(200, "GET ~/git/commits/%s", f.head).Get("tree.sha").Str
	edit := func(status int, entry string) string {
		t.Helper()
		return f.app.want(status, `POST ~/git/trees {"base_tree":%q,"tree":[%s]}`, base, entry).Get("tree.#.path").Raw
	}
	assert.JSONEq(t, `[".github","README.md","cart.txt"]`, edit(201, `{"path":"docs/guide.md","mode":"100644","sha":null}`))
	edit(422, `{"path":"absent","mode":"100644","sha":null}`)
	edit(422, `{"path":"cart.txt","mode":"100644"}`)
	edit(422, `{"path":".git/config","mode":"100644","content":"a"}`)
	edit(422, "")
	assert.JSONEq(t, `["a"]`, f.app.want(201, `POST ~/git/trees {"tree":[{"path":"a","mode":"100644","content":"a"}]}`).Get("tree.#.path").Raw)

	const commit = `POST ~/git/commits {"message":"Again","tree":%q%s}`
	assert.True(t, f.app.want(201, commit, base, "").Get("verification.verified").Bool())
	assert.False(t, f.app.want(201, commit, base, `,"author":{"name":"a","email":"a@example.test"}`).Get("verification.verified").Bool())
	assert.False(t, f.person("writer").want(201, commit, base, "").Get("verification.verified").Bool())
}

func TestOnlyGraphQLMovesABranchByCompareAndSwap(t *testing.T) {
	f := newFixture(t)
	next := f.push(map[string]string{"tax.txt": "tax\n"})
	f.app.want(422, `PATCH ~/git/refs/heads/feature/topic {"sha":%q}`, f.head)
	f.As("author").Reset("feature/topic", "main")

	const move = `mutation { updateRefs(input: {repositoryId: "R_4242", refUpdates: [{name: "refs/heads/feature/topic", beforeOid: %q, afterOid: %q}]}) { clientMutationId } }`
	assert.True(t, f.app.graphQL(move, f.head, next).Get("errors").Exists())
	assert.Equal(t, f.Head("main"), f.Head("feature/topic"))
	f.app.want(200, `PATCH ~/git/refs/heads/feature/topic {"sha":%q}`, next)
}

func TestACommitOnAMovedBranchFailsInTwoWays(t *testing.T) {
	f := newFixture(t)
	commit := func() string {
		return f.app.graphQL(`mutation { createCommitOnBranch(input: {branch: {repositoryNameWithOwner: "acme/widgets", branchName: "feature/topic"},
			expectedHeadOid: %q, message: {headline: "Late"}}) { commit { oid } } }`, f.head).Get("errors.0.type").Str
	}
	f.Intercept(func(fakegithub.Request) fakegithub.Fault {
		f.Intercept(nil)
		f.push(map[string]string{"tax.txt": "tax\n"})
		return fakegithub.Fault{}
	})
	assert.Equal(t, "FORBIDDEN", commit())
	assert.Equal(t, "STALE_DATA", commit())
}

func TestAPullRequestsHeadMayLagItsBranch(t *testing.T) {
	f := newFixture(t)
	f.LagHead(1)
	next := f.push(map[string]string{"tax.txt": "tax\n"})
	heads := func() []any {
		return f.app.query("pullRequest(number: 1) { headRefOid headRef { target { oid } } }").Get("data.repository.pullRequest.[headRefOid,headRef.target.oid]").Value().([]any)
	}
	assert.Equal(t, []any{f.head, next}, heads())
	f.CatchUp(1)
	assert.Equal(t, []any{next, next}, heads())
}

func TestGitPushesAsWhoeverTheTokenNames(t *testing.T) {
	server := httptest.NewUnstartedServer(nil)
	g := fakegithub.New(t, fakegithub.Options{Files: map[string]string{"a": "a"}, Dir: t.TempDir(), URL: "http://" + server.Listener.Addr().String()})
	server.Config.Handler = g
	server.Start()
	t.Cleanup(server.Close)
	var pushers []string
	g.Subscribe(func(e fakegithub.Event) { pushers = append(pushers, e.Sender) })
	g.Protect("main")

	clone := t.TempDir()
	git := func(arguments ...string) error {
		command := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=writer", "-c", "user.email=writer@example.test"}, arguments...)...)
		command.Dir, command.Env = clone, append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
		return command.Run()
	}
	as := func(login string) string {
		return strings.Replace(g.GitURL(), "://", "://x:"+g.UserToken(login)+"@", 1)
	}
	require.NoError(t, git("clone", g.GitURL(), "."))
	require.NoError(t, git("commit", "--allow-empty", "--message", "Mine"))

	assert.Error(t, git("push", g.GitURL(), "HEAD:topic"))
	assert.Error(t, git("push", as("stranger"), "HEAD:topic"))
	assert.Error(t, git("push", as("writer"), "HEAD:main"))
	require.NoError(t, git("push", as("writer"), "HEAD:topic"))
	assert.Equal(t, "Mine\n", g.Log("topic")[0].Message)
	assert.Equal(t, []string{"writer"}, pushers)
}
