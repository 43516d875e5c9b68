package scenario

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/internal/reconcile"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQuotedCommandsAreIgnoredAtNoCost(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.reviewed()
		for _, body := range []string{
			"> /planlane approve", "```\n/planlane approve\n```", "    /planlane approve", "<!--\n/planlane approve\n-->",
			"Thanks!\n\nOn Monday, planlane <bot@example.com> wrote:\n\n/planlane approve", "Should I `/planlane approve`?",
		} {
			assert.Empty(w, w.requestsIn(func() { w.say(w.writer, body) }), body)
		}
		w.reconcile()
		assert.False(w, w.isApproved())
	})
}

func TestCommandsAsPeopleTypeThem(t *testing.T) {
	for _, body := range []string{"Fine by me.\r\n/planlane approve\r\n", "/planlane approve  ", "/Planlane APPROVE", "/planlane\u00a0approve\u00a0"} {
		t.Run(body, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.reviewed()
				assert.Equal(w, "+1", w.reaction(w.say(w.writer, body)))
				assert.True(w, w.isApproved())
			})
		})
	}
}

func TestARefusalSaysWhy(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.reviewed()
		for _, refused := range []struct {
			who        fakegithub.Person
			body, says string
		}{
			{w.writer, "/planlane aprove", `Did you mean "/planlane approve"?`},
			{w.writer, "/planlane approve 1234567", "not the current revision"},
			{w.writer, "/planlane run", "needs maintain access"},
			{w.writer, "/planlane review", "not paid for twice"},
			{w.triage, "/planlane stop", "needs write access"},
			{w.author, "/planlane approve", "author of a pull request may not"},
			{w.maintainer, "/planlane use other.md", "Its own plans: PLAN.md"},
			{w.maintainer, "/planlane waive f-1 fine", "nothing to waive"},
			{w.maintainer, "/planlane dismiss", "The form is"},
		} {
			assert.Equal(w, "confused", w.reaction(w.say(refused.who, refused.body)), refused.body)
			w.wantReply(refused.says)
		}
		w.label(w.triage, "planlane:run")
		w.wantReply("needs maintain access")
		assert.Empty(w, w.Pull(w.pull).Labels)

		w.writer.DeleteComment(w.own()[1].ID)
		assert.Empty(w, writes(w.requestsIn(w.settle)), "a reply that was deleted is not posted again")
	})
}

func TestAnOutsiderCannotFloodThePullRequest(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.reviewed()
		for range 8 {
			w.say(w.stranger, "/planlane run")
		}
		assert.Len(w, w.replies(), 3)
		assert.Empty(w, writes(w.requestsIn(func() { w.say(w.stranger, "/planlane run") })))
	})
}

func TestTheDispatchRoleCanBeLowered(t *testing.T) {
	bothHosts(t, models+"dispatch: write\n", func(w *world) {
		w.approved()
		w.say(w.writer, "/planlane run")
		w.wantStatus("success", "Every lane")
	})
}

func TestALabelThatCouldNotBeRemovedRunsOneWave(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.approved()
		w.Intercept(func(r fakegithub.Request) fakegithub.Fault {
			if named("DELETE labels")(r) {
				return fakegithub.Fault{Kind: fakegithub.Dropped}
			}
			return fakegithub.Fault{}
		})
		w.maintainer.Label(w.pull, "planlane:wave")
		require.Error(w, w.host.reconcile(w.pull))
		require.Error(w, w.host.handle(w.takeEvents()[0]))
		_ = w.work(w.queued()[0])
		require.Error(w, w.host.reconcile(w.pull))
		w.Intercept(nil)
		w.sweep()
		assert.Empty(w, w.Pull(w.pull).Labels)
		assert.Equal(w, 1, w.dispatched("lanes"))
		assert.Len(w, w.landings(), 1)
	})
}

func TestAFindingBlocksUntilItIsWaived(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = finding(blocker, ledger.ReviewFinding{Severity: ledger.Nit, Path: planPath, Line: 1, Title: "A vague title"})
		w.reviewed()
		w.wantStatus("failure", "1 blocker or major finding is open")
		annotations := w.check("review").Annotations
		require.Len(w, annotations, 2)
		assert.Equal(w, []any{planPath, 3, "failure"}, []any{annotations[0].Path, annotations[0].StartLine, annotations[0].Level})
		id, _, _ := strings.Cut(annotations[0].Title, ":")

		w.say(w.writer, "/planlane review")
		w.say(w.writer, "/planlane waive "+id+" fine")
		w.wantStatus("failure", "finding is open")
		w.say(w.maintainer, "/planlane waive "+id+" expiry comes next")
		w.wantStatus("success", "review passed")
		assert.Contains(w, w.File(ledger.Branch, ledger.ReviewPath(w.pull)), "maintainer: expiry comes next")
		assert.Equal(w, 1, w.dispatched("review"))

		w.push(map[string]string{planPath: twoWaves + "\nAnd more.\n"})
		w.jobs = finding(blocker, offByOne)
		w.settle()
		w.wantStatus("failure", "1 blocker or major finding is open")
		assert.NotContains(w, w.nextStep(), id, "the waiver lasts, and covers nothing else")
	})
}

func TestAReviewerThatDoesNotCountIsAskedAgainOnCommand(t *testing.T) {
	for name, spoil := range map[string]func(*ledger.Result){
		"an error":        func(r *ledger.Result) { r.Answers[1].Problem = "the provider answered 500" },
		"another model":   func(r *ledger.Result) { r.Answers[1].Usage.Observed = "claude-test" },
		"no model at all": func(r *ledger.Result) { r.Answers[1].Usage.Observed = "" },
		"no answer":       func(r *ledger.Result) { r.Answers = r.Answers[:1] },
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.jobs = onReview(spoil)
				w.reviewed()
				w.sweep()
				w.wantStatus("failure", "other-model")
				w.jobs = nil
				w.say(w.writer, "/planlane review")
				w.wantStatus("success", "review passed")
				orders := w.record(w.pull).Orders
				require.Len(w, orders, 2)
				assert.Equal(w, []string{"other-model"}, orders[1].Panel().Reviewers)
			})
		})
	}
}

func TestDraftsAndOutsidersGetAReviewOnlyOnCommand(t *testing.T) {
	for name, open := range map[string]func(*world) int{
		"draft": func(w *world) int {
			w.push(map[string]string{planPath: twoWaves})
			return w.author.Open(fakegithub.NewPull{Head: branch, Draft: true})
		},
		"fork": func(w *world) int {
			w.stranger.Push("stranger:idea", fakegithub.Change{Files: map[string]string{planPath: twoWaves}})
			return w.stranger.Open(fakegithub.NewPull{Head: "stranger:idea"})
		},
		"dependabot": func(w *world) int {
			bot := w.As("dependabot[bot]")
			bot.Push("dependabot/x", fakegithub.Change{Files: map[string]string{planPath: twoWaves}})
			return bot.Open(fakegithub.NewPull{Head: "dependabot/x"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.pull = open(w)
				w.settle()
				w.say(w.stranger, "/planlane review")
				assert.Zero(w, w.dispatched("review"))
				assert.Equal(w, "success", w.check("plan").Conclusion)
				w.wantStatus("pending", "start the review")
				w.say(w.writer, "/planlane review")
				w.wantStatus("success", "review passed")
			})
		})
	}
}

func TestADraftIsReviewedOnceItIsReady(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.push(map[string]string{planPath: twoWaves})
		w.pull = w.author.Open(fakegithub.NewPull{Head: branch, Draft: true})
		w.settle()
		w.author.SetDraft(w.pull, false)
		w.settle()
		w.wantStatus("success", "review passed")
	})
}

func TestAStoppedReviewDoesNotStartAgainByItself(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.open(map[string]string{planPath: twoWaves})
		w.deliver()
		w.say(w.writer, "/planlane stop")
		assert.Empty(w, w.paid)
		w.wantStatus("pending", "stopped")
		w.say(w.writer, "/planlane review")
		w.wantStatus("success", "review passed")
	})
}

func TestOneOfSeveralPlansIsChosen(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		const second = "docs/plans/tax.md"
		w.open(map[string]string{planPath: twoWaves, second: task("2", "tax.txt", "none")})
		w.settle()
		w.wantStatus("pending", "choose one")
		assert.Contains(w, w.check("plan").Summary, second)
		w.say(w.writer, "/planlane approve")
		w.wantReply("several plans")
		assert.Zero(w, w.dispatched("review"))

		w.say(w.maintainer, "/planlane use "+planPath)
		w.say(w.writer, "/planlane approve "+w.head())
		w.say(w.maintainer, "/planlane use ./"+second)
		w.say(w.maintainer, "/planlane run")
		w.wantStatus("pending", "approval")
		w.say(w.writer, "/planlane approve "+w.head())
		assert.Equal(w, []string{"plan(tax): Wave 1 complete — 2", "plan(tax): Completion summary"}, w.landings())

		w.push(map[string]string{planPath: twoWaves + task("4", "x.txt", "99")})
		w.settle()
		w.wantStatus("failure", "PLAN.md")
	})
}

func TestButtonsAreAliasesOfCommands(t *testing.T) {
	w := newWorld(t, newApp, models, false)
	w.jobs = onReview(func(r *ledger.Result) { r.Answers = nil })
	w.reviewed()
	w.jobs = failing("1")
	w.writer.RerunCheck(w.check("review").ID)
	w.settle()
	w.wantStatus("success", "review passed")

	stale := w.check("plan")
	w.configure(models + "setup: make tools\n")
	w.settle()
	w.writer.ClickAction(stale.ID, "approve")
	w.settle()
	w.wantReply("not on the current revision")

	plan := w.check("plan")
	require.Len(t, plan.Actions, 3)
	w.writer.ClickAction(plan.ID, "approve")
	w.writer.ClickAction(plan.ID, "wave")
	w.settle()
	w.wantReply("needs maintain access")
	w.maintainer.ClickAction(plan.ID, "wave")
	w.settle()
	w.wantStatus("failure", "Lane 1 failed")

	w.jobs = nil
	w.maintainer.RerunCheck(w.check("lane 1").ID)
	click := w.takeEvents()[0]
	for range 2 {
		require.NoError(t, w.host.handle(click))
		w.settle()
	}
	assert.Len(t, w.landings(), 1, "a click that is delivered twice counts once")
}

func TestAChangedPlanOrReviewerNeedsANewReview(t *testing.T) {
	for name, change := range map[string]func(*world){
		"plan":     func(w *world) { w.push(map[string]string{planPath: twoWaves + "\nAnd more.\n"}) },
		"reviewer": func(w *world) { w.configure(strings.Replace(models, "id: gpt-test", "id: gpt-test, effort: high", 1)) },
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.reviewed()
				change(w)
				w.deliver()
				w.wantStatus("pending", "review")
				assert.Equal(w, 2, w.dispatched("review"))
			})
		})
	}
}

func TestAPressThatArrivesLateDoesNotUndoAStop(t *testing.T) {
	w := newWorld(t, newApp, models, false)
	w.approved()
	w.maintainer.ClickAction(w.check("plan").ID, "run")
	var event reconcile.Event
	require.NoError(t, json.Unmarshal(w.takeEvents()[0].Payload(), &event))
	late, _ := event.Click("late", w.now())
	w.wait(time.Minute)
	w.say(w.writer, "/planlane stop")
	require.NoError(t, w.host.(appHost).pull(reconcile.Trigger{Pull: w.pull, Clicks: []command.Event{late}}))
	w.settle()
	w.wantReply("before the last stop")
	assert.Zero(t, w.dispatched("lanes"))
}
