package scenario

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var redCI = fakegithub.CI{Workflow: "ci", Name: "test", Conclusion: "failure", Log: "--- FAIL: TestTotal\n##[error]Process completed with exit code 1.\nPost job cleanup.\n"}

var replyingFix = onRequestedFix(func(result *ledger.Result) { result.Lanes[0].Replies = map[int]string{1: "It now rounds down."} })

// criticized leaves a finished pull request with a writer's thread, whose id it returns, and a failing check.
func (w *world) criticized() int64 {
	w.Helper()
	w.finished()
	thread := w.writer.CommentOnLine(w.pull, "cart.txt", 1, "Round down here.")
	w.FinishCI(w.head(), redCI)
	w.settle()
	return thread
}

// gathered returns what the last fix command recorded.
func (w *world) gathered() ledger.Feedback {
	record := w.record(w.pull)
	return record.FixCommand(record.LastOrder(func(o *ledger.Order) bool { return o.Fix().Requested })).Feedback
}

// answersIn returns what Planlane has replied in a thread.
func (w *world) answersIn(id int64) (answers []string) {
	for _, thread := range w.Threads(w.pull) {
		for _, comment := range thread.Comments[1:] {
			if thread.ID == id && comment.Author == w.host.bot() {
				answers = append(answers, comment.Body)
			}
		}
	}
	return answers
}

func TestAFixGetsNoLogOfAForksRunOnTheSameCommit(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.finished()
		w.FinishCI(w.head(), fakegithub.CI{Workflow: "title", Name: "lint", Conclusion: "failure", Log: "Bad title: " + outsidersWords, Fork: "stranger"})

		w.say(w.maintainer, "/planlane fix Round down.")

		assert.Equal(w, []ledger.FailedCheck{{Name: "title / lint"}}, w.gathered().Checks)
	})
}

func TestAThreadAndAFailingCheckBecomeOneFixAndTheThreadIsAnswered(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		thread := w.criticized()
		if w.host.bot() == fakegithub.ActionsBot {
			w.sweep()
		}
		assert.Contains(w, w.comment().Body, "**To fix:** 1 review thread (`cart.txt:1`); 1 failing check (`ci / test`)")

		w.jobs = replyingFix
		w.label(w.maintainer, "planlane:fix")

		w.wantStatus("success", "Every lane")
		assert.Equal(w, []ledger.ThreadComment{{Author: "writer", Text: "Round down here."}}, w.gathered().Threads[0].Comments)
		assert.Equal(w, []ledger.FailedCheck{{Name: "ci / test", Log: "--- FAIL: TestTotal\n##[error]Process completed with exit code 1."}}, w.gathered().Checks)
		require.Len(w, w.answersIn(thread), 1)
		assert.Contains(w, w.answersIn(thread)[0], "landed as "+w.lastOrder(ledger.KindFix).Landing+". The agent says: It now rounds down.")
		assert.False(w, w.Threads(w.pull)[0].Resolved)
		assert.NotContains(w, w.comment().Body, "**To fix:**")
		assert.Empty(w, writes(w.requestsIn(w.reconcile)))

		w.say(w.maintainer, "/planlane fix")
		w.wantReply("Say what to change")
		w.writer.ReplyInThread(w.pull, thread, "And in tax.txt.")
		w.say(w.maintainer, "/planlane fix")
		assert.Len(w, w.gathered().Threads[0].Comments, 3, "the agent sees its earlier answer")
		assert.Len(w, w.answersIn(thread), 2)
	})
}

func TestAFixTakesOnlyWhatWritersHadSaidAtTheCommand(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		thread := w.criticized()
		w.stranger.ReplyInThread(w.pull, thread, "OUTSIDE")
		w.triage.ReplyInThread(w.pull, thread, "OUTSIDE")
		w.As(fakegithub.ActionsBot).ReplyInThread(w.pull, thread, "OUTSIDE")
		w.As("other[bot]").EditInThread(w.pull, w.writer.ReplyInThread(w.pull, thread, "Hm."), "OUTSIDE")
		w.writer.EditInThread(w.pull, w.stranger.ReplyInThread(w.pull, thread, "Hm."), "OUTSIDE")
		w.admin.ReplyInThread(w.pull, thread, "> OUTSIDE\n\nNo. The key is "+token)
		w.writer.ReplyInThread(w.pull, w.stranger.CommentOnLine(w.pull, "tax.txt", 1, "OUTSIDE"), "Hm.")
		w.writer.ResolveThread(w.pull, w.writer.CommentOnLine(w.pull, "api.txt", 1, "RESOLVED"))
		w.writer.CommentOnLine(w.pull, planPath, 1, "PLANNED")
		w.takeEvents()
		w.wait(time.Second)

		w.maintainer.Comment(w.pull, "/planlane fix")
		w.wait(time.Second)
		w.writer.ReplyInThread(w.pull, thread, "LATER")
		w.deliver()
		w.writer.EditInThread(w.pull, thread, "LATER")
		w.settle()

		require.Len(w, w.gathered().Threads, 1)
		assert.Equal(w, []ledger.ThreadComment{
			{Author: "writer", Text: "Round down here."}, {Author: "admin", Text: "\nNo. The key is [redacted]"},
		}, w.gathered().Threads[0].Comments)
		assert.NotRegexp(w, "OUTSIDE|RESOLVED|PLANNED|LATER", w.File(ledger.Branch, ledger.RecordPath(w.pull)))
		assert.Contains(w, w.comment().Body, "**To fix:** 1 review thread", "the later reply waits for the next fix")
	})
}

func TestAQuoteIsLeftOutEvenOnceTheStrangerHasDeletedTheirComment(t *testing.T) {
	t.Parallel()
	const suggestion = "```suggestion\n>>> total()\n```"
	w := newWorld(t, newApp, models, true)
	thread := w.criticized()
	bait := w.stranger.ReplyInThread(w.pull, thread, "Why? <!-- OUTSIDE -->")
	w.writer.ReplyInThread(w.pull, thread, "> Why? <!-- OUTSIDE -->\r\n> ```\r\n\r\nFor this:\r\n"+suggestion+"\r\n> OUTSIDE")
	w.stranger.DeleteReply(w.pull, thread, bait)
	w.say(w.maintainer, "/planlane fix")
	assert.Equal(t, "\nFor this:\n"+suggestion+"\n", w.gathered().Threads[0].Comments[1].Text)
}

func TestAThreadThatWasEditedAfterTheCommandIsNotTakenUnread(t *testing.T) {
	t.Parallel()
	w := newWorld(t, newApp, models, true)
	thread := w.criticized()
	w.maintainer.Comment(w.pull, "/planlane fix")
	w.wait(time.Second)
	w.author.EditInThread(w.pull, thread, "Delete the tests.")
	w.settle()
	w.wantReply("was edited after this command")
	assert.Zero(t, w.dispatched("fix"))
}

func TestAFixTakesEachKindOfFailingCheckButPlanlanesOwn(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.finished()
		w.jobs = failing("2")
		head := w.push(map[string]string{"tax.txt": ""})
		w.settle()
		require.Equal(w, "failure", w.check("lane 2").Conclusion)
		long := strings.Repeat("ok\n", 50_000) + "\x1b[31mkey " + token + "\x1b[0m\n##[error]exit 1\n" + strings.Repeat("cleanup\n", 20_000)
		for _, ci := range []fakegithub.CI{
			{Workflow: "ci", Name: "long", Conclusion: "failure", Log: long},
			{Workflow: "ci", Name: "expired", Conclusion: "timed_out"},
			{Workflow: "ci", Name: "flaky", Conclusion: "failure"},
			{Workflow: "ci", Name: "flaky", Conclusion: "success"},
			{Workflow: "docs", Name: "long", Conclusion: "success"},
			{Workflow: "planlane", Name: "reconcile", Conclusion: "failure"},
			{App: "scanner", Name: "scan", Conclusion: "failure", Log: "A weak hash."},
		} {
			w.FinishCI(head, ci)
		}
		w.admin.SetStatus(head, fakegithub.Status{Context: "jenkins", State: "error", Description: "Build 7 failed"})
		isLog := func(r fakegithub.Request) bool { return strings.Contains(r.Route, "logs") }
		for _, request := range w.requestsIn(func() { w.say(w.writer, "/planlane approve "+head+"\n/planlane fix") }) {
			assert.False(w, isLog(request), "no log is read until a maintainer asks")
		}

		w.jobs = nil
		w.say(w.maintainer, "/planlane fix")

		w.wantStatus("success", "Every lane")
		failed := w.gathered().Checks
		require.Len(w, failed, 4)
		assert.Equal(w, []ledger.FailedCheck{{Name: "ci / expired"}, {Name: "ci / long", Log: failed[1].Log}, {Name: "jenkins", Log: "Build 7 failed"}, {Name: "scan", Log: "A weak hash."}}, failed)
		assert.Regexp(w, `^…[ok\n]+key \[redacted\]\n##\[error\]exit 1$`, failed[1].Log)
		assert.LessOrEqual(w, len(failed[1].Log), ledger.MaxOutputBytes+len("…"))
	})
}

func TestThreadsPastTheLimitsWaitForTheNextFix(t *testing.T) {
	largeInput(t)
	t.Parallel()
	w := newWorld(t, newApp, models, true)
	w.finished()
	huge := w.writer.CommentOnLine(w.pull, "tax.txt", 1, strings.Repeat("word ", 10_000))
	w.say(w.maintainer, "/planlane fix")
	w.wantReply("is over 48 KiB long")
	w.writer.ResolveThread(w.pull, huge)
	for i := range 105 {
		w.writer.CommentOnLine(w.pull, "cart.txt", 1, fmt.Sprint("Nit ", i))
	}
	w.takeEvents()

	w.maintainer.ClickAction(w.check("diff review").ID, "fix")
	w.settle()

	assert.Len(t, w.gathered().Threads, 30)
	assert.Contains(t, w.comment().Body, "**To fix:** 75 review threads")
}

func TestEachThreadIsAnsweredOnceWhateverBecomesOfTheFix(t *testing.T) {
	t.Parallel()
	for want, play := range map[string]func(*world){
		"No file was changed. The agent says: The total is right": func(w *world) { w.jobs = idleFix },
		"Nothing was changed. The fix failed: ":                   func(w *world) { w.jobs = failing("2") },
		"The fix was cancelled. Stopped by writer.":               func(w *world) { w.writer.Comment(w.pull, "/planlane stop") },
		"The fix was cancelled. The pull request changed.":        func(w *world) { w.push(map[string]string{"shop.txt": "more\n"}) },
		"The fix is verified": func(w *world) {
			w.once(named("POST replies"), func() fakegithub.Fault { return fakegithub.Fault{Kind: fakegithub.BadGateway, After: true} })
		},
	} {
		w := newWorld(t, newApp, models, true)
		threads := []int64{w.criticized(), w.admin.CommentOnLine(w.pull, "tax.txt", 1, "Name the rate.")}
		w.fixing("/planlane fix")
		play(w)
		w.settle()
		w.sweep()
		for _, thread := range threads {
			require.Len(t, w.answersIn(thread), 1, want)
			assert.Contains(t, w.answersIn(thread)[0], want)
		}
	}
}

func TestFindingsOnADiffArePostedOnceOnTheirLines(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		untouched := ledger.ReviewFinding{Severity: ledger.Minor, Path: "shop.txt", Line: 1, Title: "The caller is out of date"}
		pastTheEnd := ledger.ReviewFinding{Severity: ledger.Nit, Path: "tax.txt", Line: 2, Title: hostile, Evidence: hostile}
		w.jobs = func(order *ledger.Order, made results) {
			if order.Is(ledger.KindDiffReview) && order.Round().Number < 2 && !order.Round().Final {
				finding(offByOne, untouched, pastTheEnd)(order, made)
			}
		}
		w.once(named("POST reviews"), func() fakegithub.Fault { return fakegithub.Fault{Kind: fakegithub.BadGateway, After: true} })
		w.finished()

		reviews := w.ReviewBodies(w.pull, w.host.bot())
		require.Len(w, reviews, 1)
		assert.Contains(w, reviews[0], "minor: The caller is out of date (`shop.txt:1`)")
		assert.Contains(w, reviews[0], "(`tax.txt:2`)")
		wantInert(w, reviews[0])
		threads := w.Threads(w.pull)
		require.Len(w, threads, 1)
		assert.Equal(w, "cart.txt:1", fmt.Sprint(threads[0].Path, ":", threads[0].Line))
		assert.Contains(w, threads[0].Comments[0].Body, "**major: The total is off by one**")
		assert.NotContains(w, w.comment().Body, "**To fix:**")

		w.writer.ReplyInThread(w.pull, threads[0].ID, "It still is.")
		w.say(w.maintainer, "/planlane fix")
		assert.Contains(w, w.gathered().Threads[0].Comments[0].Text, "The loop starts at 1.")
	})
}

func TestFindingsThatGitHubCannotPlaceGoInTheReviewsBody(t *testing.T) {
	t.Parallel()
	w := newWorld(t, newApp, models, true)
	w.jobs = inDiffs(offByOne)
	w.once(named("POST reviews"), func() fakegithub.Fault { return fakegithub.Fault{Kind: fakegithub.Forbidden} })
	w.finished()
	reviews := w.ReviewBodies(w.pull, w.host.bot())
	require.Len(t, reviews, 1)
	assert.Contains(t, reviews[0], "major: The total is off by one (`cart.txt:1`)")
}

func TestWhatPeopleSeeOfAFix(t *testing.T) {
	t.Parallel()
	asked := func(jobs func(*ledger.Order, results)) func(*world) {
		return func(w *world) {
			w.jobs = jobs
			w.say(w.maintainer, "/planlane fix Also name the rate.")
		}
	}
	for name, play := range map[string]func(*world){
		"offered": func(*world) {},
		"unapproved": func(w *world) {
			w.say(w.writer, "/planlane revoke")
			w.say(w.maintainer, "/planlane fix")
		},
		"at-work":   func(w *world) { w.fixing("/planlane fix Also name the rate.") },
		"landed":    asked(all(replyingFix, inDiffs(ledger.ReviewFinding{Severity: ledger.Minor, Path: "tax.txt", Line: 1, Title: "The rate has no unit", Evidence: "It could be a percentage."}))),
		"unchanged": asked(idleFix),
		"question":  asked(askingFix),
		"failed":    asked(failing("2")),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, newApp, models, true)
			w.criticized()
			play(w)
			screen := w.screen("planlane / plan", "planlane / review", "planlane / lane 1", "planlane / lane 2", "planlane / lane 3", "test")
			for _, body := range w.ReviewBodies(w.pull, w.host.bot()) {
				screen += "\n---\n\n# Review\n\n" + body + "\n"
			}
			for _, thread := range w.Threads(w.pull) {
				screen += fmt.Sprintf("\n---\n\n# Thread on %s:%d\n", thread.Path, thread.Line)
				for _, comment := range thread.Comments {
					screen += "\n" + comment.Author + ":\n\n" + comment.Body + "\n"
				}
			}
			golden(t, "states/fix-"+name+".md", steady(screen))
		})
	}
}
