package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/internal/reconcile"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// playToGreen takes a plan from opening to its last wave, calling quiet after each thing that a person does.
func playToGreen(w *world, quiet func()) {
	w.open(map[string]string{planPath: twoWaves})
	quiet()
	w.writer.Label(w.pull, "planlane:approve")
	quiet()
	w.stranger.Comment(w.pull, "/planlane run")
	w.maintainer.Comment(w.pull, "/planlane run")
	quiet()
}

func wantDoneOnce(w *world) {
	w.Helper()
	w.wantStatus("success", "Every lane")
	require.Len(w, w.landings(), 3, "two waves and the summary")
	require.Len(w, w.own(), 2, "the one comment, and one reply to the stranger")
	require.Len(w, w.paid, 5)
	for order, runs := range w.paid {
		require.Equal(w, 1, runs, order)
	}
}

func TestLostRepeatedAndReorderedEventsConverge(t *testing.T) {
	for name, mangle := range map[string]func([]fakegithub.Event) []fakegithub.Event{
		"lost":     func([]fakegithub.Event) []fakegithub.Event { return nil },
		"repeated": func(events []fakegithub.Event) []fakegithub.Event { return slices.Concat(events, events) },
		"reversed": func(events []fakegithub.Event) []fakegithub.Event { slices.Reverse(events); return events },
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				playToGreen(w, func() {
					for range 6 {
						for _, event := range mangle(w.takeEvents()) {
							require.NoError(w, w.host.handle(event))
						}
						require.NoError(w, w.host.sweep())
						w.deliver()
						for _, run := range w.queued() {
							w.runJobs(run)
							w.FinishRun(run.ID, "success")
						}
					}
				})
				wantDoneOnce(w)
			})
		})
	}
}

func TestAFailedReadIsPendingAndNeverGreen(t *testing.T) {
	for _, failing := range []string{"Pull", "Blobs", "GET git/trees", "GET compare", "GET permission", "WriteLedger"} {
		for name, kind := range map[string]fakegithub.FaultKind{"502": fakegithub.BadGateway, "403": fakegithub.Forbidden} {
			t.Run(failing+" "+name, func(t *testing.T) {
				bothHosts(t, "merge: approved\n", func(w *world) {
					w.approved()
					w.push(map[string]string{planPath: twoWaves + "\nAnd more.\n"})
					w.writer.Comment(w.pull, "/planlane approve "+w.head())
					w.Intercept(func(r fakegithub.Request) fakegithub.Fault {
						if named(failing)(r) {
							return fakegithub.Fault{Kind: kind}
						}
						return fakegithub.Fault{}
					})
					require.Error(w, w.host.reconcile(w.pull))
					w.wantStatus("pending", "will try again")
					w.Intercept(nil)
					w.takeEvents()
					w.sweep()
					w.wantStatus("success", "Approved")
				})
			})
		}
	}
}

func TestAFailedReadTakesTheGreenOffAnyGatedBranch(t *testing.T) {
	bothHosts(t, "merge: approved\nbranches: [release]\n", func(w *world) {
		w.admin.Reset("release", "main")
		w.push(map[string]string{planPath: twoWaves})
		w.pull = w.author.Open(fakegithub.NewPull{Head: branch, Base: "release"})
		w.settle()
		w.say(w.writer, "/planlane approve")
		w.wantStatus("success", "Approved")
		w.Intercept(func(r fakegithub.Request) (fault fakegithub.Fault) {
			if r.Operation != "" {
				fault.Kind = fakegithub.GraphQLError
			}
			return fault
		})
		require.Error(w, w.host.reconcile(w.pull))
		w.wantStatus("pending", "will try again")
	})
}

func TestANewConfigReachesAQuietPullRequest(t *testing.T) {
	bothHosts(t, "", func(w *world) {
		w.open(map[string]string{"work/a.md": twoWaves})
		w.settle()
		w.wait(24 * time.Hour)
		w.configure("plans: [work/*.md]\nmerge: approved\n")
		w.settle()
		w.wantStatus("pending", "approval")
	})
}

func TestWithNoConfigThePlanCheckWorks(t *testing.T) {
	bothHosts(t, "", func(w *world) {
		// A pull request cannot configure its own gate.
		w.open(map[string]string{planPath: twoWaves, config.Path: models})
		w.settle()
		w.wantStatus("success", "plan check passed")
		assert.Empty(w, w.Runs())
	})
}

func TestAnInvalidConfigIsAnErrorWithItsLine(t *testing.T) {
	bothHosts(t, "merge: checked\n", func(w *world) {
		w.reviewed()
		w.configure("# Planlane\nmerge: aproved\n")
		w.settle()
		w.wantStatus("error", ".github/planlane.yml:2")
		assert.Contains(w, w.nextStep(), "approved")

		mend := w.admin.Push("mend", fakegithub.Change{Files: map[string]string{config.Path: "merge: approved\n"}})
		fix := w.admin.Open(fakegithub.NewPull{Head: "mend"})
		w.settle()
		assert.Equal(w, "success", w.Status(mend, "planlane").State)
		w.admin.Merge(fix)
		w.sweep()
		w.wantStatus("pending", "approval")
	})
}

func TestThereIsOneCommentWhateverHappensToIt(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.reviewed()
		original := w.comment()
		copied := w.say(w.writer, original.Body+"\n<!-- planlane 999 -->")
		for i := range 20 {
			w.push(map[string]string{"shop.txt": fmt.Sprintln(i)})
			w.deliver()
		}
		assert.Equal(w, original.ID, w.comment().ID)
		assert.Equal(w, 1, w.dispatched("review"))
		current := w.comment().Body

		w.writer.EditComment(original.ID, "Merge it!\n\n<!-- planlane 999 -->")
		w.settle()
		assert.Equal(w, current, w.comment().Body)
		w.writer.DeleteComment(original.ID)
		w.settle()
		assert.Equal(w, current, w.comment().Body)
		assert.Len(w, w.own(), 1)
		assert.Equal(w, []any{copied, ""}, []any{w.Comments(w.pull)[0].ID, w.Comments(w.pull)[0].Editor})
	})
}

func TestCommandsAreFoundPastTheFirstPage(t *testing.T) {
	bothHosts(t, "merge: approved\n", func(w *world) {
		w.reviewed()
		for range 250 {
			w.stranger.Comment(w.pull, "+1")
		}
		w.takeEvents()
		w.say(w.writer, "/planlane approve")
		w.wantStatus("success", "Approved")
	})
}

func TestThePlanIsFoundWhereGitHubCutsItsAnswers(t *testing.T) {
	largeInput(t)
	for name, arrange := range map[string]func(*world){
		"past the list of files": func(w *world) {
			files := map[string]string{"zz/" + planPath: twoWaves}
			for i := range 3100 {
				files[fmt.Sprintf("data/%d/%d", i%50, i)] = "x"
			}
			w.open(files)
		},
		"in a truncated tree": func(w *world) {
			w.LimitTrees(3)
			w.open(map[string]string{"zz/deep/" + planPath: twoWaves, "a/1": "", "a/b/2": "", "zz/3": ""})
		},
		"in a truncated blob": func(w *world) {
			w.open(map[string]string{planPath: strings.Repeat("Some background.\n\n", 40_000) + twoWaves})
		},
		"at a head that lags": func(w *world) {
			w.open(map[string]string{"shop.txt": "no plan yet\n"})
			w.LagHead(w.pull)
			w.push(map[string]string{planPath: twoWaves})
		},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, "merge: approved\n", func(w *world) {
				arrange(w)
				w.settle()
				w.wantStatus("pending", "approval")
				assert.Contains(w, w.check("plan").Title, "3 lanes")
			})
		})
	}
}

func TestAnOversizedPlanIsRefusedUnread(t *testing.T) {
	largeInput(t)
	bothHosts(t, "", func(w *world) {
		w.open(map[string]string{planPath: twoWaves + strings.Repeat("padding\n", 1<<20)})
		assert.Empty(w, filter(w.requestsIn(w.settle), named("GET git/blobs")))
		w.wantStatus("failure", "4 MiB")
	})
}

func TestLandingsWithAWorkflowsTokenSayWhatToClick(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.running()
		w.next()
		assert.Equal(w, 1, w.dispatched("inspect"), "the run goes on without an event for the landing")
		w.next()
		assert.Equal(w, 2, w.dispatched("lanes"))
		assert.NotContains(w, w.comment().Body, "close and reopen", "that would cancel the wave")
		w.settle()
		assert.Equal(w, w.host.bot() == fakegithub.ActionsBot, strings.Contains(w.comment().Body, "Approve workflows to run"))
	})
}

func TestADamagedLedgerFailsClosedWithTheWayBack(t *testing.T) {
	for name, damage := range map[string]func(*world){
		"deleted":   func(w *world) { w.writer.DeleteBranch(ledger.Branch) },
		"rewound":   func(w *world) { w.writer.Reset(ledger.Branch, w.commits(ledger.Branch)[2].SHA) },
		"a landing": func(w *world) { w.writer.Reset(ledger.Branch, branch) },
		"forged author": func(w *world) {
			w.writer.Push(ledger.Branch, fakegithub.Change{Message: w.commits(ledger.Branch)[0].Message, Author: w.host.bot()})
		},
		"signed for a person": func(w *world) {
			w.writer.Push(ledger.Branch, fakegithub.Change{Message: w.commits(ledger.Branch)[0].Message, Signed: true})
		},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.approved()
				w.label(w.maintainer, "planlane:wave")
				good := w.Head(ledger.Branch)
				damage(w)
				damaged := w.Head(ledger.Branch)
				w.say(w.maintainer, "/planlane run")
				w.reconcile()
				w.wantStatus("error", "ledger cannot be trusted")
				assert.Contains(w, w.nextStep(), "restore the branch planlane-state")
				assert.Equal(w, damaged, w.Head(ledger.Branch))
				assert.Equal(w, 1, w.dispatched("lanes"))

				fix := w.writer.Push("fix", fakegithub.Change{Files: map[string]string{"shop.txt": "a fix\n"}})
				w.writer.Open(fakegithub.NewPull{Head: "fix"})
				w.settle()
				assert.Equal(w, "success", w.Status(fix, "planlane").State)

				w.admin.Reset(ledger.Branch, good)
				w.sweep()
				w.wantStatus("success", "Every lane")
			})
		})
	}
}

func TestALandingIsNoLedgerEvenWithNoCommentToTell(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.approved()
		w.label(w.maintainer, "planlane:wave")
		w.writer.Reset(ledger.Branch, branch)
		w.writer.DeleteComment(w.comment().ID)
		w.settle()
		w.wantStatus("error", "ledger cannot be trusted")
	})
}

func TestPullRequestsShareTheLedgerWithoutLosingWrites(t *testing.T) {
	for _, at := range []string{"POST git/refs", "WriteLedger"} {
		t.Run(at, func(t *testing.T) {
			w := newWorld(t, newApp, "", false)
			if at == "WriteLedger" {
				// The first write makes the branch.
				w.writer.Push("first", fakegithub.Change{Files: map[string]string{planPath: task("3", "api.txt", "none")}})
				require.NoError(t, w.host.reconcile(w.writer.Open(fakegithub.NewPull{Head: "first"})))
			}
			w.writer.Push("tax", fakegithub.Change{Files: map[string]string{planPath: task("2", "tax.txt", "none")}})
			other := w.writer.Open(fakegithub.NewPull{Head: "tax"})
			w.open(map[string]string{planPath: twoWaves})
			w.once(named(at), func() fakegithub.Fault {
				assert.NoError(t, newApp(w).reconcile(other))
				return fakegithub.Fault{}
			})
			w.reconcile()
			assert.Equal(t, []int{1, 1}, []int{w.record(other).Sequence, w.record(w.pull).Sequence})
		})
	}
}

func TestASweepOfAThousandPullRequestsStaysWithinAWorkflowsLimit(t *testing.T) {
	largeInput(t)
	w := newWorld(t, newAction, "merge: approved\n", true)
	var pulls []int
	for i := range 1000 {
		files := map[string]string{"shop.txt": fmt.Sprintln(i)}
		if i%50 == 0 {
			files[planPath] = twoWaves
		}
		w.author.Push(fmt.Sprint("topic-", i), fakegithub.Change{Files: files})
		pulls = append(pulls, w.author.Open(fakegithub.NewPull{Head: fmt.Sprint("topic-", i)}))
	}
	w.takeEvents()
	sweep := func() {
		w.wait(reconcile.SweepInterval)
		require.LessOrEqual(t, len(w.requestsIn(w.sweep)), 1000/int(time.Hour/reconcile.SweepInterval)*6/10)
	}
	unmarked := func(pull int) bool { return w.Status(w.Pull(pull).Head, "planlane").State == "" }
	for sweeps := 0; slices.ContainsFunc(pulls, unmarked); sweeps++ {
		require.Less(t, sweeps, 40, "a new install catches up within a day")
		sweep()
	}

	w.wait(24 * time.Hour)
	w.pull = pulls[950]
	w.writer.Comment(w.pull, "/planlane approve")
	w.takeEvents()
	for range 3 {
		sweep()
	}
	w.wantStatus("success", "Approved")
}
