package scenario

import (
	"strings"
	"testing"
	"time"

	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// forms are the ways to approve the head that a person sees.
var forms = map[string]func(*world, fakegithub.Person){
	"sha":       func(w *world, p fakegithub.Person) { p.Comment(w.pull, "/planlane approve "+w.head()) },
	"short sha": func(w *world, p fakegithub.Person) { p.Comment(w.pull, "/planlane approve "+w.head()[:7]) },
	"bare":      func(w *world, p fakegithub.Person) { p.Comment(w.pull, "/planlane approve") },
	"label":     func(w *world, p fakegithub.Person) { p.Label(w.pull, "planlane:approve") },
	"review":    func(w *world, p fakegithub.Person) { p.Review(w.pull, "APPROVED") },
}

func eachForm(t *testing.T, play func(w *world, approve func(fakegithub.Person))) {
	for name, form := range forms {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) { play(w, func(p fakegithub.Person) { form(w, p) }) })
		})
	}
}

func TestEveryFormOfApprovalCounts(t *testing.T) {
	eachForm(t, func(w *world, approve func(fakegithub.Person)) {
		w.open(map[string]string{planPath: twoWaves})
		w.deliver()
		// In the very second that the revision was shown, and before its review.
		approve(w.writer)
		w.settle()
		w.label(w.maintainer, "planlane:run")
		w.wantStatus("success", "Every lane")
		assert.Empty(w, w.replies())
	})
}

func TestAChangeVoidsTheApprovalAndSaysWhat(t *testing.T) {
	for says, change := range map[string]func(*world){
		"the plan changed":      func(w *world) { w.push(map[string]string{planPath: twoWaves + "\nAlso drop the database.\n"}) },
		"a push moved the head": func(w *world) { w.push(map[string]string{"shop.txt": "other code\n"}) },
		"a push moved":          func(w *world) { w.author.Push(branch, fakegithub.Change{Message: "empty"}) },
		"config changed":        func(w *world) { w.configure(models + "branches: [main, release]\nsetup: make tools\n") },
		"the base branch changed from main to release": func(w *world) {
			w.admin.Reset("release", "main")
			w.author.Retarget(w.pull, "release")
		},
	} {
		t.Run(says, func(t *testing.T) {
			bothHosts(t, models+"branches: [main, release]\n", func(w *world) {
				w.approved()
				change(w)
				w.settle()
				w.label(w.maintainer, "planlane:run")
				assert.Zero(w, w.dispatched("lanes"))
				w.wantStatus("pending", "approval")
				assert.Contains(w, w.comment().Body, says)

				w.say(w.writer, "/planlane approve "+w.head())
				w.wantStatus("success", "Every lane")
			})
		})
	}
}

func TestARequestLapsesWithItsRevision(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.reviewed()
		w.label(w.maintainer, "planlane:run")
		w.push(map[string]string{"shop.txt": "more\n"})
		w.settle()
		w.say(w.writer, "/planlane approve "+w.head())
		assert.Zero(w, w.dispatched("lanes"))
		w.wantStatus("pending", "Waiting for a maintainer")
	})
}

func TestARequestMadeBeforeAPushWasSeenIsRefused(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.approved()
		w.maintainer.Comment(w.pull, "/planlane run")
		w.push(map[string]string{"shop.txt": "more\n"})
		w.settle()
		w.wantReply("before Planlane showed")
		w.say(w.writer, "/planlane approve "+w.head())
		assert.Zero(w, w.dispatched("lanes"))
	})
}

func TestAnUpdateFromTheBaseKeepsTheApprovalAndTheReview(t *testing.T) {
	for name, update := range map[string]fakegithub.Change{
		"merge":  {Merge: "main"},
		"rebase": {Parent: "main", Files: map[string]string{planPath: twoWaves}},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.approved()
				w.admin.Push("main", fakegithub.Change{Files: map[string]string{"README.md": "A better shop.\n"}})
				w.author.Push(branch, update)
				w.settle()
				w.label(w.maintainer, "planlane:run")
				w.wantStatus("success", "Every lane")
				assert.Equal(w, 1, w.dispatched("review"))
			})
		})
	}
}

func TestAnUpdateFromTheBaseCannotSmuggleAChange(t *testing.T) {
	for name, update := range map[string]fakegithub.Change{
		"content": {Merge: "main", Files: map[string]string{"shop.txt": "smuggled\n"}},
		"mode":    {Merge: "main", Modes: map[string]string{planPath: fakegithub.ModeExecutable}},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.approved()
				w.admin.Push("main", fakegithub.Change{Files: map[string]string{"README.md": "A better shop.\n"}})
				w.author.Push(branch, update)
				w.settle()
				assert.False(w, w.isApproved())
			})
		})
	}
}

func TestDroppingALaneOrThePlanKeepsTheGateShut(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.approved()
		w.push(map[string]string{planPath: "# Coupons\n\n" + task("1", "cart.txt", "none")})
		w.settle()
		w.say(w.maintainer, "/planlane run")
		w.wantStatus("pending", "approval")

		w.author.Push(branch, fakegithub.Change{Delete: []string{planPath}, Files: map[string]string{"shop.txt": "by hand\n"}})
		w.settle()
		w.say(w.maintainer, "/planlane approve "+w.head()+"\n/planlane run")
		w.wantStatus("failure", "The plan was removed")
		assert.Zero(w, w.dispatched("lanes"))

		w.say(w.writer, "/planlane dismiss done by hand")
		w.wantStatus("failure", "The plan was removed")
		w.say(w.maintainer, "/planlane dismiss done by hand")
		w.wantStatus("success", "Dismissed by maintainer: done by hand")
		w.push(map[string]string{"shop.txt": "more by hand\n"})
		w.settle()
		w.wantStatus("success", "Dismissed")
		w.push(map[string]string{planPath: twoWaves})
		w.settle()
		w.wantStatus("pending", "approval")
	})
}

func TestAPushBeforeAnApprovalIsHandledIsNotApproved(t *testing.T) {
	eachForm(t, func(w *world, approve func(fakegithub.Person)) {
		w.reviewed()
		approve(w.writer)
		// In the same second, with a commit that claims to be older than the approval.
		w.author.Push(branch, fakegithub.Change{Files: map[string]string{"shop.txt": "sneaked in\n"}, Date: w.now().Add(-time.Hour)})
		w.settle()
		w.label(w.maintainer, "planlane:run")
		assert.False(w, w.isApproved())
		assert.Zero(w, w.dispatched("lanes"))
	})
}

func TestAnApprovalOfACommitDoesNotSayWhichBase(t *testing.T) {
	for name, before := range map[string]func(*world){
		"same commit": (*world).reviewed,
		"never seen":  func(w *world) { w.open(map[string]string{planPath: twoWaves}) },
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				before(w)
				w.writer.Comment(w.pull, "/planlane approve "+w.head())
				w.admin.Reset("release", "main")
				w.author.Retarget(w.pull, "release")
				w.settle()
				assert.False(w, w.isApproved())
				w.wantReply("the base branch changed")
			})
		})
	}
}

func TestAnApprovalOfACommitDoesNotSayWhichConfig(t *testing.T) {
	for name, alsoPush := range map[string]bool{"same commit": false, "new commit": true} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.reviewed()
				if alsoPush {
					w.push(map[string]string{"shop.txt": "more\n"})
				}
				w.writer.Comment(w.pull, "/planlane approve "+w.head())
				w.configure(models + "jail: none\n")
				w.settle()
				assert.False(w, w.isApproved())
				w.wantReply("config changed")
			})
		})
	}
}

func TestABareApprovalAfterAPushMustBeRepeated(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.reviewed()
		w.push(map[string]string{"shop.txt": "more\n"})
		w.settle()
		w.writer.Comment(w.pull, "/planlane approve")
		w.say(w.writer, "/planlane approve")
		assert.False(w, w.isApproved(), "a repeat counts only once the person was told what changed")
		w.wantReply("a push moved the head")
		w.label(w.maintainer, "planlane:approve")
		assert.False(w, w.isApproved(), "only the same person's repeat counts")
		w.label(w.writer, "planlane:approve")
		assert.True(w, w.isApproved())
	})
}

func TestNobodyWithoutTheRightApproves(t *testing.T) {
	eachForm(t, func(w *world, approve func(fakegithub.Person)) {
		w.reviewed()
		w.label(w.maintainer, "planlane:run")
		w.say(w.writer, "/planlane help")
		w.wantReply("`/planlane approve [SHA]`")
		// GraphQL spells a bot's login like a person's.
		w.SetRole("helper", "admin")
		for _, person := range []fakegithub.Person{w.triage, w.stranger, w.author, w.As("helper[bot]")} {
			approve(person)
			w.settle()
		}
		assert.False(w, w.isApproved())
		assert.Zero(w, w.dispatched("lanes"))
	})
}

func TestEditsNeverCommand(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.reviewed()
		id := w.say(w.maintainer, "Looks plausible.")
		w.author.EditComment(id, "/planlane approve\n/planlane run")
		w.reconcile()
		assert.False(w, w.isApproved())
		assert.Empty(w, w.reaction(id))
	})
}

func TestAnEditedCommentStillBrakes(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.reviewed()
		w.say(w.writer, "/planlane approve")
		assert.True(w, w.isApproved())
		id := w.say(w.writer, "/planlane revoek")
		w.writer.EditComment(id, "/planlane revoke\n/planlane approve")
		w.settle()
		assert.False(w, w.isApproved())

		// Each edit counts once.
		w.say(w.writer, "/planlane approve")
		assert.True(w, w.isApproved())
		w.maintainer.EditComment(id, "/planlane revoke it is not ready")
		w.settle()
		assert.False(w, w.isApproved())
	})
}

func TestAReviewThatMovesToAForcedPushDoesNotApproveIt(t *testing.T) {
	for name, handledFirst := range map[string]bool{"recorded": true, "not yet recorded": false} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.reviewed()
				review := w.writer.Review(w.pull, "APPROVED")
				if handledFirst {
					w.settle()
				}
				w.author.Push(branch, fakegithub.Change{Parent: "main", Files: map[string]string{planPath: twoWaves, "shop.txt": "forced\n"}})
				w.MoveReview(review, branch)
				w.settle()
				assert.False(w, w.isApproved())
			})
		})
	}
}

func TestAReviewOfAnEarlierCommitDoesNotApproveTheHead(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.reviewed()
		seen := w.head()
		w.push(map[string]string{"shop.txt": "more\n"})
		w.settle()
		w.MoveReview(w.writer.Review(w.pull, "APPROVED"), seen)
		w.settle()
		assert.False(w, w.isApproved())
	})
}

func TestAnApprovalCanBeWithdrawn(t *testing.T) {
	for name, withdraw := range map[string]func(w *world, review int64){
		"revoke":            func(w *world, _ int64) { w.writer.Comment(w.pull, "/planlane revoke") },
		"revoke by another": func(w *world, _ int64) { w.maintainer.Comment(w.pull, "/planlane revoke not like this") },
		"request changes":   func(w *world, _ int64) { w.writer.Review(w.pull, "CHANGES_REQUESTED") },
		"dismiss":           func(w *world, review int64) { w.admin.DismissReview(review) },
		"lose access": func(w *world, _ int64) {
			w.SetRole("writer", "read")
			w.reconcile()
		},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models+"merge: approved\n", func(w *world) {
				w.reviewed()
				review := w.writer.Review(w.pull, "APPROVED")
				w.say(w.stranger, "/planlane revoke")
				w.wantStatus("success", "Approved by writer")
				withdraw(w, review)
				w.settle()
				w.wantStatus("pending", "approval")
			})
		})
	}
}

func TestABrakeRacesALanding(t *testing.T) {
	brakes := map[string]func(*world){
		"revoke":    func(w *world) { w.writer.Comment(w.pull, "/planlane revoke") },
		"stop":      func(w *world) { w.writer.Comment(w.pull, "/planlane stop") },
		"close":     func(w *world) { w.author.Close(w.pull) },
		"lost role": func(w *world) { w.SetRole("maintainer", "write") },
	}
	for name, brake := range brakes {
		for _, at := range []string{"GET /artifacts", "POST git/commits", "WriteLedger"} {
			t.Run(name+" at "+at, func(t *testing.T) {
				bothHosts(t, models, func(w *world) {
					w.running()
					run := w.queued()[0]
					w.runJobs(run)
					w.once(named(at), func() fakegithub.Fault {
						brake(w)
						return fakegithub.Fault{}
					})
					require.NoError(w, w.finish(run))
					w.settle()
					assert.Empty(w, w.landings())
					assert.Equal(w, 1, w.dispatched("lanes"))
				})
			})
		}
	}
}

func TestARevokeThatRacesASuccessLeavesNoGreen(t *testing.T) {
	bothHosts(t, models+"merge: approved\n", func(w *world) {
		w.reviewed()
		w.once(named("POST statuses"), func() fakegithub.Fault {
			w.writer.Comment(w.pull, "/planlane revoke")
			return fakegithub.Fault{}
		})
		w.say(w.writer, "/planlane approve")
		w.wantStatus("pending", "approval")
	})
}

func TestTheApprovalRules(t *testing.T) {
	for name, rule := range map[string]struct {
		settings string
		// Each of these approves in turn, and only the last one opens the gate.
		people []string
	}{
		"count":              {"{count: 2}", []string{"writer", "writer", "maintainer"}},
		"users":              {"{users: [Triage]}", []string{"admin", "writer", "triage"}},
		"author always":      {"{author: always}", []string{"author"}},
		"author never":       {"{author: never}", []string{"promote", "author", "writer"}},
		"author as an admin": {"{}", []string{"author", "promote", "author"}},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, "merge: approved\napprove: "+rule.settings+"\n", func(w *world) {
				w.reviewed()
				for _, login := range rule.people {
					w.wantStatus("pending", "approval")
					if login == "promote" {
						w.SetRole("author", "admin")
					} else {
						w.say(w.As(login), "/planlane approve")
					}
				}
				w.wantStatus("success", "Approved by")
			})
		})
	}
}

func TestTeamsApproveOnlyThroughTheApp(t *testing.T) {
	bothHosts(t, "merge: approved\napprove: {teams: [acme/architects]}\n", func(w *world) {
		w.SetTeam("architects", "triage")
		w.reviewed()
		w.say(w.maintainer, "/planlane approve")
		w.wantReply("acme/architects")
		w.say(w.triage, "/planlane approve")
		if w.host.bot() == fakegithub.AppBot {
			w.wantStatus("success", "Approved by triage")
		} else {
			w.wantStatus("pending", "approval")
			w.wantReply("only through the App")
		}
	})
}

func TestApprovedModeHoldsWhileThePlanDoes(t *testing.T) {
	bothHosts(t, "merge: approved\n", func(w *world) {
		w.approved()
		w.push(map[string]string{"cart.txt": "by hand\n", planPath: strings.Replace(twoWaves, "[ ]", "[x]", 1)})
		w.settle()
		w.wantStatus("success", "Approved by writer")
		w.push(map[string]string{planPath: twoWaves + "\nAnd more.\n"})
		w.settle()
		w.wantStatus("pending", "approval")
	})
}

func TestExecutedModeWaitsForEveryLane(t *testing.T) {
	bothHosts(t, models+"merge: executed\n", func(w *world) {
		w.approved()
		w.wantStatus("pending", "Waiting for a maintainer")
		w.push(map[string]string{planPath: strings.ReplaceAll(twoWaves, "[ ]", "[x]")})
		w.settle()
		w.say(w.writer, "/planlane stop")
		w.wantStatus("pending", "verify the lanes")
		assert.Zero(w, w.dispatched("verify"), "ticking boxes neither opens the gate nor runs anything")
		w.say(w.maintainer, "/planlane run")
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []int{0, 1}, []int{w.dispatched("lanes"), w.dispatched("verify")})
	})
}

func TestATickedLaneWithNoCommandIsNotVerified(t *testing.T) {
	bothHosts(t, models+"merge: executed\n", func(w *world) {
		w.open(map[string]string{planPath: "### Task 1: Cart\n\n**Files:** Create: `cart.txt`\n\n- [x] Write it\n"})
		w.settle()
		w.say(w.maintainer, "/planlane approve\n/planlane run")
		w.wantStatus("failure", "no command")
	})
}

func TestAnApprovalFromBeforeTheRevisionWasShownDoesNotCount(t *testing.T) {
	for _, form := range []string{"bare", "label", "review"} {
		w := newWorld(t, newApp, "merge: approved\n", false)
		w.open(map[string]string{planPath: twoWaves})
		w.once(named("POST git/refs"), func() fakegithub.Fault {
			forms[form](w, w.writer)
			w.wait(time.Second)
			return fakegithub.Fault{}
		})
		w.settle()
		w.wantStatus("pending", "approval")
	}
}
