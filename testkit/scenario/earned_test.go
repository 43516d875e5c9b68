package scenario

import (
	"strings"
	"testing"

	"planlane/engine/ledger"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStopDoesNotExcuseAFindingInLandedWork(t *testing.T) {
	for _, mode := range []string{"checked", "approved", "executed"} {
		t.Run(mode, func(t *testing.T) {
			bothHosts(t, models+"merge: "+mode+"\n", func(w *world) {
				w.jobs = inDiffs(nothingFound, offByOne, offByOne, offByOne)
				w.started(twoWaves, "/planlane run")
				w.say(w.author, "/planlane stop")
				w.wantStatus("failure", "1 finding open")
				assert.Contains(w, w.comment().Body, offByOne.Title)

				w.paste("REASON", "it is meant")
				w.wantStatus("success", "")
				assert.Regexp(w, `\*\*Waived\*\*\n\n.*`+offByOne.Title+`.*it is meant`, w.comment().Body)
			})
		})
	}
}

// stopAfterLanding stops the run while the first wave's review waits for a runner.
func (w *world) stopAfterLanding() {
	w.running()
	w.next()
	w.author.Comment(w.pull, "/planlane stop")
	w.deliver()
	w.settle()
}

func TestWhatLandedBeforeAStopIsReviewedOnlyOnRequest(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.stopAfterLanding()
		w.wantStatus("pending", "what landed still needs the review of wave 1")
		assert.Equal(w, 1, w.dispatched("inspect"))
		w.say(w.author, "/planlane review")
		w.wantStatus("success", "verified and reviewed")
		assert.Equal(w, []string{"1", "2"}, w.ran())
	})
}

func TestNoPushOrSkipShakesOffWhatLandedWorkOwes(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.stopAfterLanding()
		w.push(map[string]string{planPath: strings.ReplaceAll(w.File(branch, planPath), "[x]", "[ ]")})
		w.settle()
		w.say(w.maintainer, "/planlane skip 1 no\n/planlane skip 2 no\n/planlane skip 3 no")
		w.wantStatus("pending", "still needs the final review")
		w.say(w.author, "/planlane review")
		w.wantStatus("success", "")
		assert.True(w, w.lastOrder(ledger.KindDiffReview).Round().Partial, "the criteria of lanes that never ran are not graded")
	})
}

func TestAMaintainerCanReleaseOneLaneThatDoesNotVerify(t *testing.T) {
	t.Run("done by hand", func(t *testing.T) {
		bothHosts(t, models, func(w *world) {
			w.jobs = failing("3")
			w.started(twoWaves, "/planlane done 3 by hand\n/planlane run")
			w.wantStatus("failure", "")
			w.say(w.maintainer, "/planlane skip 3 it needs a browser")
			w.wantStatus("success", "verification of lane 3 waived")
			assert.Contains(w, w.comment().Body, "The verification of lane `3`, by maintainer: it needs a browser")
			assert.Equal(w, "neutral", w.check("lane 3").Conclusion)
		})
	})
	t.Run("landed", func(t *testing.T) {
		bothHosts(t, models, func(w *world) {
			w.started(twoWaves, "/planlane run")
			w.jobs = failing("1")
			w.push(map[string]string{"shop.txt": "later\n"})
			w.settle()
			w.say(w.maintainer, "/planlane skip 1 flaky")
			w.wantReply("/planlane waive 1 flaky")
			w.say(w.writer, "/planlane waive 1 flaky")
			w.wantStatus("failure", "Lane 1 failed")
			w.say(w.maintainer, "/planlane waive 1 flaky")
			w.wantStatus("success", "verification of lane 1 waived")
		})
	})
}

const checked = models + "verify: [make check]\n"

func projectCheck(outcome *ledger.LaneRecord) func(*ledger.Order, results) {
	return func(_ *ledger.Order, made results) {
		if verify := made[ledger.VerifyArtifact]; verify != nil {
			verify.ProjectCheck = outcome
		}
	}
}

var redCheck = &ledger.LaneRecord{Problem: "the verify command failed", Command: "make check", Output: "vet: unused import"}

func TestNothingLandsUnlessTheProjectsOwnCheckPasses(t *testing.T) {
	for name, outcome := range map[string]*ledger.LaneRecord{"it fails": redCheck, "it was not run": nil} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, checked, func(w *world) {
				w.jobs = projectCheck(outcome)
				w.started(twoWaves, "/planlane run")
				w.wantStatus("failure", "project's own check")
				assert.Empty(w, w.landings())
			})
		})
	}
}

func TestTheProjectsOwnCheckRunsOnTheFinalHeadWhateverIsWaived(t *testing.T) {
	bothHosts(t, checked, func(w *world) {
		w.started(twoWaves, "/planlane run")
		w.jobs = projectCheck(redCheck)
		w.push(map[string]string{"shop.txt": "later\n"})
		w.settle()
		w.wantStatus("failure", "project's own check")
		assert.Contains(w, w.check("lane 1").Summary, "unused import")
		w.say(w.maintainer, "/planlane waive 1 no\n/planlane waive 2 no\n/planlane waive 3 no")
		w.wantStatus("failure", "project's own check")
	})
}

func TestACheckThatAlreadyFailsIsToldOfBeforeAModelIsPaid(t *testing.T) {
	bothHosts(t, checked, func(w *world) {
		w.jobs = func(order *ledger.Order, made results) {
			for _, job := range order.Matrix() {
				if order.Wave().CheckFirst {
					lane := ledger.LaneRecord{ID: order.Jobs()[job][0], Problem: "it fails", Command: "make check", Cause: ledger.FailedBefore}
					made[ledger.LaneArtifact(job)] = &ledger.Result{Order: order.ID, Lanes: []ledger.LaneRecord{lane}}
				}
			}
		}
		w.started(twoWaves, "/planlane run")
		w.wantStatus("failure", "fails before any work is done, so no model was paid: make check")
		w.paste()
		w.wantStatus("success", "Every lane")
	})
}

func TestTheProjectsOwnCheckWaitsOnlyWhileTestsAreMeantToFail(t *testing.T) {
	bothHosts(t, checked, func(w *world) {
		red := "### Task 1: Write the failing test\n\n**Dependencies:** Blocked by: none\n**Files:** Create: `cart.txt`\n\n- [ ] Do it\n\nRun: `test -s api.txt`\nExpected: FAIL\n\n"
		w.started(red+task("2", "tax.txt", "none")+task("3", "api.txt", "1, 2"), "/planlane wave")
		require.Equal(w, "1", w.lastOrder(ledger.KindWave).Checks().CheckPutOff)
		assert.Contains(w, w.comment().Body, "put off until lane `3` is done")
		w.say(w.maintainer, "/planlane wave")
		assert.Empty(w, w.lastOrder(ledger.KindWave).Checks().CheckPutOff)
		assert.NotContains(w, w.comment().Body, "put off")
	})
}

// inVerifyJob scripts what the verify job says of a lane that the order wrote.
func inVerifyJob(id string, change func(*ledger.LaneRecord)) func(*ledger.Order, results) {
	return func(order *ledger.Order, made results) {
		onLane(id, func(*ledger.Order, *ledger.Result, *ledger.LaneRecord) {
			for i, lane := range made[ledger.VerifyArtifact].Lanes {
				if lane.ID == id {
					change(&made[ledger.VerifyArtifact].Lanes[i])
				}
			}
		})(order, made)
	}
}

var passedBefore = inVerifyJob("2", func(lane *ledger.LaneRecord) { lane.Proof = ledger.Passes })

func TestEachLaneShowsWhatItsCommandsProve(t *testing.T) {
	bothHosts(t, checked, func(w *world) {
		w.jobs = passedBefore
		w.started(twoWaves+"### Task 10: Tidy\n\n**Files:** Create: `10.txt`\n\n- [ ] Do it\n", "/planlane run")
		w.wantStatus("success", "Every lane")
		const proofs = "(?s)\\*\\*Proven\\*\\*[^\n]*: lanes `1`, `3`\n- \\*\\*Passes\\*\\*[^\n]*: lane `2`\n- \\*\\*No check of its own\\*\\*[^\n]*: lane `10`\n"
		assert.Regexp(w, proofs, w.comment().Body)
		assert.Regexp(w, proofs, w.File(branch, planPath))
	})
}

func TestRequireProofLandsOnlyProvenLanes(t *testing.T) {
	bothHosts(t, models+"require_proof: true\n", func(w *world) {
		w.jobs = all(passedBefore, onLane("2", func(_ *ledger.Order, _ *ledger.Result, lane *ledger.LaneRecord) { lane.Proof = ledger.Proven }))
		w.started(twoWaves, "/planlane run")
		w.wantStatus("failure", "Lane 2 failed")
		assert.Contains(w, w.check("lane 2").Title, "not proven")
		assert.Empty(w, w.landings())
	})
}

func TestReviewersMustRuleOnATestThatALaneChanged(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		gutted := inVerifyJob("2", func(lane *ledger.LaneRecord) {
			lane.ChangedTests = &ledger.ChangedTests{Paths: []string{"tax_test.sh"}, Command: "sh tax_test.sh"}
		})
		w.jobs = all(gutted, refusing(ledger.TestsChanged, 99))
		w.started(twoWaves, "/planlane run")
		w.wantStatus("failure", "After 2 tries")
		assert.Contains(w, w.comment().Body, "Lane `2` changed `tax_test.sh`, and with their earlier version `sh tax_test.sh` fails.")
	})
}

func TestALaneThatChangedNothingNeedsAReasonThatReviewersAccept(t *testing.T) {
	for name, c := range map[string]struct {
		excuse       string
		refusals     int
		state, words string
	}{
		"no reason":        {"", 0, "failure", "did not say why"},
		"a refused reason": {"It was there.", 99, "failure", "After 2 tries"},
		"a good reason":    {"It was there.", 0, "success", "Every lane"},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				idle := onLane("2", func(_ *ledger.Order, result *ledger.Result, lane *ledger.LaneRecord) {
					result.Changes, lane.Excuse = nil, c.excuse
				})
				w.jobs = all(idle, refusing(ledger.WorkLeftOut, c.refusals))
				w.started(twoWaves, "/planlane run")
				w.wantStatus(c.state, c.words)
				if c.excuse != "" {
					assert.Contains(w, w.comment().Body, "Lane `2` changed nothing: It was there.")
				}
			})
		})
	}
}
