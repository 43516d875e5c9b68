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

func TestAPullRequestWithNoPlanGetsTheStatusAndNothingElse(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.open(map[string]string{"shop.txt": "a fix\n"})
		requests := w.requestsIn(w.settle)
		w.wantStatus("success", "no plan")
		assert.LessOrEqual(w, len(requests), 2)
		assert.Empty(w, w.Checks(w.head()))
		assert.Empty(w, w.Comments(w.pull))
		assert.Empty(w, w.Head(ledger.Branch))

		w.say(w.writer, "/planlane run")
		assert.Equal(w, "confused", w.reaction(w.say(w.writer, "/planlane approve")))
		assert.Len(w, w.replies(), 1)
		w.wantReply("no plan")
	})
}

func TestOnlyANewDigestGates(t *testing.T) {
	for name, change := range map[string]struct {
		fakegithub.Change
		gates bool
	}{
		"ticking":        {fakegithub.Change{Files: map[string]string{planPath: strings.ReplaceAll(twoWaves, "[ ]", "[x]")}}, false},
		"archiving":      {fakegithub.Change{Delete: []string{planPath}, Files: map[string]string{"docs/plans/done/coupons.md": twoWaves}}, false},
		"deleting":       {fakegithub.Change{Delete: []string{planPath}}, false},
		"prose":          {fakegithub.Change{Files: map[string]string{"docs/plans/hopes.md": "# Hopes\n\nCoupons, one day.\n"}}, false},
		"rewording":      {fakegithub.Change{Files: map[string]string{planPath: strings.Replace(twoWaves, "Write it", "Wreck it", 1)}}, true},
		"a changed copy": {fakegithub.Change{Files: map[string]string{"docs/plans/again.md": twoWaves + "\nAgain.\n"}}, true},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, "merge: approved\n", func(w *world) {
				w.admin.Push("main", fakegithub.Change{Files: map[string]string{planPath: twoWaves}})
				w.author.Push(branch, change.Change)
				w.pull = w.author.Open(fakegithub.NewPull{Head: branch})
				w.settle()
				assert.Equal(w, change.gates, w.status().State == "pending", w.status().Description)
				assert.Equal(w, change.gates, len(w.own()) > 0)
			})
		})
	}
}

func TestABrokenPlanFailsItsCheckOnItsLine(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		colliding := "{\"goal\": \"Coupons\", \"layers\": [{\"layer\": 0, \"lanes\": [\n" +
			"  {\"id\": \"a\", \"files\": [\"cart.txt\"], \"verify\": \"test -s cart.txt\", \"model_hint\": \"breadth\"},\n" +
			"  {\"id\": \"b\", \"files\": [\"cart.txt\"], \"verify\": \"test -s cart.txt\"}\n]}]}\n"
		w.open(map[string]string{".thunderkit/plan.json": colliding})
		w.settle()
		w.say(w.maintainer, "/planlane approve\n/planlane run\n/planlane review")
		w.wantStatus("failure", ".thunderkit/plan.json:3")
		check := w.check("plan")
		assert.Equal(w, "failure", check.Conclusion)
		require.NotEmpty(w, check.Annotations)
		assert.Equal(w, []any{3, "overlap"}, []any{check.Annotations[0].StartLine, check.Annotations[0].Title})
		assert.Contains(w, check.Summary, "```diff")
		assert.Empty(w, w.Runs())
	})
}

func TestThePlanCheckNotesAnotherOpenPlanOnTheSamePaths(t *testing.T) {
	bothHosts(t, "", func(w *world) {
		w.reviewed()
		first := w.pull
		w.writer.Push("tax", fakegithub.Change{Files: map[string]string{planPath: task("2", "tax.txt", "none")}})
		w.pull = w.writer.Open(fakegithub.NewPull{Head: "tax"})
		w.settle()
		assert.Contains(w, w.check("plan").Summary, "the plan of pull request 1 can both write tax.txt")
		w.wantStatus("success", "plan check passed")

		w.author.Close(first)
		w.takeEvents()
		w.sweep()
		w.reconcile()
		assert.NotContains(w, w.check("plan").Summary, "pull request 1")
	})
}

func TestOnlyGatedBranchesGetTheStatus(t *testing.T) {
	bothHosts(t, "branches: [main, 'release/*']\n", func(w *world) {
		w.admin.Reset("stack", "main")
		w.admin.Reset("release/1", "main")
		w.push(map[string]string{planPath: twoWaves})
		w.pull = w.author.Open(fakegithub.NewPull{Head: branch, Base: "stack"})
		w.settle()
		assert.Empty(w, w.Statuses(w.head()))
		assert.Equal(w, "success", w.check("plan").Conclusion)
		w.author.Retarget(w.pull, "release/1")
		w.settle()
		w.wantStatus("success", "plan check passed")
	})
}

func TestACommitGetsTheWorstVerdictOfThePullRequestsThatShareIt(t *testing.T) {
	bothHosts(t, "merge: approved\nbranches: [main, release]\n", func(w *world) {
		w.reviewed()
		w.admin.Reset("release", branch)
		w.admin.Reset("ungated", branch)
		w.push(map[string]string{"shop.txt": "more\n"})
		w.author.Reset("twin", branch)
		twin := w.author.Open(fakegithub.NewPull{Head: "twin", Base: "ungated"})
		w.settle()
		w.wantStatus("pending", "approval")
		w.author.Retarget(twin, "release")
		w.settle()
		w.wantStatus("pending", "#1: Waiting for approval")
		for _, status := range w.Statuses(w.head()) {
			assert.NotEqual(w, "success", status.State)
		}
		assert.Empty(w, writes(w.requestsIn(w.reconcile)))

		w.author.Close(w.pull)
		w.settle()
		w.wantStatus("success", "no plan")
		w.author.Reopen(w.pull)
		w.settle()
		w.wantStatus("pending", "approval")
	})
}

func TestTwoPlansOnOneCommitComeToRest(t *testing.T) {
	bothHosts(t, "merge: approved\n", func(w *world) {
		w.reviewed()
		w.author.Reset("twin", branch)
		twin := w.author.Open(fakegithub.NewPull{Head: "twin"})
		w.settle()
		assert.Empty(w, writes(w.requestsIn(w.sweep)))
		w.say(w.writer, "/planlane approve")
		w.wantStatus("pending", "#2")
		w.writer.Comment(twin, "/planlane approve")
		w.settle()
		w.wantStatus("success", "Approved")
	})
}

func TestAMergeQueueCommitGetsItsMembersVerdicts(t *testing.T) {
	bothHosts(t, "merge: approved\n", func(w *world) {
		w.approved()
		w.writer.Push("fix", fakegithub.Change{Files: map[string]string{"shop.txt": "a fix\n"}})
		plain := w.writer.Open(fakegithub.NewPull{Head: "fix"})
		w.maintainer.Enqueue(w.pull)
		w.maintainer.Enqueue(plain)
		states := func() (states []string) {
			w.settle()
			for _, entry := range w.Queue("main") {
				states = append(states, w.Status(entry.Commit, checks.StatusContext).State)
			}
			return states
		}
		assert.Equal(w, []string{"success", "success"}, states())
		w.writer.Comment(w.pull, "/planlane revoke")
		assert.Equal(w, []string{"pending", "pending"}, states(), "the second commit holds the first pull request too")

		w.maintainer.Dequeue(w.pull)
		w.takeEvents()
		w.sweep()
		assert.Equal(w, []string{"success"}, states())
	})
}

func TestAForkIsCheckedAndApprovedButNeverRun(t *testing.T) {
	bothHosts(t, models+"merge: approved\n", func(w *world) {
		w.stranger.Push("stranger:idea", fakegithub.Change{Files: map[string]string{planPath: twoWaves}})
		w.pull = w.stranger.Open(fakegithub.NewPull{Head: "stranger:idea"})
		w.settle()
		w.say(w.writer, "/planlane review")
		w.say(w.writer, "/planlane approve "+w.head()[:12])
		w.wantReply("give all of it")
		w.writer.Review(w.pull, "APPROVED")
		w.settle()
		w.label(w.maintainer, "planlane:run")
		w.wantReply("never run for a fork")
		w.wantStatus("success", "Approved by writer")
		assert.Zero(w, w.dispatched("lanes"))
	})
}

func TestLanesNeverLandOnABranchThatIsNotThePullRequestsOwn(t *testing.T) {
	for name, arrange := range map[string]struct {
		do   func(*world)
		says string
	}{
		"protected": {func(w *world) { w.Protect(branch) }, "protected"},
		"shared": {func(w *world) {
			w.admin.Reset("stack", "main")
			w.writer.Open(fakegithub.NewPull{Head: branch, Base: "stack", Draft: true})
		}, "same head branch"},
		"default": {func(w *world) {
			w.admin.Reset("release", "main")
			w.admin.Push("main", fakegithub.Change{Files: map[string]string{planPath: twoWaves}})
			w.pull = w.author.Open(fakegithub.NewPull{Head: "main", Base: "release"})
		}, "Lanes never land on main"},
		"closed":    {func(w *world) { w.author.Close(w.pull) }, "closed"},
		"no models": {func(w *world) { w.configure("merge: checked\n") }, "executors and reviewers"},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.reviewed()
				arrange.do(w)
				w.settle()
				w.say(w.writer, "/planlane approve "+w.head())
				w.say(w.maintainer, "/planlane run")
				w.wantReply(arrange.says)
				assert.Zero(w, w.dispatched("lanes"))
			})
		})
	}
}

func TestABranchThatBecomesProtectedGetsNoLanding(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.running()
		w.Protect(branch)
		assert.Empty(w, filter(w.requestsIn(w.settle), named("MoveBranch")))
		w.wantStatus("failure", "protected")
	})
}

func TestClosingCancelsTheRunAndReopeningResumesIt(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.running()
		run := w.queued()[0]
		w.StartRun(run.ID)
		w.author.Close(w.pull)
		w.settle()
		assert.True(w, w.Run(run.ID).CancelRequested)
		assert.Contains(w, w.nextStep(), "Closed")
		assert.Empty(w, w.File(ledger.Branch, ledger.ClaimPath(w.pull)))
		assert.Empty(w, writes(w.requestsIn(w.reconcile)))

		w.author.Reopen(w.pull)
		w.settle()
		w.wantStatus("success", "Every lane")
		w.maintainer.Merge(w.pull)
		w.settle()
		assert.Contains(w, w.nextStep(), "Merged")
		assert.NotContains(w, w.comment().Body, "/planlane", "a merged pull request takes no command")
		w.wantStatus("success", "Every lane")
	})
}

func filter(requests []fakegithub.Request, match func(fakegithub.Request) bool) (matched []fakegithub.Request) {
	for _, request := range requests {
		if match(request) {
			matched = append(matched, request)
		}
	}
	return matched
}
