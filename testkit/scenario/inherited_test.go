package scenario

import (
	"fmt"
	"testing"

	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const heldByFirst = "unsettled work of pull request 1"

// leftWithAFinding lands the first wave, whose review reports a finding that two fixes do not mend.
func (w *world) leftWithAFinding() {
	w.Helper()
	w.jobs = inDiffs(offByOne, offByOne, offByOne)
	w.started(twoWaves, "/planlane run")
	w.wantStatus("failure", "1 finding")
	w.jobs = nil
}

// openAs opens a pull request, and makes it the one that the helpers speak of.
func (w *world) openAs(person fakegithub.Person, head string) {
	w.Helper()
	w.pull = person.Open(fakegithub.NewPull{Head: head})
	w.settle()
}

// reopenAsNew closes the pull request, and opens another from its branch.
func (w *world) reopenAsNew() {
	w.Helper()
	w.author.Close(w.pull)
	w.settle()
	w.openAs(w.author, branch)
}

func (w *world) wantNeverGreen() {
	w.Helper()
	for _, status := range w.Statuses(w.head()) {
		assert.NotEqual(w, "success", status.State, status.Description)
	}
}

// squashed is one commit on main with the landed files as they are, and no plan or trailer.
func (w *world) squashed() fakegithub.Change {
	return fakegithub.Change{Parent: "main", Files: map[string]string{"cart.txt": w.File(branch, "cart.txt"), "tax.txt": w.File(branch, "tax.txt")}}
}

var waysToMoveWork = map[string]func(w *world){
	"the same branch": func(w *world) { w.openAs(w.author, branch) },
	"the plan deleted": func(w *world) {
		w.author.Push(branch, fakegithub.Change{Delete: []string{planPath}})
		w.openAs(w.author, branch)
	},
	"a fork that renames the files": func(w *world) {
		w.stranger.Push("stranger:copy", fakegithub.Change{
			Parent: branch, Delete: []string{planPath, "cart.txt", "tax.txt"}, Files: map[string]string{"basket.txt": w.File(branch, "cart.txt")},
		})
		w.openAs(w.stranger, "stranger:copy")
	},
	"a rebase that changes each file": func(w *world) {
		w.author.Push("rebased", fakegithub.Change{Message: w.commits(branch)[0].Message, Files: map[string]string{"cart.txt": "merged\n"}})
		w.openAs(w.author, "rebased")
	},
	"a rebase under many commits": func(w *world) {
		for i := range 120 {
			w.author.Push("rebased", fakegithub.Change{Files: map[string]string{"shop.txt": fmt.Sprintln(i)}})
		}
		w.author.Push("rebased", fakegithub.Change{Message: w.commits(branch)[0].Message, Files: map[string]string{"basket.txt": "moved\n"}})
		w.openAs(w.author, "rebased")
	},
	"a squash on a new branch": func(w *world) {
		w.author.Push("squashed", w.squashed())
		w.openAs(w.author, "squashed")
	},
	"a squash among many files": func(w *world) {
		w.author.Push("squashed", w.squashed())
		w.author.Push("squashed", fakegithub.Change{Files: manyFiles(150)})
		w.openAs(w.author, "squashed")
	},
	"an edited squash on the same branch": func(w *world) {
		w.author.Push(branch, fakegithub.Change{Parent: "main", Files: map[string]string{"cart.txt": "edited\n"}})
		w.openAs(w.author, branch)
	},
}

func TestLandedWorkKeepsWhatItOwesInAnotherPullRequest(t *testing.T) {
	for name, move := range waysToMoveWork {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.leftWithAFinding()
				w.author.Close(w.pull)
				w.settle()
				move(w)
				w.wantStatus("failure", heldByFirst)
				assert.Contains(w, w.nextStep(), "Reopen that one")

				w.say(w.author, "/planlane stop\n/planlane dismiss it is fine")
				w.wantReply("lacks that permission")
				w.wantNeverGreen()
				assert.Empty(w, writes(w.requestsIn(w.sweep)))

				w.say(w.maintainer, "/planlane dismiss we ship the rounding as it is")
				w.wantStatus("success", "we ship the rounding")
				assert.Regexp(w, `Unsettled work of #1.*finding.*Dismissed by maintainer: we ship the rounding`, w.comment().Body)
			})
		})
	}
}

func TestSettlingWorkWhereItLandedFreesThePullRequestsThatHoldIt(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.leftWithAFinding()
		first := w.pull
		w.author.Push("stacked", fakegithub.Change{Parent: branch, Delete: []string{planPath}})
		w.openAs(w.author, "stacked")
		w.wantStatus("pending", heldByFirst)
		second := w.pull
		beforeTheFix := w.squashed()

		w.pull = first
		w.say(w.maintainer, "/planlane retry 1 count from zero")
		w.wantStatus("success", "Every lane")
		w.pull = second
		w.sweep()
		w.wantStatus("pending", "later landing")
		w.wantNeverGreen()
		w.author.Push("stacked", beforeTheFix)
		w.settle()
		w.wantStatus("pending", "later version of cart.txt")

		w.author.Push("stacked", fakegithub.Change{Parent: branch, Delete: []string{planPath}})
		w.settle()
		w.wantStatus("success", "no plan")

		w.maintainer.Merge(first)
		w.settle()
		assert.Empty(w, w.File(ledger.Branch, ledger.DebtPath(first)))
	})
}

func TestATwinOnTheSameCommitDoesNotOutlastTheDebt(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.leftWithAFinding()
		first := w.pull
		w.author.Reset("twin", branch)
		w.openAs(w.author, "twin")
		w.wantNeverGreen()
		w.pull = first
		w.say(w.maintainer, "/planlane dismiss good enough")
		w.wantStatus("success", "good enough")
	})
}

func TestClosingBeforeALandingIsReviewedExcusesNothing(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.running()
		w.once(named("MoveBranch"), func() fakegithub.Fault {
			w.author.Close(w.pull)
			return fakegithub.Fault{}
		})
		w.settle()
		require.Len(w, w.landings(), 1)
		w.author.Push("squashed", w.squashed())
		w.openAs(w.author, "squashed")
		w.wantStatus("failure", "has not been reviewed")
	})
}

func TestClosingAtOnceAfterAPushSettlesNoMoreThanWaitingWould(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.started(twoWaves, "/planlane run")
		w.author.Push(branch, fakegithub.Change{Delete: []string{planPath}, Files: map[string]string{"shop.txt": "other code\n"}})
		w.reopenAsNew()
		w.wantStatus("failure", heldByFirst)
	})
}

func TestMergingIntoABranchOfOnesOwnExcusesNothing(t *testing.T) {
	bothHosts(t, models+"branches: [main, 'release/*']\n", func(w *world) {
		w.leftWithAFinding()
		w.author.Reset("release/mine", "main")
		w.author.Retarget(w.pull, "release/mine")
		w.author.Merge(w.pull)
		w.settle()
		w.author.Push("release/mine", fakegithub.Change{Delete: []string{planPath}})
		w.openAs(w.author, "release/mine")
		w.wantStatus("failure", heldByFirst)
	})
}

func TestWorkThatIsSettledOrOnTheBaseOwesNothing(t *testing.T) {
	for name, play := range map[string]func(*world){
		"settled": func(w *world) {
			w.started(twoWaves, "/planlane run")
			assert.Empty(w, w.File(ledger.Branch, ledger.DebtPath(w.pull)))
			w.reopenAsNew()
		},
		"merged": func(w *world) {
			w.leftWithAFinding()
			w.author.Push("stacked", fakegithub.Change{Parent: branch, Delete: []string{planPath}, Files: map[string]string{"cart.txt": "more\n"}})
			w.openAs(w.author, "stacked")
			w.admin.Merge(1)
			w.settle()
			w.sweep()
		},
		"squashed onto the base": func(w *world) {
			w.leftWithAFinding()
			w.admin.Push("main", w.squashed())
			w.reopenAsNew()
		},
		"the branch's name used again": func(w *world) {
			w.leftWithAFinding()
			w.author.Close(w.pull)
			w.author.Push(branch, fakegithub.Change{Parent: "main", Files: map[string]string{"shop.txt": "other work\n"}})
			w.openAs(w.author, branch)
		},
		"the same file written by someone else": func(w *world) {
			w.leftWithAFinding()
			w.writer.Push("mine", fakegithub.Change{Files: map[string]string{"cart.txt": "by hand\n"}})
			w.openAs(w.writer, "mine")
		},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				play(w)
				w.wantStatus("success", "")
			})
		})
	}
}

func TestTooManyCommitsToReadShedNoDebt(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes a thousand commits")
	}
	bothHosts(t, models, func(w *world) {
		w.leftWithAFinding()
		for i := range 1000 {
			w.author.Push("rebased", fakegithub.Change{Files: map[string]string{"shop.txt": fmt.Sprintln(i)}})
		}
		w.author.Push("rebased", fakegithub.Change{Message: w.commits(branch)[0].Message, Files: map[string]string{"basket.txt": "moved\n"}})
		w.openAs(w.author, "rebased")
		w.wantStatus("pending", heldByFirst)
		assert.Contains(w, w.comment().Body, "too many commits")
		w.say(w.maintainer, "/planlane dismiss it holds none of that")
		w.wantStatus("success", "none of that")
	})
}

func TestAnotherPullRequestsDebtCostsAnUnrelatedOneNoRequest(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.leftWithAFinding()
		w.writer.Push("fix", fakegithub.Change{Files: map[string]string{"shop.txt": "a fix\n"}})
		assert.LessOrEqual(w, len(w.requestsIn(func() { w.openAs(w.writer, "fix") })), 2)
		w.wantStatus("success", "no plan")
	})
}

func TestADismissalCoversOnlyTheDebtThatWasShown(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.leftWithAFinding()
		w.writer.Push("other", fakegithub.Change{Files: map[string]string{"docs/plans/other.md": task("10", "10.txt", "none")}})
		w.openAs(w.writer, "other")
		w.writer.Push("other", fakegithub.Change{Delete: []string{"docs/plans/other.md"}, Files: map[string]string{"shop.txt": "more\n"}})
		w.settle()
		w.say(w.maintainer, "/planlane dismiss no plan is needed")
		w.wantStatus("success", "Dismissed")

		w.writer.Push("other", fakegithub.Change{Merge: branch, Delete: []string{planPath}})
		w.settle()
		w.wantStatus("pending", heldByFirst)
		w.say(w.maintainer, "/planlane dismiss that too")
		w.writer.Push("other", fakegithub.Change{Files: map[string]string{"shop.txt": "still more\n"}})
		w.settle()
		w.wantStatus("success", "that too")
	})
}

func TestAFailedReadNeverMeansThatNothingIsOwed(t *testing.T) {
	for _, read := range []string{"GET compare", "Blobs", "BlobSizes"} {
		t.Run(read, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.leftWithAFinding()
				w.author.Push("copy", fakegithub.Change{Parent: branch, Delete: []string{planPath}})
				w.once(named(read), func() fakegithub.Fault { return fakegithub.Fault{Kind: fakegithub.Forbidden} })
				w.openAs(w.author, "copy")
				w.wantStatus("pending", heldByFirst)
				w.wantNeverGreen()
			})
		})
	}
}

func TestTamperingWithTheLedgerExcusesNoLanding(t *testing.T) {
	for state, tamper := range map[string]func(*world){
		"pending": func(w *world) { w.author.DeleteBranch(ledger.Branch) },
		"error":   func(w *world) { w.author.Push(ledger.Branch, fakegithub.Change{Delete: []string{ledger.DebtPath(1)}}) },
	} {
		t.Run(state, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.leftWithAFinding()
				tamper(w)
				w.author.Push("copy", fakegithub.Change{Parent: branch, Delete: []string{planPath}})
				w.openAs(w.author, "copy")
				w.wantStatus(state, "ledger")
				w.wantNeverGreen()
			})
		})
	}
}

// rewriteAsFormat2 leaves the record as a release that kept no debts wrote it.
func (w *world) rewriteAsFormat2() {
	record := w.record(w.pull)
	// This record is changed, so nobody else may be given it.
	w.lastRecord.Store(nil)
	record.Version = 2
	record.Debt = nil
	for i := range record.Orders {
		record.Orders[i].ProjectChecked = false
	}
	data, err := record.Encode()
	require.NoError(w, err)
	change := fakegithub.Change{Files: map[string]string{ledger.RecordPath(w.pull): string(data)}, Message: w.commits(ledger.Branch)[0].Message, Signed: true}
	if w.File(ledger.Branch, ledger.DebtPath(w.pull)) != "" {
		change.Delete = []string{ledger.DebtPath(w.pull)}
	}
	w.As(w.host.bot()).Push(ledger.Branch, change)
}

func TestARecordOfFormat2KeepsWhatItsWorkOwes(t *testing.T) {
	for _, when := range []string{"open", "closed", "settled"} {
		t.Run(when, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				if when == "settled" {
					w.started(twoWaves, "/planlane run")
				} else {
					w.leftWithAFinding()
				}
				if when == "open" {
					w.rewriteAsFormat2()
				}
				w.author.Close(w.pull)
				w.settle()
				if when != "open" {
					w.rewriteAsFormat2()
				}
				w.openAs(w.author, branch)
				assert.Equal(w, when == "settled", w.status().State == "success", w.status().Description)
			})
		})
	}
}
