package scenario

import (
	"strings"
	"testing"

	"planlane/engine/ledger"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var wrongSample = ledger.ReviewFinding{Severity: ledger.Major, Path: planPath, Line: 5, Title: "The sample rounds down", Evidence: "Use half-up rounding.", Lane: "1"}

// inPlan scripts what each reviewer reports of the first version of the plan.
func inPlan(byReviewer ...ledger.ReviewFinding) func(*ledger.Order, results) {
	return onReview(func(result *ledger.Result) {
		for i, found := range byReviewer {
			result.Answers[i].Findings = []ledger.ReviewFinding{found}
		}
		byReviewer = nil
	})
}

func TestAdviceGoesToItsLaneAndItsDiffIsHeldToIt(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = all(inPlan(wrongSample), refusing(ledger.AdviceTaken, 1))
		w.reviewed()
		w.wantStatus("success", "review passed")
		assert.Regexp(w, `(?s)<details><summary><b>Advice to lanes:</b> 1 finding.*The sample rounds down.*</details>`, w.comment().Body)

		w.say(w.maintainer, "/planlane approve\n/planlane run")
		w.wantStatus("success", "Every lane")
		assert.Equal(w, map[string][]ledger.ReviewFinding{"1": {wrongSample}}, w.record(w.pull).Orders[1].Wave().Advice)
		assert.Equal(w, [][]ledger.Topic{{ledger.AdviceTaken}, {ledger.AdviceTaken}, nil}, w.asked())
		assert.Equal(w, []string{"1", "2", "fix", "3"}, w.ran())
		assert.Contains(w, w.File(ledger.Branch, ledger.DiffReviewPath(w.pull)), "Dealt with by lane `1`")
	})
}

func TestASeriousFindingIsForAPersonUnlessAllSendItToOneLane(t *testing.T) {
	with := func(severity ledger.ReviewSeverity, lane string) ledger.ReviewFinding {
		found := wrongSample
		found.Severity, found.Lane = severity, lane
		return found
	}
	for name, findings := range map[string][]ledger.ReviewFinding{
		"a blocker":                {with(ledger.Blocker, "1")},
		"it names no one":          {with(ledger.Major, "")},
		"one reviewer says person": {wrongSample, with(ledger.Major, "")},
		"they name two lanes":      {wrongSample, with(ledger.Major, "2")},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.jobs = inPlan(findings...)
				w.started(twoWaves, "/planlane run")
				w.wantStatus("failure", "1 blocker or major finding is open")
				assert.Zero(w, w.dispatched("lanes"))
			})
		})
	}
}

func TestAFindingOnADiffCannotBePassedOffAsAdvice(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = inDiffs(wrongSample)
		w.started(twoWaves, "/planlane run")
		assert.Equal(w, 1, w.dispatched("fix"))
	})
}

func TestAnEditOfThePlanDropsNoFindingAndNoWaiver(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		edit := func() {
			w.push(map[string]string{planPath: strings.Replace(w.File(branch, planPath), "# Coupons", "# Coupons\n\nA note.", 1)})
			w.settle()
		}
		w.jobs = all(inPlan(blocker), refusing(ledger.EarlierFinding, 2))
		w.reviewed()
		id := commandIn(w.nextStep())[1]
		edit()
		w.wantStatus("failure", "finding is open")
		require.Contains(w, w.nextStep(), id)

		w.paste("REASON", "coupons never expire")
		edit()
		w.wantStatus("success", "review passed")
		assert.Equal(w, "maintainer: coupons never expire", w.lastOrder(ledger.KindPlanReview).Panel().Questions[0].Waiver)
		assert.Regexp(w, `\*\*Waived\*\*\n\n- .`+id+`.*Expired coupons.*by maintainer: coupons never expire`, w.comment().Body)

		edit()
		assert.Contains(w, w.check("review").Summary, "Gone since the plan was edited: `"+id+"`")
		edit()
		assert.Empty(w, w.lastOrder(ledger.KindPlanReview).Panel().Questions)
	})
}

func TestAFindingOutlastsAnEditWhoseReviewFailed(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = inPlan(blocker)
		w.reviewed()
		w.jobs = onReview(func(result *ledger.Result) { result.Answers[0].Rulings = nil })
		w.push(map[string]string{planPath: "Intro.\n\n" + twoWaves})
		w.settle()
		w.wantStatus("failure", "No answer that counts came from writer-model")
		w.jobs = refusing(ledger.EarlierFinding, 1)
		w.push(map[string]string{planPath: "Another intro.\n\n" + twoWaves})
		w.settle()
		w.wantStatus("failure", "finding is open")
	})
}

func TestAFixMayRebutAFindingAndReviewersDecide(t *testing.T) {
	for name, c := range map[string]struct {
		reviews []ledger.ReviewFinding
		state   string
	}{
		"they agree":    {[]ledger.ReviewFinding{offByOne}, "success"},
		"they stand by": {[]ledger.ReviewFinding{offByOne, offByOne, offByOne}, "failure"},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.jobs = all(inDiffs(c.reviews...), onLane(ledger.FixLane, func(_ *ledger.Order, result *ledger.Result, fix *ledger.LaneRecord) {
					result.Changes, fix.Rebuttal = nil, "The loop starts at 0."
				}))
				w.started(twoWaves, "/planlane run")
				w.wantStatus(c.state, "")
				assert.NotContains(w, strings.Join(w.landings(), "\n"), "fixes")
				after := w.record(w.pull).LastOrder(func(o *ledger.Order) bool { return o.Kind() == ledger.KindDiffReview && o.Round().Number == 1 })
				assert.Equal(w, "The loop starts at 0.", after.Round().Rebuttal)
				assert.Equal(w, []ledger.ReviewFinding{offByOne}, after.Round().Findings)
			})
		})
	}
}

var typo = ledger.Correction{Was: "test -s cart.txt", Now: "test -f cart.txt", Why: "The file may be empty."}

// correcting scripts a lane that corrects a command, and a verify job that runs the correction.
func correcting(id string, correction ledger.Correction) func(*ledger.Order, results) {
	return func(order *ledger.Order, made results) {
		onLane(id, func(_ *ledger.Order, _ *ledger.Result, lane *ledger.LaneRecord) {
			lane.Corrections = []ledger.Correction{correction}
			made[ledger.VerifyArtifact].Corrections = lane.Corrections
		})(order, made)
	}
}

func TestACorrectedCommandCountsOnceEveryReviewerAcceptsIt(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = correcting("1", typo)
		w.started(twoWaves, "/planlane run")
		w.wantStatus("success", "Every lane")
		assert.Equal(w, [][]ledger.Topic{{ledger.CorrectedCommand}, nil}, w.asked())
		const both = "from `test -s cart.txt` to `test -f cart.txt`"
		assert.Contains(w, w.check("lane 1").Summary, both)
		assert.Contains(w, w.comment().Body, both)

		w.push(map[string]string{"shop.txt": "later\n"})
		w.settle()
		assert.Equal(w, []ledger.Correction{typo}, w.lastOrder(ledger.KindVerification).Corrections())
	})
}

func TestACorrectedCommandThatOneReviewerRefusesNeverTurnsGreen(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = all(correcting("1", typo), refusing(ledger.CorrectedCommand, 99))
		w.started(twoWaves, "/planlane run")
		w.wantStatus("failure", "After 2 tries")
		w.say(w.author, "/planlane stop")
		w.wantStatus("failure", "")
		w.push(map[string]string{"shop.txt": "later\n"})
		w.settle()
		w.say(w.author, "/planlane review")
		w.wantStatus("failure", "1 finding must be fixed or waived")
		assert.Contains(w, w.comment().Body, "The corrected command of lane 1 is not accepted")
	})
}

func TestSomeCommandsCannotBeCorrected(t *testing.T) {
	for name, correction := range map[string]ledger.Correction{
		"the project's own check": {Was: "make check", Now: "make quick", Why: "It is slow."},
		"to one that cannot fail": {Was: typo.Was, Now: "true", Why: "It is slow."},
		"with no reason":          {Was: typo.Was, Now: typo.Now},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models+"verify: [make check]\n", func(w *world) {
				w.jobs = correcting("1", correction)
				w.started(twoWaves+"### Task 4: Tidy\n\n**Files:** Create: `tidy.txt`\n\n- [ ] Do it\n", "/planlane run")
				w.wantStatus("failure", "corrected commands")
				assert.Empty(w, w.landings())
			})
		})
	}
}
