package scenario

import (
	"slices"
	"strings"
	"testing"

	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serial is a plan of lanes 10, 11 and so on, each of which depends on the one before.
func serial(lanes int) string {
	text, before := "# Steps\n\n", "none"
	for n := range lanes {
		id := laneID(n)
		text, before = text+task(id, fileOf(id), before), id
	}
	return text
}

// started approves a plan and gives the command.
func (w *world) started(plan, command string) {
	w.Helper()
	w.open(map[string]string{planPath: plan})
	w.settle()
	w.say(w.maintainer, "/planlane approve\n"+command)
}

// paste gives the command that the comment's first line offers.
func (w *world) paste(replacements ...string) {
	w.Helper()
	spans := strings.Split(w.nextStep(), "`")
	require.Greater(w, len(spans), 2, spans)
	w.say(w.maintainer, strings.NewReplacer(replacements...).Replace(spans[len(spans)-2]))
}

// ran lists every lane that a model was paid for, once for each time.
func (w *world) ran() (ids []string) {
	for _, order := range w.record(w.pull).Orders {
		for _, job := range order.Matrix() {
			if result := w.results[order.ID][ledger.LaneArtifact(job)]; result != nil {
				for _, lane := range result.Lanes {
					if lane.Cause != ledger.Unreached {
						ids = append(ids, lane.ID)
					}
				}
			}
		}
	}
	return ids
}

func (w *world) lastOrder(kind ledger.Kind) *ledger.Order {
	return w.record(w.pull).LastOrder(func(o *ledger.Order) bool { return o.Kind() == kind })
}

// stopping scripts a lane that stops its job, once, as the real job reports that.
func stopping(stop ledger.LaneRecord) func(*ledger.Order, results) {
	done := false
	return func(order *ledger.Order, made results) {
		for _, job := range order.Matrix() {
			result := made[ledger.LaneArtifact(job)]
			at := slices.IndexFunc(result.Lanes, func(lane ledger.LaneRecord) bool { return lane.ID == stop.ID })
			if at < 0 || done || result.Lanes[at].Cause == ledger.Unreached {
				continue
			}
			passed := len(result.Changes) - len(result.Lanes) + at
			if stop.Cause == ledger.Held {
				result.Held = slices.Clone(result.Changes[:passed+1])
				for _, path := range stop.Wants {
					result.Held = append(result.Held, written(path, "held\n"))
				}
			}
			stop.Usage, done = usage("writer-model"), true
			result.Lanes[at], result.Changes = stop, result.Changes[:passed]
			for i := at + 1; i < len(result.Lanes); i++ {
				result.Lanes[i] = ledger.LaneRecord{ID: result.Lanes[i].ID, Problem: "it was not run", Cause: ledger.Unreached}
			}
			made[ledger.VerifyArtifact] = &ledger.Result{Order: order.ID, Problem: "nothing was run"}
		}
	}
}

func broken(id string) func(*ledger.Order, results) {
	return stopping(ledger.LaneRecord{ID: id, Problem: "its verify command failed after 2 repairs"})
}

func all(scripts ...func(*ledger.Order, results)) func(*ledger.Order, results) {
	return func(order *ledger.Order, made results) {
		for _, script := range scripts {
			script(order, made)
		}
	}
}

func TestARetryPaysOnlyForTheLaneThatFailed(t *testing.T) {
	for name, script := range map[string]func() func(*ledger.Order, results){
		"in its job":        func() func(*ledger.Order, results) { return broken("2") },
		"in the verify job": func() func(*ledger.Order, results) { return failing("2") },
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.jobs = script()
				w.started(twoWaves, "/planlane run")
				w.wantStatus("failure", "Lane 2 failed")
				w.jobs = nil
				w.paste("retry 2", "retry 2 round half up")
				w.wantStatus("success", "Every lane")
				assert.Equal(w, []string{"1", "2", "2", "3"}, w.ran())
				assert.Equal(w, "lane 1\n", w.File(branch, "cart.txt"))
				assert.Equal(w, map[string]string{"2": "round half up"}, w.record(w.pull).Orders[2].Wave().Guidance)
				assert.Equal(w, "plan(PLAN): Wave 1 complete — 1, 2", w.landings()[0])
			})
		})
	}
}

func TestAWaveWaitsUntilEachOfItsFailuresIsAnswered(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = all(broken("1"), broken("2"))
		w.started(twoWaves, "/planlane wave")
		w.say(w.maintainer, "/planlane retry 1")
		w.wantStatus("failure", "Lane 2 failed")
		require.Equal(w, 1, w.dispatched("lanes"))
		w.paste()
		assert.Equal(w, []string{"1", "2", "1", "2"}, w.ran(), "a retry after wave runs that wave and no more")
		w.wantStatus("pending", "run 1 lane")
	})
}

func TestARetryThatFailsWaitsForAPersonAgain(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = failing("2")
		w.started(twoWaves, "/planlane run")
		w.paste()
		w.sweep()
		w.wantStatus("failure", "Lane 2 failed")
		w.jobs = nil
		w.paste()
		assert.Equal(w, []string{"1", "2", "2", "2", "3"}, w.ran())
	})
}

func TestRecoveryCommandsAreRefusedWhereTheyMakeNoSense(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = broken("3")
		w.started(twoWaves, "/planlane run")
		for command, says := range map[string]string{
			"retry 1":                   "has not failed",
			"retry 7":                   "not one of the plan",
			"skip 1 no need":            "already done",
			"done 2 by hand":            "already done",
			"skip 3":                    "The form is",
			"allow 3 .github/x.yml":     "protected",
			"allow 3 PLAN.md":           "part of the plan",
			"allow 3 ../x":              "leaves the repository",
			"allow 3 .git/config":       "git",
			"retry 3 GUIDANCE":          "in place of the word",
			"run 3 9":                   "not one of the plan",
			"waive f-12345678 it is so": "nothing to waive",
		} {
			w.say(w.maintainer, "/planlane "+command)
			w.wantReply(says)
		}
		for _, command := range []string{"retry 3", "skip 3 no", "done 3 yes", "allow 3 x", "verify", "run 3"} {
			w.say(w.writer, "/planlane "+command)
			w.wantReply("needs maintain access")
		}
		w.say(w.maintainer, "/planlane stop\n/planlane retry 3")
		w.wantReply("No run of this plan is under way")
		assert.Equal(w, 2, w.dispatched("lanes"))
	})
}

func TestARetryAfterAPushNeedsANewApproval(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = broken("2")
		w.started(twoWaves, "/planlane run")
		w.push(map[string]string{"shop.txt": "mended\n"})
		w.settle()
		w.say(w.maintainer, "/planlane retry 2")
		w.wantStatus("pending", "approval")
		w.paste()
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []string{"1", "2", "2", "3"}, w.ran())
	})
}

func TestKeptWorkThatIsGoneOrStaleIsDoneAgain(t *testing.T) {
	for name, spoil := range map[string]struct {
		do   func(*world)
		says string
	}{
		"expired": {func(w *world) { w.ExpireArtifacts(w.lastOrder(ledger.KindWave).RunID) }, "expired"},
		"the base wrote its file": {func(w *world) {
			w.admin.Push("main", fakegithub.Change{Files: map[string]string{"cart.txt": "from main\n"}})
			w.author.Push(branch, fakegithub.Change{Merge: "main"})
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.jobs = broken("2")
				w.started(twoWaves, "/planlane run")
				spoil.do(w)
				w.settle()
				w.paste()
				// Stale work runs again by itself.
				if spoil.says != "" {
					w.wantStatus("failure", spoil.says)
					require.Empty(w, w.landings())
					w.paste()
				}
				w.wantStatus("success", "Every lane")
				assert.Equal(w, []string{"1", "2", "2", "1", "3"}, w.ran())
			})
		})
	}
}

func TestAQuestionIsAnsweredByARetry(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = stopping(ledger.LaneRecord{ID: "2", Cause: ledger.Asked, Problem: "Is tax rounded by line?"})
		w.started(twoWaves, "/planlane run")
		w.wantStatus("failure", "Lane 2 has a question")
		w.paste("ANSWER", "yes, by line")
		w.wantStatus("success", "Every lane")
		assert.Equal(w, "yes, by line", w.record(w.pull).Orders[2].Wave().Guidance["2"])
	})
}

func TestAllowLandsTheWorkThatWasHeld(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = stopping(ledger.LaneRecord{ID: "2", Cause: ledger.Held, Problem: "it wrote outside its files", Wants: []string{"rates/old name.txt", "shop.txt"}})
		w.started(twoWaves, "/planlane run")
		w.say(w.maintainer, "/planlane allow 2 shop.txt")
		w.wantStatus("failure", "Lane 2 stopped")
		require.Contains(w, w.nextStep(), `/planlane allow 2 "rates/old name.txt"`)
		w.paste()
		w.wantStatus("success", "Every lane")
		assert.Equal(w, "held\n", w.File(branch, "shop.txt"))
		assert.Equal(w, []string{"1", "2", "3"}, w.ran())
	})
}

func TestALaneBeforeAHeldOneIsKeptWhenItsJobIsCutShort(t *testing.T) {
	t.Parallel()
	w := newWorld(t, newApp, models, true)
	first, second, third := laneID(0), laneID(1), laneID(2)
	w.jobs = all(
		stopping(ledger.LaneRecord{ID: second, Cause: ledger.Held, Problem: "it wrote outside its files", Wants: []string{"shop.txt"}}),
		stopping(ledger.LaneRecord{ID: third, Problem: "its verify command failed"}))
	w.started(serial(3), "/planlane run")
	w.say(w.maintainer, "/planlane allow "+second+" shop.txt")
	paid := w.ran()

	w.say(w.maintainer, "/planlane run "+first)

	assert.Contains(t, w.landings(), "plan(PLAN): Wave 1 complete — "+first)
	assert.Equal(t, paid, w.ran())
	assert.NotEqual(t, "held\n", w.File(branch, "shop.txt"))
}

func TestAllowIsOfferedOnlyWhereItMayBeGiven(t *testing.T) {
	for _, path := range []string{".github/workflows/x.yml", planPath, "vendor/x.go", "tax.txt"} {
		w := newWorld(t, newApp, models+"frozen_paths: [vendor/]\n", true)
		w.jobs = stopping(ledger.LaneRecord{ID: "2", Cause: ledger.Held, Problem: "it wrote outside its files", Wants: []string{"shop.txt", path}})
		w.started(twoWaves, "/planlane run")
		assert.Contains(t, w.nextStep(), "/planlane retry 2", path)
		w.say(w.maintainer, "/planlane allow 2 **")
		assert.Empty(t, w.landings())
	}
}

func TestHeldWorkIsCheckedLikeAnyOther(t *testing.T) {
	bothHosts(t, listed, func(w *world) {
		hold := stopping(ledger.LaneRecord{ID: "2", Cause: ledger.Held, Problem: "it wrote outside its files", Wants: []string{"shop.txt"}})
		w.jobs = all(hold, onLanes(func(r results) {
			if result := r[ledger.LaneArtifact(1)]; result != nil {
				result.Held = append(result.Held, written("README.md", "not mentioned\n"))
			}
		}))
		w.started(twoWaves, "/planlane run")
		w.paste()
		w.wantStatus("failure", "README.md")
		assert.Empty(w, w.landings())
	})
}

func TestALaneAllowedIntoAnothersFilesRunsAfterIt(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = stopping(ledger.LaneRecord{ID: "2", Cause: ledger.NeedsScope, Problem: "it needs the cart", Wants: []string{"cart.txt"}})
		w.started(twoWaves, "/planlane run")
		w.paste()
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []string{"plan(PLAN): Wave 1 complete — 1", "plan(PLAN): Wave 2 complete — 2, 3"}, w.landings()[:2])
		assert.Equal(w, []string{"1", "2", "2", "3"}, w.ran())
		assert.Equal(w, map[string][]string{"2": {"cart.txt"}}, w.lastOrder(ledger.KindWave).Allowed())
	})
}

func TestASkippedLaneBlocksThoseThatDependOnIt(t *testing.T) {
	for command, ran := range map[string][]string{"skip 3 later": {"1", "2"}, "run 3": {"1", "2", "3"}, "retry 2": {"1", "2", "2", "3"}} {
		t.Run(command, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.jobs = broken("2")
				w.started(twoWaves, "/planlane run")
				w.say(w.maintainer, "/planlane skip 2 tax comes later")
				assert.Equal(w, []string{"plan(PLAN): Wave 1 complete — 1"}, w.landings())
				w.wantStatus("failure", "Lane 3 is blocked, because lane 2 was skipped")
				w.say(w.maintainer, "/planlane "+command)
				w.wantStatus("success", "done and verified")
				assert.Equal(w, ran, w.ran())
			})
		})
	}
}

func TestSkippingALaneAtWorkCancelsItsRun(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.running()
		run := w.queued()[0]
		w.StartRun(run.ID)
		w.say(w.maintainer, "/planlane skip 2 no need")
		assert.True(w, w.Run(run.ID).CancelRequested)
		assert.Empty(w, w.File(branch, "tax.txt"))
	})
}

func TestAManualLaneWaitsForAPerson(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.started(strings.Replace(twoWaves, "Task 2: Write tax.txt", "Task 2: Write tax.txt (manual)", 1), "/planlane run")
		w.wantStatus("pending", "a person to do lane 2")
		w.push(map[string]string{"tax.txt": "by hand\n"})
		w.settle()
		w.say(w.maintainer, "/planlane done 2 I wrote it")
		w.wantStatus("pending", "approval")
		w.paste()
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []string{"1", "3"}, w.ran())
		assert.Contains(w, w.landings(), "plan(PLAN): Done by hand — 2")
		assert.Contains(w, w.lastOrder(ledger.KindWave).Checks().Verify, "2", "a person's word does not verify a lane")
	})
}

func TestDoneGoesOnWithTheRestOfTheWaveKept(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = failing("2")
		w.started(twoWaves, "/planlane run")
		w.jobs = nil
		w.say(w.maintainer, "/planlane done 2 it was there already")
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []string{"1", "2", "3"}, w.ran())
	})
}

func TestDoneTicksNothingOnAPlanThatNobodyApproved(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.reviewed()
		w.say(w.maintainer, "/planlane done 1 it is there")
		assert.Empty(w, w.landings())
		w.say(w.writer, "/planlane approve")
		assert.Equal(w, []string{"plan(PLAN): Done by hand — 1"}, w.landings())
		assert.Zero(w, w.dispatched("lanes"))

		w.push(map[string]string{planPath: twoWaves})
		w.settle()
		assert.Len(w, w.landings(), 1, "a tick that someone took back stays off")
	})
}

func TestRunTakesOnlyTheLanesNamed(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.started(twoWaves, "/planlane run 3")
		w.wantReply("/planlane run 2 1 3")
		require.Zero(w, w.dispatched("lanes"))
		w.say(w.maintainer, "/planlane run 2")
		w.wantStatus("success", "The lanes that were asked for")
		assert.Contains(w, w.nextStep(), "`/planlane run`")
		w.paste()
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []string{"2", "1", "3"}, w.ran())
		assert.Equal(w, 2, w.dispatched("inspect"), "each run ends with a final review")
	})
}

func TestMergeExecutedWaitsForTheLanesThatWereNotNamed(t *testing.T) {
	bothHosts(t, models+"merge: executed\n", func(w *world) {
		w.started(twoWaves, "/planlane run 1")
		w.wantStatus("pending", "run 2 lanes")
		assert.Equal(w, []string{"1"}, w.ran())
	})
}

func TestVerifyTakesWorkThatPeopleWrote(t *testing.T) {
	for name, settings := range map[string]string{"with models": models, "with none": ""} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, settings+"merge: executed\n", func(w *world) {
				w.jobs = failing("2")
				w.started(twoWaves, "/planlane verify")
				w.wantStatus("failure", "Lane 2 failed")
				require.Empty(w, w.landings())
				w.jobs = nil
				w.push(map[string]string{"tax.txt": "by hand\n"})
				w.settle()
				w.say(w.maintainer, "/planlane verify")
				w.wantStatus("success", "Every lane")
				assert.Equal(w, 3, strings.Count(w.File(branch, planPath), "[x]"))
				assert.Empty(w, w.ran())
			})
		})
	}
}

func TestARetryOfALandedLaneThatNoLongerVerifiesIsAFix(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.started(twoWaves, "/planlane run")
		w.jobs = failing("1")
		w.push(map[string]string{"cart.txt": ""})
		w.settle()
		w.jobs = nil
		w.paste()
		w.wantStatus("pending", "approval")
		require.Zero(w, w.dispatched("fix"))
		w.paste()
		w.wantStatus("success", "Every lane")
		assert.Contains(w, w.landings(), "plan(PLAN): Verification fixes — 1")
	})
}

func TestALostVerifyJobCostsNoLane(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = onLanes(func(r results) { delete(r, ledger.VerifyArtifact) })
		w.started(twoWaves, "/planlane run")
		w.jobs = nil
		w.paste()
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []string{"1", "2", "3"}, w.ran())
	})
}

func TestARunResumesInTheMiddleOfAWave(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.started(strings.Replace(twoWaves, "[ ]", "[x]", 1), "/planlane run")
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []string{"2", "3"}, w.ran())
		assert.Contains(w, w.lastOrder(ledger.KindWave).Checks().Verify, "1")
	})
}

func TestWaveGoesNoFurtherOnceItsLanesAreSkippedOrDoneByHand(t *testing.T) {
	for _, answer := range []string{"done 1 by hand\n/planlane done 2 by hand", "skip 1 later\n/planlane skip 2 later"} {
		w := newWorld(t, newApp, models, true)
		w.jobs = all(broken("1"), broken("2"))
		w.started("## Wave 1\n\n"+task("1", "cart.txt", "none")+task("2", "tax.txt", "none")+"## Wave 2\n\n"+task("3", "api.txt", "none"), "/planlane wave")
		w.say(w.maintainer, "/planlane "+answer)
		require.Equal(t, []string{"1", "2"}, w.ran(), answer)
		w.wantStatus("pending", "run 1 lane")
		w.say(w.maintainer, "/planlane wave")
		w.wantStatus("success", "Every lane")
	}
}

func TestOneRetryMendsACommandThatManyLandedLanesShare(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.started(twoWaves, "/planlane run")
	w.jobs = func(order *ledger.Order, made results) {
		for i, id := range order.Checks().Verify {
			command := map[string]string{"1": "make test", "2": "make test", "3": "make lint"}[id]
			made[ledger.VerifyArtifact].Lanes[i] = ledger.LaneRecord{ID: id, Problem: "its verify command failed", Command: command}
		}
	}
	pushed := w.push(map[string]string{"cart.txt": ""})
	w.settle()
	w.jobs = nil
	w.say(w.maintainer, "/planlane approve "+pushed+"\n/planlane retry 1")
	w.wantStatus("failure", "Lane 3 failed")
	w.paste()
	w.wantStatus("success", "Every lane")
	assert.Contains(t, w.landings(), "plan(PLAN): Verification fixes — 1, 3")
}

func TestNoWaveStartsBesideTheRepairOfAPersonsLane(t *testing.T) {
	w := newWorld(t, newApp, models, true)
	w.jobs = failing("2")
	w.started(twoWaves, "/planlane done 2 by hand\n/planlane verify")
	w.maintainer.Comment(w.pull, "/planlane retry 2\n/planlane run")
	w.deliver()
	open := w.record(w.pull).OpenOrders()
	require.Len(t, open, 1)
	assert.Equal(t, ledger.KindFix, open[0].Kind())
}
