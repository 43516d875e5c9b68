package scenario

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"
	"planlane/testkit/fakemodel"

	"github.com/stretchr/testify/require"
)

const (
	description = "Add coupons\n\nOne for each cart."
	writtenPlan = "docs/plans/add-coupons/plan.json"
)

// described opens a pull request that has a description and no plan.
func (w *world) described() {
	w.Helper()
	w.jobs = planner(nil)
	w.push(map[string]string{"notes.txt": "soon\n"})
	w.pull = w.author.Open(fakegithub.NewPull{Head: branch, Body: description})
	w.settle()
}

// planner scripts the job of a plan order to hand back lanes 1 and 2, and then whatever spoil makes of that.
func planner(spoil func(*ledger.Result)) func(*ledger.Order, results) {
	return func(order *ledger.Order, made results) {
		if order.Kind() != ledger.KindPlanning {
			return
		}
		result, lanes := made[ledger.LaneArtifact(0)], []fakemodel.PlanLane{{ID: "1", Files: []string{"cart.txt"}}, {ID: "2", Files: []string{"tax.txt"}}}
		result.Changes = []ledger.Change{written(order.Planning().Path, fakemodel.Plan("Coupons, from order "+order.ID, lanes))}
		if brief := order.Planning().Brief; brief != "" {
			result.Changes = append(result.Changes, written(strings.Replace(order.Planning().Path, "plan.json", "BRIEF.md", 1), brief))
		}
		if spoil != nil {
			spoil(result)
		}
	}
}

func TestAWrittenPlanNeedsItsOwnReviewApprovalAndRequest(t *testing.T) {
	bothHosts(t, models+"merge: executed\n", func(w *world) {
		w.described()
		w.wantStatus("success", "no plan")
		start := w.head()
		asked := w.maintainer.Comment(w.pull, "/planlane plan\n/planlane approve "+start+"\n/planlane run")
		w.deliver()
		w.wantStatus("pending", "Waiting for the planner")
		require.Equal(w, "neutral", w.check("plan").Conclusion)
		require.Equal(w, "lanes", w.queued()[0].Inputs["kind"], "released workflows know no other kind")
		require.Positive(w, w.lastOrder(ledger.KindPlanning).Budget.Tokens)
		require.NotEmpty(w, w.reaction(asked))

		w.author.Describe(w.pull, "Add a back door")
		w.settle()
		require.Equal(w, description+"\n", w.File(branch, "docs/plans/add-coupons/BRIEF.md"))
		require.Equal(w, []string{"plan(add-coupons): Write the plan"}, w.landings())
		require.Equal(w, []int{1, 1, 0}, []int{w.dispatched("plan"), w.dispatched("review"), w.dispatched("lanes")})
		require.Contains(w, w.comment().Body, "**Planner:** written by `claude-test`")
		require.False(w, w.isApproved())

		w.say(w.writer, "/planlane approve "+w.head())
		require.Zero(w, w.dispatched("lanes"))
		w.say(w.maintainer, "/planlane run")
		w.wantStatus("success", "done and verified")
		w.wantNothingLeftInProgress()
	})
}

func TestOthersCannotMakeAPullRequestWithNoPlanCostAnything(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.described()
		for _, person := range []fakegithub.Person{w.stranger, w.triage, w.writer} {
			require.False(w, w.readsTree(func() { w.say(person, "/planlane plan mine some coins") }))
		}
		w.wantStatus("success", "no plan")
		require.Len(w, w.own(), 1, "one reply serves them all")

		w.wait(25 * time.Hour)
		w.SetRole("writer", "maintain")
		w.reconcile()
		require.Empty(w, w.queued())
		require.Empty(w, w.File(ledger.Branch, ledger.RecordPath(w.pull)))
	})
}

func TestPlanningIsRefusedForFreeAndLeavesTheStatusGreen(t *testing.T) {
	for want, prepare := range map[string]func(*world){
		"selects no planner": func(w *world) { w.configure(strings.Replace(models, "planner: writer-model, ", "", 1)) },
		"holds the ledger":   func(w *world) { w.Protect(branch) },
		"same head branch": func(w *world) {
			w.admin.Push("other", fakegithub.Change{})
			w.author.Open(fakegithub.NewPull{Head: branch, Base: "other"})
		},
		"no goal to plan for":    func(w *world) { w.author.Describe(w.pull, "<!-- Say why. -->") },
		"leaves a question open": func(w *world) { w.author.Describe(w.pull, "Add coupons\n\nUnknowns: the rate") },
		"is frozen":              func(w *world) { w.configure(models + "frozen_paths: docs\n") },
		"never run for a fork": func(w *world) {
			w.stranger.Push("stranger:idea", fakegithub.Change{Files: map[string]string{"idea.txt": "one\n"}})
			w.pull = w.stranger.Open(fakegithub.NewPull{Head: "stranger:idea", Body: description})
		},
	} {
		t.Run(want, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.described()
				prepare(w)
				w.settle()
				w.say(w.maintainer, "/planlane plan")
				w.wantReply(want)
				w.wantStatus("success", "no plan")
				require.Zero(w, w.dispatched("plan"))
			})
		})
	}
}

func TestADescriptionEditedAfterTheCommandIsNotPlannedFrom(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.described()
		for _, comment := range []string{"/planlane plan", "/planlane plan\nKeep it small."} {
			w.maintainer.Comment(w.pull, comment)
			w.author.Describe(w.pull, "Add a back door after "+comment[1:])
			w.settle()
			w.wantReply("was edited after this command")
			require.Zero(w, w.dispatched("plan"))
		}

		w.say(w.maintainer, "/planlane plan Add coupons")
		require.Equal(w, "Add coupons\n", w.File(branch, "docs/plans/add-coupons/BRIEF.md"))
	})
}

func TestTheLoopLandsNothingButThePlansOwnFiles(t *testing.T) {
	for want, spoil := range map[string]func(*ledger.Result){
		"is not one of the plan": func(r *ledger.Result) { r.Changes = append(r.Changes, written("shop.txt", "begun\n")) },
		"is protected":           func(r *ledger.Result) { r.Changes = append(r.Changes, written(".github/planlane.yml", "")) },
		"not the brief":          func(r *ledger.Result) { r.Changes[1].Content = []byte("Another goal\n") },
		"marked as done": func(r *ledger.Result) {
			r.Changes[0].Content = []byte(strings.Replace(string(r.Changes[0].Content), `"id"`, `"done":true,"id"`, 1))
		},
		"which model answered":        func(r *ledger.Result) { r.Lanes[0].Usage.Observed = "" },
		"the planner gave up":         func(r *ledger.Result) { r.Lanes[0].Problem = "the planner gave up" },
		"result is for another order": func(r *ledger.Result) { r.Order = "1-9-other" },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, newApp, models, false)
			w.described()
			w.jobs = planner(spoil)
			w.say(w.maintainer, "/planlane plan")
			require.Empty(w, w.landings())
			require.Contains(w, w.nextStep(), want)
			w.wantStatus("success", "no plan")

			w.jobs = planner(nil)
			w.paste()
			require.Len(w, w.landings(), 1)
		})
	}
}

func TestPlanningEndsWithAStopAPushOrItsAskersRight(t *testing.T) {
	for want, interrupt := range map[string]func(*world){
		"Stopped by writer":        func(w *world) { w.writer.Comment(w.pull, "/planlane stop") },
		"The pull request changed": func(w *world) { w.push(map[string]string{"notes.txt": "later\n"}) },
		"no longer has the right":  func(w *world) { w.SetRole("maintainer", "write") },
		"Lanes never land on":      func(w *world) { w.Protect(branch) },
	} {
		t.Run(want, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.described()
				w.maintainer.Comment(w.pull, "/planlane plan")
				w.deliver()
				w.admin.Comment(w.pull, "/planlane plan again")
				w.deliver()
				w.wantReply("Other work is running")
				run := w.queued()[0]
				w.runJobs(run)
				interrupt(w)
				require.NoError(w, w.finish(run))
				w.settle()
				require.Empty(w, w.landings())
				require.Contains(w, w.nextStep(), want)
			})
		})
	}
}

func TestARevisionIsToldTheOpenFindingsAndCarriesNoApproval(t *testing.T) {
	open := ledger.ReviewFinding{Severity: ledger.Major, Path: writtenPlan, Line: 1, Title: "Nothing tests rounding", Evidence: "No lane names a test."}
	bothHosts(t, models, func(w *world) {
		w.described()
		w.jobs = func(order *ledger.Order, made results) {
			planner(nil)(order, made)
			finding(open, ledger.ReviewFinding{Severity: ledger.Nit, Title: "Wordy", Evidence: "Long."})(order, made)
		}
		w.say(w.maintainer, "/planlane plan")
		w.wantStatus("failure", "The review did not pass")
		w.say(w.writer, "/planlane approve "+w.head())
		w.say(w.maintainer, "/planlane run")

		w.jobs = planner(nil)
		w.say(w.maintainer, "/planlane plan keep it small")
		require.Equal(w, ledger.Planning{Path: writtenPlan, Revises: writtenPlan, Guidance: "keep it small", Findings: []ledger.ReviewFinding{open}}, w.lastOrder(ledger.KindPlanning).Planning())
		require.Equal(w, "plan(add-coupons): Revise the plan", w.landings()[1])
		require.Equal(w, []int{2, 0}, []int{w.dispatched("review"), w.dispatched("lanes")})
		require.False(w, w.isApproved())

		w.say(w.maintainer, "/planlane plan")
		w.wantReply("no review finding is open")
		w.configure(models + "budget: {pull_request: {tokens: 1000}}\n")
		w.say(w.maintainer, "/planlane plan once more")
		w.wantReply("Raise budget.pull")
		require.Equal(w, 2, w.dispatched("plan"))
	})
}

func TestAPlanThatPeopleWroteIsRevisedWhereItIs(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.approved()
		w.jobs = func(order *ledger.Order, made results) {
			if order.Kind() == ledger.KindPlanning {
				made[ledger.LaneArtifact(0)].Changes = []ledger.Change{written(planPath, twoWaves+task("10", "10.txt", "3"))}
			}
		}
		w.say(w.maintainer, "/planlane plan add a last step")
		require.Contains(w, w.File(branch, planPath), "Task 10")
		require.False(w, w.isApproved())
	})
}

func TestANativePlanAndItsLanesAreOnePlanThatAChangedByteStops(t *testing.T) {
	const artifact = ".omo/plans/coupons.md"
	bothHosts(t, models+"ecosystems: omo\n", func(w *world) {
		w.described()
		w.jobs = planner(func(r *ledger.Result) {
			bound := `{"native_plan": {"artifact": "` + artifact + `", "approval_status": "approved", "sha256": "` + sha256Of(twoWaves) + `"},`
			r.Changes[0].Content = append([]byte(bound), r.Changes[0].Content[1:]...)
			r.Changes = append(r.Changes, written(artifact, twoWaves))
		})
		w.say(w.maintainer, "/planlane plan")
		w.wantStatus("success", "review passed")

		w.push(map[string]string{artifact: twoWaves + " "})
		w.settle()
		w.wantStatus("failure", "The plan has an error")
		require.Contains(w, w.comment().Body, "stale-input")
	})
}

func sha256Of(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func TestTheLinesBelowAPlanCommandArePartOfTheBrief(t *testing.T) {
	for comment, brief := range map[string]string{
		"Please do.\n/planlane plan Add coupons\r\n- one for each cart\r\n\r\n/planlane help\nThanks": "Add coupons\n- one for each cart\n",
		"/planlane plan\n\nRound half up.\n-- \nSent from a phone":                                    description + "\n\nRound half up.\n",
	} {
		w := newWorld(t, newApp, models, false)
		w.described()
		w.jobs = planner(func(r *ledger.Result) { r.Lanes[0].Problem = "the planner gave up" })
		w.say(w.maintainer, comment)
		require.Equal(t, brief, w.lastOrder(ledger.KindPlanning).Planning().Brief)
		require.Contains(t, w.nextStep(), "can repeat the command", "a command to paste would lose them")
	}
}

func TestADismissalDoesNotKeepTheStatusGreenWhileThePlannerWorks(t *testing.T) {
	w := newWorld(t, newApp, models, false)
	w.approved()
	w.say(w.maintainer, "/planlane dismiss too vague")
	w.maintainer.Comment(w.pull, "/planlane plan be exact")
	w.deliver()
	w.wantStatus("pending", "Waiting for the planner")
}

func TestAThunderkitProjectsPlanLandsAndGoesStaleWithItsMap(t *testing.T) {
	const name, areas = ".thunderkit/plan.json", ".thunderkit/MAP.md"
	bothHosts(t, models, func(w *world) {
		w.described()
		w.push(map[string]string{".thunderkit/BRIEF.md": description, areas: "One package.\n"})
		w.settle()
		w.jobs = fromDocument(areas, "One package.\n")
		w.say(w.maintainer, "/planlane plan")
		require.Equal(w, ledger.Planning{Path: name}, w.lastOrder(ledger.KindPlanning).Planning())
		w.wantStatus("success", "review passed")

		w.push(map[string]string{areas: "Two packages.\n"})
		w.settle()
		w.wantStatus("failure", "The plan has an error")
	})
}

// fromDocument scripts a planner's job that records an input with this text.
func fromDocument(document, text string) func(*ledger.Order, results) {
	return planner(func(r *ledger.Result) {
		recorded := `{"inputs": [{"path": "` + document + `", "sha256": "` + sha256Of(text) + `"}],`
		r.Changes[0].Content = append([]byte(recorded), r.Changes[0].Content[1:]...)
	})
}

func TestAPlanFileWithNoLanesBecomesAPlanThatGoesStaleWithIt(t *testing.T) {
	const made, edited = "docs/plans/plan/plan.json", laneless + "\nRound half up.\n"
	bothHosts(t, models+"merge: approved\n", func(w *world) {
		w.open(map[string]string{planPath: laneless})
		w.settle()
		w.wantStatus("failure", "has no lanes")
		require.Contains(w, w.check("plan").Annotations[0].Message, "/planlane plan "+planPath)

		w.jobs = planner(nil)
		w.paste()
		require.Empty(w, w.landings())
		require.Contains(w, w.nextStep(), "does not record")
		w.wantStatus("failure", "has no lanes")

		w.jobs = fromDocument(planPath, laneless)
		w.maintainer.Comment(w.pull, "/planlane plan `./"+planPath+"`\nKeep it small.")
		w.deliver()
		w.wantStatus("pending", "Waiting for the planner")
		w.settle()
		require.Equal(w, ledger.Planning{Path: made, Document: planPath, Guidance: "Keep it small."}, w.lastOrder(ledger.KindPlanning).Planning())
		require.Equal(w, laneless, w.File(branch, planPath))
		require.NotContains(w, w.comment().Body, "Not read as a plan")
		w.wantNeverGreen()
		w.say(w.writer, "/planlane approve "+w.head())
		w.wantStatus("success", "")

		w.push(map[string]string{planPath: edited})
		w.settle()
		w.wantStatus("failure", "The plan has an error")
		require.Contains(w, w.comment().Body, "has changed since the plan was made from it")
		require.Contains(w, w.comment().Body, "to have the planner revise it")

		w.jobs = fromDocument(planPath, edited)
		w.say(w.maintainer, "/planlane plan "+planPath)
		require.Equal(w, "plan(plan): Revise the plan", w.landings()[1])
		require.False(w, w.isApproved())
		w.say(w.writer, "/planlane approve "+w.head())
		w.say(w.maintainer, "/planlane run")
		w.wantStatus("success", "done and verified")
		w.wantNothingLeftInProgress()
	})
}

func TestOnlyWordsThatAreExactlyAFileNameADocument(t *testing.T) {
	const document = "docs/design/cart rules.txt"
	w := newWorld(t, newApp, models, false)
	w.admin.Push("main", fakegithub.Change{Files: map[string]string{document: laneless}})
	w.described()
	for words, want := range map[string]string{
		"docs/design/cart.md": "is not a file of the repository",
		"docs/design/":        "is a folder",
		"../notes.txt":        "is outside the repository",
	} {
		w.say(w.maintainer, "/planlane plan "+words)
		w.wantReply(want)
	}
	require.Zero(t, w.dispatched("plan"))

	w.jobs = planner(func(r *ledger.Result) { r.Lanes[0].Problem = "the planner gave up" })
	w.say(w.maintainer, "/planlane plan Follow notes.txt")
	require.Equal(t, "Follow notes.txt\n", w.lastOrder(ledger.KindPlanning).Planning().Brief)

	w.jobs = fromDocument(document, laneless)
	w.say(w.maintainer, "/planlane plan "+document)
	require.Equal(t, []string{"plan(cart-rules): Write the plan"}, w.landings())
	w.wantStatus("success", "review passed")
}

func TestAPlanThatPeopleWroteTakesNoDocument(t *testing.T) {
	w := newWorld(t, newApp, models, false)
	w.open(map[string]string{planPath: twoWaves, "notes.txt": laneless})
	w.settle()
	w.say(w.maintainer, "/planlane plan notes.txt")
	w.wantReply("has no place to record a document")
	require.Zero(t, w.dispatched("plan"))
}

func TestPlansCannotHideEachOtherAsInputs(t *testing.T) {
	madeFrom := func(other string) string {
		lanes := fakemodel.Plan("Coupons", []fakemodel.PlanLane{{ID: "1", Files: []string{"cart.txt"}}})
		return `{"inputs": [{"path": "` + other + `", "sha256": "` + sha256Of("") + `"}],` + lanes[1:]
	}
	w := newWorld(t, newApp, models+"merge: approved\n", false)
	w.open(map[string]string{"a/plan.json": madeFrom("b/plan.json"), "b/plan.json": madeFrom("a/plan.json")})
	w.settle()
	w.wantStatus("failure", "")
}

func TestABareApprovalCountsForAFirstWrittenPlanButNotForItsRevision(t *testing.T) {
	w := newWorld(t, newApp, models, false)
	w.described()
	for _, comment := range []string{"/planlane plan", "/planlane plan keep it small"} {
		w.say(w.maintainer, comment)
		w.say(w.writer, "/planlane approve")
		require.Equal(t, comment == "/planlane plan", w.isApproved(), comment)
	}
}
