package scenario

import (
	"strings"
	"testing"

	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func inApp(t *testing.T, settings string) *world {
	t.Parallel()
	return newWorld(t, newApp, settings, true)
}

func (w *world) editPlan(from, to string) {
	text := w.File(branch, planPath)
	require.Contains(w, text, from)
	w.push(map[string]string{planPath: strings.Replace(text, from, to, 1)})
	w.settle()
}

func (w *world) wantNotGreen() {
	w.Helper()
	assert.NotEqual(w, "success", w.status().State, w.status().Description)
}

func TestALandedLaneThatFailsCannotBeDeleted(t *testing.T) {
	w := inApp(t, models)
	w.started(sideBySide(2), "/planlane run")
	w.jobs = failing("11")
	w.push(map[string]string{"11.txt": ""})
	w.settle()
	w.wantStatus("failure", "Lane 11 failed")
	w.push(map[string]string{planPath: strings.ReplaceAll(task("10", "10.txt", "none"), "[ ]", "[x]")})
	w.settle()
	w.say(w.writer, "/planlane approve "+w.head())
	w.wantStatus("failure", "Lane 11 landed, but the plan no longer has it")
	w.paste("REASON", "it is folded into lane 10")
	w.wantStatus("success", "")
}

func TestALandedLaneThatFailsCannotBeMadeManual(t *testing.T) {
	w := inApp(t, models)
	w.started(sideBySide(2), "/planlane run")
	w.jobs = failing("11")
	w.push(map[string]string{"11.txt": ""})
	w.settle()
	w.say(w.author, "/planlane stop")
	w.wantStatus("failure", "Lane 11 failed")
	w.editPlan("Write 11.txt", "Manually test the cart")
	w.editPlan("Run: `test -s 11.txt`\nExpected: PASS\n", "")
	w.say(w.writer, "/planlane approve "+w.head())
	w.say(w.writer, "/planlane review")
	w.wantNotGreen()
}

func TestDroppingReviewersExcusesNoFinding(t *testing.T) {
	w := inApp(t, models)
	w.leftWithAFinding()
	w.say(w.author, "/planlane stop")
	w.configure("merge: checked\n")
	w.sweep()
	w.say(w.writer, "/planlane approve "+w.head())
	w.wantNotGreen()
}

func TestANewReviewerIsToldOfOpenFindings(t *testing.T) {
	w := inApp(t, models)
	other := ledger.ReviewFinding{Severity: ledger.Blocker, Path: "tax.txt", Line: 1, Title: "The key is logged", Evidence: "It is."}
	w.jobs = inDiffs(offByOne, offByOne, other)
	w.started(sideBySide(2), "/planlane run")
	w.wantStatus("failure", "1 finding")
	w.configure(strings.ReplaceAll(models, "writer-model", "next-model"))
	w.sweep()
	w.say(w.writer, "/planlane approve "+w.head())
	assert.Contains(w, w.lastOrder(ledger.KindDiffReview).Round().Findings, other)
}

func TestAFindingOnAdviceOutlastsAnEdit(t *testing.T) {
	w := inApp(t, models)
	advice := wrongSample
	advice.Lane = "10"
	w.jobs = all(inPlan(advice), refusing(ledger.AdviceTaken, 99))
	w.started(sideBySide(2), "/planlane run")
	w.wantStatus("failure", "After 2 tries")
	w.editPlan("Write it", "Write it, rounding half up")
	w.say(w.writer, "/planlane approve "+w.head())
	earlier := w.lastOrder(ledger.KindDiffReview).Round().Findings
	require.NotEmpty(w, earlier)
	assert.Contains(w, earlier[0].Title, advice.Title)
}

func TestAFindingOnAdviceOutlastsAReviewThatNobodyAnswered(t *testing.T) {
	w := inApp(t, models)
	advice := wrongSample
	advice.Lane = "10"
	downAfterTheFix := func(order *ledger.Order, made results) {
		if order.Is(ledger.KindDiffReview) && order.Round().Number > 0 {
			delete(made, ledger.ReviewArtifact)
		}
	}
	w.jobs = all(inPlan(advice), refusing(ledger.AdviceTaken, 1), downAfterTheFix)
	w.started(sideBySide(2), "/planlane run")
	w.jobs = nil
	w.editPlan("Write it", "Write it, rounding half up")
	w.say(w.writer, "/planlane approve "+w.head())
	earlier := w.lastOrder(ledger.KindDiffReview).Round().Findings
	require.Len(w, earlier, 1)
	assert.Contains(w, earlier[0].Title, advice.Title)
}

func TestAFixMayNotDeleteAnUnlistedFileOfTheBranch(t *testing.T) {
	w := inApp(t, models)
	w.jobs = all(w.alsoWriting("1", "shop.txt"), inDiffs(offByOne),
		onLane(ledger.FixLane, func(_ *ledger.Order, result *ledger.Result, _ *ledger.LaneRecord) {
			result.Changes = []ledger.Change{{Path: "shop.txt", Deleted: true}}
		}))
	w.started(twoWaves, "/planlane run")
	_, there := w.Files(branch)["shop.txt"]
	assert.True(w, there)
}

func TestAJobCannotWidenAFixByNamingAFolder(t *testing.T) {
	w := inApp(t, models)
	w.admin.Push("main", fakegithub.Change{Files: map[string]string{"src/auth.txt": "auth\n"}})
	w.jobs = all(onLane("1", func(_ *ledger.Order, _ *ledger.Result, lane *ledger.LaneRecord) { lane.Unlisted = []string{"src/"} }), inDiffs(offByOne),
		onLane(ledger.FixLane, func(_ *ledger.Order, result *ledger.Result, _ *ledger.LaneRecord) {
			result.Changes = []ledger.Change{{Path: "src/auth.txt", Deleted: true}}
		}))
	w.started(twoWaves, "/planlane run")
	_, there := w.Files(branch)["src/auth.txt"]
	assert.True(w, there)
}

func TestARecordOfFormat2NeverRanTheProjectsCheck(t *testing.T) {
	w := inApp(t, checked+"scope: listed\n")
	w.started(twoWaves, "/planlane run")
	w.rewriteAsFormat2()
	w.jobs = projectCheck(redCheck)
	w.reconcile()
	w.settle()
	w.wantNotGreen()
}

func TestALapsedWaiverIsNotShownAsStanding(t *testing.T) {
	w := inApp(t, models)
	w.started(twoWaves, "/planlane run")
	w.jobs = failing("1")
	w.push(map[string]string{"shop.txt": "later\n"})
	w.settle()
	w.say(w.maintainer, "/planlane waive 1 flaky")
	w.editPlan("# Coupons", "# Coupons\n\nA note.")
	w.say(w.writer, "/planlane approve "+w.head())
	w.wantStatus("failure", "Lane 1 failed")
	assert.False(w, strings.Contains(w.comment().Body, "The verification of lane `1`, by"))
}

func TestARenamedThenEditedPlanKeepsItsLanes(t *testing.T) {
	w := inApp(t, models)
	w.jobs = w.alsoWriting("1", "shop.txt")
	w.started(twoWaves, "/planlane wave")
	w.say(w.author, "/planlane stop")
	text := w.File(branch, planPath)
	w.author.Push(branch, fakegithub.Change{Delete: []string{planPath}, Files: map[string]string{"docs/plans/a.md": text}})
	w.settle()
	w.push(map[string]string{"docs/plans/a.md": strings.Replace(text, "# Coupons", "# Coupons\n\nA note.", 1)})
	w.settle()
	w.say(w.writer, "/planlane approve "+w.head()+"\n/planlane review")
	assert.True(w, strings.Contains(w.comment().Body, "also wrote"))
	w.wantStatus("success", "")
}

func TestRequireProofLandsATestFirstPlan(t *testing.T) {
	w := inApp(t, models+"require_proof: true\n")
	red := "### Task 1: Write the failing test\n\n**Dependencies:** Blocked by: none\n**Files:** Create: `cart.txt`\n\n- [ ] Do it\n\nRun: `test -s api.txt`\nExpected: FAIL\n\n"
	w.started(red+task("3", "api.txt", "1"), "/planlane run")
	w.wantStatus("success", "")
}

func TestAChainedCorrectionIsAskedAbout(t *testing.T) {
	w := inApp(t, models)
	weaker := ledger.Correction{Was: typo.Now, Now: "test -e shop.txt", Why: "Shorter."}
	w.jobs = all(correcting("1", typo), correcting("2", weaker), refusing(ledger.CorrectedCommand, 99), func(order *ledger.Order, made results) {
		if order.Kind() == ledger.KindWave {
			made[ledger.VerifyArtifact].Corrections = []ledger.Correction{typo, weaker}
		}
	})
	w.started(twoWaves, "/planlane wave")
	w.say(w.author, "/planlane stop")
	w.wantNotGreen()
}

func TestAFindingOutlastsARevert(t *testing.T) {
	w := inApp(t, models)
	w.reviewed()
	w.jobs = all(inPlan(blocker), refusing(ledger.EarlierFinding, 99))
	for _, text := range []string{"Bad.\n\n" + twoWaves, twoWaves, "Bad. Very.\n\n" + twoWaves} {
		w.push(map[string]string{planPath: text})
		w.settle()
	}
	w.wantNotGreen()
}

func TestOddPathsAndBrokenPlansStopNothing(t *testing.T) {
	w := inApp(t, checked)
	odd := []string{"", "/", "../x", "a{", "x\n<!-- /planlane:summary -->\n- [ ] y", "@all </details>"}
	w.jobs = all(correcting("1", typo), inDiffs(offByOne), onLane("2", func(_ *ledger.Order, _ *ledger.Result, lane *ledger.LaneRecord) { lane.Unlisted = odd }),
		stopping(ledger.LaneRecord{ID: "3", Problem: "no", Unlisted: odd}))
	w.started(twoWaves, "/planlane run")
	w.say(w.maintainer, "/planlane run")
	w.wantStatus("success", "Every lane")
	for _, text := range []string{twoWaves + task("1", "x.txt", "9"), task("1", "a", "2") + task("2", "b", "1"), task("7", "b.txt", "none"), "nothing\n"} {
		w.push(map[string]string{planPath: text})
		w.settle()
		w.say(w.maintainer, "/planlane review\n/planlane waive 1 x\n/planlane retry 1\n/planlane approve "+w.head()+"\n/planlane verify\n/planlane stop")
	}
}

func TestACorrectionByARepairIsReviewedAfterAStop(t *testing.T) {
	w := inApp(t, models)
	w.started(twoWaves, "/planlane wave")
	w.admin.Push("main", fakegithub.Change{Files: map[string]string{"README.md": "More.\n"}})
	w.author.Push(branch, fakegithub.Change{Merge: "main"})
	w.settle()
	w.jobs = failing("1")
	w.say(w.maintainer, "/planlane verify")
	w.wantStatus("failure", "Lane 1 failed")
	w.jobs = all(correcting(ledger.FixLane, typo), refusing(ledger.CorrectedCommand, 99), func(order *ledger.Order, made results) {
		if order.Kind() == ledger.KindFix {
			made[ledger.LaneArtifact(0)].Changes = nil
		}
	})
	w.maintainer.Comment(w.pull, "/planlane retry 1")
	w.deliver()
	w.next()
	w.author.Comment(w.pull, "/planlane stop")
	w.deliver()
	w.settle()
	w.wantNotGreen()
}

func TestARefusalOutweighsAReviewThatRanBesideIt(t *testing.T) {
	w := inApp(t, models+"schedule: eager\n")
	refuseInFinal := refusing(ledger.UnlistedFiles, 99)
	w.jobs = all(w.alsoWriting("10", "shop.txt"), func(order *ledger.Order, made results) {
		if order.Round() != nil && order.Round().Final {
			refuseInFinal(order, made)
		}
	})
	w.started(sideBySide(2), "/planlane run")
	require.Equal(w, [][]ledger.Topic{{ledger.UnlistedFiles}, {ledger.UnlistedFiles}}, w.asked()[:2], "the wave's review and the final one")
	w.wantStatus("failure", "After 2 tries")
}

func TestALandingThatTheClosingCancelledTooLateStillOwes(t *testing.T) {
	w := inApp(t, models)
	w.running()
	require.NoError(w, w.work(w.queued()[0]))
	var landing string
	w.once(func(r fakegithub.Request) bool {
		return landing == "" && r.Operation == "Pull" && w.lastOrder(ledger.KindWave).Landing != ""
	}, func() fakegithub.Fault {
		landing = w.lastOrder(ledger.KindWave).Landing
		w.author.Close(w.pull)
		return fakegithub.Fault{}
	})
	w.settle()
	require.Equal(w, ledger.Cancelled, w.lastOrder(ledger.KindWave).Outcome)
	w.admin.Reset(branch, landing)
	w.author.Reopen(w.pull)
	w.settle()
	w.reopenAsNew()
	w.settle()
	w.wantStatus("failure", "unsettled work")
}
