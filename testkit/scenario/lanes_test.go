package scenario

import (
	"maps"
	"strings"
	"testing"
	"time"

	"planlane/engine/ledger"
	"planlane/internal/gh"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPlanGoesFromPullRequestToGreen(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.open(map[string]string{planPath: twoWaves})
		w.deliver()
		w.wantStatus("pending", "review")
		assert.Equal(w, "success", w.check("plan").Conclusion)
		assert.Equal(w, "in_progress", w.check("review").Status)

		w.settle()
		assert.Equal(w, "success", w.check("review").Conclusion)
		assert.Contains(w, w.check("review").Summary, "gpt-test")
		assert.Contains(w, w.File(ledger.Branch, ledger.ReviewPath(w.pull)), w.record(w.pull).Current().Digest)
		assert.Contains(w, w.nextStep(), "`/planlane approve "+w.head()+"`")

		w.label(w.writer, "planlane:approve")
		assert.Contains(w, w.nextStep(), "`/planlane run`")
		w.label(w.maintainer, "planlane:wave")
		assert.Equal(w, []string{"plan(PLAN): Wave 1 complete — 1, 2"}, w.landings())
		assert.Equal(w, "lane 2\n", w.File(branch, "tax.txt"))
		assert.Equal(w, 2, strings.Count(w.File(branch, planPath), "[x]"))
		assert.Equal(w, "success", w.check("lane 1").Conclusion)
		w.wantStatus("pending", "run 1 lane")

		w.label(w.maintainer, "planlane:run")
		w.wantStatus("success", "Every lane is done and verified")
		assert.Equal(w, []string{"plan(PLAN): Wave 2 complete — 3", "plan(PLAN): Completion summary"}, w.landings()[1:])
		for _, lane := range []string{"1", "2", "3"} {
			assert.Equal(w, "success", w.check("lane "+lane).Conclusion, lane)
		}
		commits := w.commits(branch)
		assert.Contains(w, commits[1].Message, "Planlane-Lanes: 3\nPlanlane-Models: claude-test\nPlanlane-Approved-By: writer\nPlanlane-Base: "+commits[3].SHA)
		assert.Empty(w, w.Pull(w.pull).Labels)
		assert.Len(w, w.own(), 1)
		assert.Equal(w, []int{1, 2, 2, 0}, []int{w.dispatched("review"), w.dispatched("lanes"), w.dispatched("inspect"), w.dispatched("verify")})
		assert.Empty(w, writes(w.requestsIn(w.reconcile)))
	})
}

func TestNothingIsDispatchedUntilEveryGateIsOpen(t *testing.T) {
	approve := func(w *world) { w.say(w.writer, "/planlane approve") }
	run := func(w *world) { w.label(w.maintainer, "planlane:run") }
	waive := func(w *world) {
		command := strings.Split(w.nextStep(), "`")[1]
		w.say(w.maintainer, strings.Replace(command, "REASON", "expiry comes next", 1))
	}
	for last, steps := range map[string][]func(*world){"review": {approve, run, waive}, "approval": {waive, run, approve}, "request": {waive, approve, run}} {
		t.Run(last, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.jobs = finding(blocker)
				w.reviewed()
				for _, step := range steps {
					require.Zero(w, w.dispatched("lanes"))
					step(w)
				}
				w.wantStatus("success", "Every lane")
			})
		})
	}
}

func TestAFailingLaneLeavesTheStatusRedAndLandsNothing(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = failing("2")
		w.running()
		before := w.head()
		w.settle()
		w.wantStatus("failure", "Lane 2 failed")
		assert.Equal(w, before, w.head())
		assert.Equal(w, "failure", w.check("lane 2").Conclusion)
		assert.Contains(w, w.check("lane 2").Summary, "the total is off by one")
		assert.Equal(w, "neutral", w.check("lane 1").Conclusion)
		w.sweep()
		assert.Equal(w, 1, w.dispatched("lanes"), "a failed wave is not paid for again by itself")

		w.jobs = nil
		w.say(w.maintainer, "/planlane run")
		w.wantStatus("success", "Every lane")
	})
}

func TestARequestMadeBeforeAFailureDoesNotRetryIt(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = failing("2")
		w.running()
		w.maintainer.Comment(w.pull, "/planlane run")
		w.settle()
		w.wantStatus("failure", "Lane 2 failed")
		assert.Equal(w, 1, w.dispatched("lanes"))
	})
}

func TestResultsAreNotTrusted(t *testing.T) {
	first := ledger.LaneArtifact(0)
	write := func(change ledger.Change) func(results) {
		return func(r results) { r[first].Changes = append(r[first].Changes, change) }
	}
	file := func(path string) func(results) {
		return write(ledger.Change{Path: path, Mode: ledger.ModeFile, Content: []byte("x")})
	}
	for name, tamper := range map[string]struct {
		change func(results)
		says   string
	}{
		"outside its scope":   {file("shop.txt"), "shop.txt"},
		"another lane's file": {file("tax.txt"), "tax.txt"},
		"a workflow":          {file(".github/workflows/x.yml"), ".github"},
		"the plan":            {file(planPath), planPath},
		"a deletion":          {write(ledger.Change{Path: "shop.txt", Deleted: true}), "shop.txt"},
		"a submodule":         {func(r results) { r[first].Changes[0].Mode = "160000" }, "neither a file"},
		"an escaping symlink": {func(r results) {
			r[first].Changes[0].Mode, r[first].Changes[0].Content = ledger.ModeSymlink, []byte("../x")
		}, "points outside"},
		"untested bytes":       {func(r results) { r[ledger.VerifyArtifact].Applied = []string{"a", "b"} }, "not the ones"},
		"no lane result":       {func(r results) { delete(r, first) }, "left no result"},
		"no verify result":     {func(r results) { delete(r, ledger.VerifyArtifact) }, "not verified"},
		"another order's":      {func(r results) { r[first].Order = "1-9-00000000" }, "another order"},
		"a lane that is mute":  {func(r results) { r[first].Lanes = nil }, "did not run it"},
		"a lane's own verdict": {func(r results) { r[first].Lanes[0].Verified, r[ledger.VerifyArtifact].Lanes = true, nil }, "not verified"},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, listed, func(w *world) {
				w.jobs = onLanes(tamper.change)
				w.running()
				w.settle()
				w.wantStatus("failure", "did not land")
				assert.Contains(w, w.check("lane 1").Title, tamper.says)
				assert.Empty(w, w.landings())
			})
		})
	}
}

func TestFilesLandByteForByte(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.open(map[string]string{planPath: task("9", "assets/", "none"), "assets/old name.txt": "kept\n", "assets/dir": "a file\n"})
		want := map[string]fakegithub.File{
			"assets/logo.png":     {Mode: ledger.ModeFile, Content: "\x89PNG\x00\xff\r\n"},
			"assets/build.sh":     {Mode: ledger.ModeExecutable, Content: "#!/bin/sh\r\n"},
			"assets/新しい name.txt": {Mode: ledger.ModeFile, Content: "kept\n"},
			"assets/empty":        {Mode: ledger.ModeFile},
			"assets/link":         {Mode: ledger.ModeSymlink, Content: "../shop.txt"},
			"assets/dir/inner":    {Mode: ledger.ModeFile, Content: "now a directory\n"},
		}
		w.jobs = onLanes(func(r results) {
			lane := r[ledger.LaneArtifact(0)]
			lane.Changes = []ledger.Change{{Path: "assets/old name.txt", Deleted: true}, {Path: "assets/dir", Deleted: true}}
			for path, file := range want {
				lane.Changes = append(lane.Changes, ledger.Change{Path: path, Mode: file.Mode, Content: []byte(file.Content)})
			}
		})
		w.settle()
		w.say(w.maintainer, "/planlane approve\n/planlane run")
		w.wantStatus("success", "Every lane")
		got := map[string]fakegithub.File{}
		for path, file := range w.Files(branch) {
			if strings.HasPrefix(path, "assets/") {
				got[path] = file
			}
		}
		assert.Equal(w, want, got)
	})
}

func TestALaneThatIsRedByDesignLandsWithTheLaneThatProvesIt(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		red := "### Task 1: Write the failing test\n\n**Files:** Create: `cart.txt`\n\nRun: `test -s tax.txt`\nExpected: FAIL\n\n"
		w.open(map[string]string{planPath: red + "### Task 2: Tax\n\n**Files:** Create: `tax.txt`\n\nRun: `test -s tax.txt`\nExpected: PASS\n"})
		w.jobs = failing("2")
		w.settle()
		w.say(w.maintainer, "/planlane approve\n/planlane run")
		w.wantStatus("failure", "failed")
		assert.Empty(w, w.landings())
		w.jobs = nil
		w.say(w.maintainer, "/planlane run")
		assert.Equal(w, []string{"plan(PLAN): Wave 1 complete — 1, 2", "plan(PLAN): Completion summary"}, w.landings())
	})
}

func TestABlockedPlanDoesNotRun(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.open(map[string]string{planPath: twoWaves + "### Task 4: Docs\n\n**Dependencies:** Blocked by: 3\n**Files:** Create: `docs.txt`\n"})
		w.settle()
		assert.Equal(w, "neutral", w.check("plan").Conclusion)
		w.say(w.maintainer, "/planlane approve\n/planlane run")
		w.wantStatus("failure", "blocked")
		assert.Zero(w, w.dispatched("lanes"))
	})
}

func TestOnlyOneRunPaysForAnOrder(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.approved()
		w.once(named("POST dispatches"), func() fakegithub.Fault { return fakegithub.Fault{Kind: fakegithub.BadGateway, After: true} })
		w.maintainer.Label(w.pull, "planlane:wave")
		w.deliver()
		require.Equal(w, 1, w.dispatched("lanes"), "a dispatch that failed but took effect is not repeated")
		owner := w.queued()[0]

		w.writer.Push("elsewhere", fakegithub.Change{Files: map[string]string{"x": "x"}})
		for _, ref := range []string{"main", "elsewhere"} {
			byHand, err := w.writer.Dispatch(gh.WorkWorkflow, ref, owner.Inputs)
			require.NoError(w, err)
			require.NoError(w, w.work(w.Run(byHand)))
		}
		assert.Zero(w, w.paid[owner.Inputs["order"]])
		w.settle()
		w.writer.Rerun(owner.ID)
		w.settle()
		assert.Equal(w, 1, w.paid[owner.Inputs["order"]])
		assert.Len(w, w.landings(), 1)
	})
}

func TestARerunOfAnOpenOrderPaysNothing(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.running()
		owner := w.queued()[0]
		w.runJobs(owner)
		w.FinishRun(owner.ID, "success")
		w.writer.Rerun(owner.ID)
		require.NoError(w, w.work(w.Run(owner.ID)))
		assert.Equal(w, 1, w.paid[owner.Inputs["order"]])
	})
}

func TestALostRunIsNoticed(t *testing.T) {
	for name, lose := range map[string]struct {
		do   func(*world, fakegithub.Run)
		says string
	}{
		"cancelled": {func(w *world, run fakegithub.Run) { w.writer.CancelRun(run.ID) }, "left no result"},
		"expired": {func(w *world, run fakegithub.Run) {
			w.runJobs(run)
			w.ExpireArtifacts(run.ID)
			w.FinishRun(run.ID, "success")
		}, "expired"},
		"hung": {func(w *world, run fakegithub.Run) {
			w.StartRun(run.ID)
			w.wait(24 * time.Hour)
		}, "did not end by"},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.running()
				lose.do(w, w.queued()[0])
				w.takeEvents()
				w.sweep()
				w.wantStatus("failure", lose.says)
				assert.Equal(w, "failure", w.check("lane 1").Conclusion)
			})
		})
	}
}

func TestAMissingWorkWorkflowIsReported(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.admin.Push("main", fakegithub.Change{Delete: []string{".github/workflows/" + gh.WorkWorkflow}})
		w.reviewed()
		w.wantStatus("failure", "review did not pass")
		assert.Contains(w, w.check("review").Summary, "refused to start planlane-work.yml")
	})
}

func TestAPushDuringALandingIsNeverOverwritten(t *testing.T) {
	for _, at := range []string{"POST git/commits", "MoveBranch"} {
		t.Run(at, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.running()
				var pushed string
				w.once(named(at), func() fakegithub.Fault {
					pushed = w.push(map[string]string{"mine.txt": "mine\n"})
					return fakegithub.Fault{}
				})
				w.settle()
				assert.Equal(w, pushed, w.head())
				w.wantStatus("pending", "approval")
			})
		})
	}
}

func TestAPushAfterTheRunIsVerifiedAgain(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.running()
		w.settle()
		w.jobs = failing("1")
		w.push(map[string]string{"cart.txt": ""})
		w.deliver()
		w.wantStatus("pending", "verified")
		w.settle()
		w.wantStatus("failure", "Lane 1 failed")
		w.sweep()
		require.Equal(w, 1, w.dispatched("verify"))

		w.jobs = nil
		w.push(map[string]string{"cart.txt": "mended\n"})
		w.settle()
		w.wantStatus("success", "Every lane")

		// The commands of a changed plan are new work, which nobody has approved.
		w.push(map[string]string{planPath: strings.Replace(w.File(branch, planPath), "test -s api.txt", "test -e api.txt", 1)})
		w.settle()
		w.wantStatus("pending", "approval")
		assert.Equal(w, 2, w.dispatched("verify"))
		w.say(w.writer, "/planlane approve "+w.head())
		w.wantStatus("success", "Every lane")
	})
}

func TestStopHandsTheRestToPeople(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.running()
		w.next()
		w.next()
		second := w.queued()[0]
		w.StartRun(second.ID)
		w.say(w.writer, "/planlane stop")
		assert.True(w, w.Run(second.ID).CancelRequested)
		w.wantStatus("success", "what landed is verified")
		assert.Equal(w, "cancelled", w.check("lane 3").Conclusion)

		w.jobs = failing("2")
		w.push(map[string]string{"tax.txt": ""})
		w.settle()
		w.wantStatus("failure", "Lane 2 failed")
		assert.Len(w, w.landings(), 1)
	})
}

func TestStopCancelsLanesEvenIfANewRequestIsHeardWithIt(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.running()
		stopped := w.queued()[0]
		w.StartRun(stopped.ID)
		w.writer.Comment(w.pull, "/planlane stop")
		w.maintainer.Comment(w.pull, "/planlane wave")
		w.deliver()
		assert.True(w, w.Run(stopped.ID).CancelRequested)
	})
}

func TestASecondPressDoesNotRunTheWaveAfter(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.approved()
		for range 2 {
			w.maintainer.Label(w.pull, "planlane:wave")
			w.deliver()
		}
		w.settle()
		w.wantReply("Wave 1 is already running")
		assert.Len(w, w.landings(), 1)
	})
}

func TestWhatLandedCannotBeDroppedFromThePlanToOpenTheGate(t *testing.T) {
	for name, drop := range map[string]fakegithub.Change{
		"renumbered":   {Files: map[string]string{planPath: task("7", "api.txt", "none")}},
		"another plan": {Delete: []string{planPath}, Files: map[string]string{"docs/plans/b.md": task("1", "b.txt", "none") + task("2", "c.txt", "none")}},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.approved()
				w.label(w.maintainer, "planlane:wave")
				w.author.Push(branch, drop)
				w.settle()
				w.say(w.writer, "/planlane approve "+w.head()+"\n/planlane stop")
				w.wantStatus("failure", "cannot be verified")
			})
		})
	}
}

func TestStopCancelsAVerificationThatNothingIsOwedTo(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.open(map[string]string{planPath: strings.ReplaceAll(twoWaves, "[ ]", "[x]")})
		w.settle()
		w.maintainer.Comment(w.pull, "/planlane approve\n/planlane run")
		w.deliver()
		run := w.queued()[0]
		w.StartRun(run.ID)
		w.say(w.writer, "/planlane stop")
		assert.True(w, w.Run(run.ID).CancelRequested)
	})
}

func TestVerificationWaitsForItsGates(t *testing.T) {
	for name, shut := range map[string]func(*world){
		"a protected branch": func(w *world) {
			w.Protect(branch)
			w.push(map[string]string{"cart.txt": "more\n"})
		},
		"a failed review": func(w *world) {
			w.jobs = finding(blocker)
			w.configure(strings.Replace(models, "id: gpt-test", "id: gpt-test, effort: high", 1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.running()
				w.settle()
				shut(w)
				w.settle()
				w.say(w.writer, "/planlane approve "+w.head())
				assert.Equal(w, "failure", w.status().State)
				assert.Zero(w, w.dispatched("verify"))
			})
		})
	}
}

func TestANewConfigNeedsANewVerification(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.running()
		w.settle()
		w.configure(models + "setup: make tools\n")
		w.settle()
		w.say(w.writer, "/planlane approve "+w.head())
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []int{1, 1}, []int{w.dispatched("review"), w.dispatched("verify")})
	})
}

func TestAJobWorksOnlyOnTheOrdersCommitFromTheDefaultBranch(t *testing.T) {
	w := newWorld(t, newAction, models, false)
	w.running()
	environment := jobEnvironment(w.queued()[0], "claim")
	require.NoError(t, w.step(workerToken, environment))
	for name, value := range map[string]string{"INPUT_COMMIT": w.Head("main"), "GITHUB_REF": "refs/tags/main"} {
		changed := maps.Clone(environment)
		changed[name] = value
		assert.Error(t, w.step(workerToken, changed), name)
	}
}

func TestAWaveThatABaseUpdateOvertakesRunsAgainOnTheNewHead(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.running()
		overtaken := w.queued()[0]
		w.runJobs(overtaken)
		w.admin.Push("main", fakegithub.Change{Files: map[string]string{"README.md": "A better shop.\n"}})
		w.author.Push(branch, fakegithub.Change{Merge: "main"})
		require.NoError(w, w.finish(overtaken))
		w.settle()
		w.wantStatus("success", "Every lane")
		assert.Equal(w, 3, w.dispatched("lanes"))
		assert.Equal(w, "A better shop.\n", w.File(branch, "README.md"))
	})
}

func TestALostDispatchIsRepeatedForAWhileAndThenReported(t *testing.T) {
	for lost, says := range map[int]string{5: "review passed", 100: "review did not pass"} {
		w := newWorld(t, newApp, models, true)
		w.Intercept(func(r fakegithub.Request) (fault fakegithub.Fault) {
			if named("POST dispatches")(r) && lost > 0 {
				lost, fault.Kind = lost-1, fakegithub.BadGateway
			}
			return fault
		})
		w.reviewed()
		for range 10 {
			w.wait(3 * time.Minute)
			w.sweep()
		}
		assert.Contains(t, w.status().Description, says)
	}
}
