package scenario

import (
	"strings"
	"testing"

	"planlane/checks"
	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyARuleThatStopsPushesKeepsLanesOffABranch(t *testing.T) {
	for rule, runs := range map[string]int{"non_fast_forward": 1, "merge_queue": 0} {
		t.Run(rule, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.approved()
				w.InheritRule("Everywhere", rule)
				w.say(w.maintainer, "/planlane wave")
				assert.Len(w, w.landings(), runs)
			})
		})
	}
}

func TestTheCommentSaysThatAConflictSilencesLabels(t *testing.T) {
	w := newWorld(t, newAction, models, false)
	w.reviewed()
	w.SetMergeable(w.pull, "CONFLICTING")
	w.label(w.writer, "planlane:approve")
	require.False(t, w.isApproved())

	w.sweep()
	assert.True(t, w.isApproved())
	assert.Contains(t, w.comment().Body, "conflicts with `main`")

	w.SetMergeable(w.pull, "UNKNOWN")
	assert.Empty(t, writes(w.requestsIn(w.reconcile)), "the base has moved again")
	w.push(map[string]string{"shop.txt": "resolved\n"})
	w.settle()
	assert.NotContains(t, w.comment().Body, "conflicts with")
}

func TestTheLedgerIsNotBuiltOrDeployed(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.approved()
		for _, commit := range w.commits(ledger.Branch) {
			assert.Contains(w, commit.Message, "[skip ci]")
			assert.JSONEq(w, `{"git": {"deploymentEnabled": false}}`, w.File(commit.SHA, "vercel.json"))
		}
	})
}

func TestEachLayerOfAStackGetsTheWorstVerdictUpToIt(t *testing.T) {
	bothHosts(t, "merge: approved\n", func(w *world) {
		w.open(map[string]string{planPath: twoWaves})
		layers := []int{w.pull}
		base := branch
		for _, name := range []string{"middle", "top", "unlinked"} {
			w.author.Push(name, fakegithub.Change{Parent: base, Files: map[string]string{name: ""}})
			layers = append(layers, w.author.Open(fakegithub.NewPull{Head: name, Base: base}))
			base = name
		}
		w.Stack(layers[:3]...)
		states := func() (states []string) {
			w.settle()
			for _, name := range []string{branch, "middle", "top", "unlinked"} {
				states = append(states, w.Status(name, checks.StatusContext).State)
			}
			return states
		}
		assert.Equal(w, []string{"pending", "pending", "pending", ""}, states())
		assert.Contains(w, w.Status("top", checks.StatusContext).Description, "#1: Waiting for approval")
		w.writer.Comment(w.pull, "/planlane approve "+w.head())
		assert.Equal(w, []string{"success", "success", "success", ""}, states())
		assert.Empty(w, writes(w.requestsIn(w.sweep)))
		w.writer.Comment(w.pull, "/planlane revoke")
		assert.Equal(w, []string{"pending", "pending", "pending", ""}, states())
	})
}

func TestCommitsFollowTheRepositorysConventions(t *testing.T) {
	const signOff = "Signed-off-by: Bot <bot@example.com>"
	bothHosts(t, models, func(w *world) {
		w.approved()
		w.configure(models + "commits: {type: chore, trailers: ['" + signOff + "']}\n")
		w.say(w.maintainer, "/planlane wave")
		message := w.commits(w.head())[0].Message
		assert.True(w, strings.HasPrefix(message, "chore(PLAN): wave 1 complete"), message)
		assert.Regexp(w, `\nPlanlane-Base: \w+\n`+signOff+`\n?$`, message)
	})
}

func TestAForkCannotHoldBackAnothersCommit(t *testing.T) {
	bothHosts(t, "merge: approved\nbranches: [main, release]\n", func(w *world) {
		w.approved()
		check := w.check("plan").ID
		w.stranger.Reset("stranger:twin", branch)
		twin := w.stranger.Open(fakegithub.NewPull{Head: "stranger:twin"})
		w.settle()
		w.wantStatus("success", "Approved")
		assert.Equal(w, check, w.check("plan").ID)
		assert.Contains(w, w.Comments(twin)[0].Body, "decided by pull request 1")

		// Into another branch it is another merge, which nobody has approved.
		w.admin.Reset("release", "main")
		w.stranger.Retarget(twin, "release")
		w.settle()
		w.sweep()
		w.wantStatus("pending", "#2")
		assert.Contains(w, w.comment().Body, "blocked by pull request 2")

		w.stranger.Retarget(twin, "main")
		w.settle()
		w.wantStatus("success", "Approved")
		w.author.Close(w.pull)
		w.settle()
		w.wantStatus("pending", "approval")
	})
}
