package scenario

import (
	"fmt"
	"slices"
	"testing"

	"planlane/engine/ledger"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// onLane scripts what one lane's job hands back, each time that the lane runs.
func onLane(id string, change func(*ledger.Order, *ledger.Result, *ledger.LaneRecord)) func(*ledger.Order, results) {
	return func(order *ledger.Order, made results) {
		for _, job := range order.Matrix() {
			result := made[ledger.LaneArtifact(job)]
			if at := slices.Index(order.Records(job), id); at >= 0 {
				change(order, result, &result.Lanes[at])
			}
		}
	}
}

// alsoWriting scripts a lane that adds a line to files that it does not list.
func (w *world) alsoWriting(id string, paths ...string) func(*ledger.Order, results) {
	return onLane(id, func(order *ledger.Order, result *ledger.Result, lane *ledger.LaneRecord) {
		lane.Unlisted = paths
		for _, path := range paths {
			result.Changes = append(result.Changes, written(path, w.Files(order.Commit)[path].Content+"from "+id+"\n"))
		}
	})
}

// refusing scripts the last reviewer not to clear questions on a topic, so many times.
func refusing(topic ledger.Topic, times int) func(*ledger.Order, results) {
	return func(order *ledger.Order, made results) {
		at := slices.IndexFunc(order.Panel().Questions, func(q ledger.Question) bool { return q.Topic == topic })
		if at >= 0 && times > 0 {
			times--
			answers := made[ledger.ReviewArtifact].Answers
			answers[len(answers)-1].Rulings[at] = ledger.Ruling{Index: at, Why: "That will not do."}
		}
	}
}

// asked lists what the reviewers of diffs had to rule on, review by review.
func (w *world) asked() (topics [][]ledger.Topic) {
	for _, order := range w.record(w.pull).OrdersWhere(func(o *ledger.Order) bool { return o.Kind() == ledger.KindDiffReview }) {
		var own []ledger.Topic
		for _, question := range order.Panel().Questions {
			own = append(own, question.Topic)
		}
		topics = append(topics, own)
	}
	return topics
}

func TestAnUnlistedFileLandsAndIsNamedAndJudged(t *testing.T) {
	for name, owns := range map[string]bool{"the job names it": true, "the job hides it": false} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models, func(w *world) {
				w.jobs = all(w.alsoWriting("1", "shop.txt"), onLane("1", func(_ *ledger.Order, _ *ledger.Result, lane *ledger.LaneRecord) {
					if !owns {
						lane.Unlisted = nil
					}
				}))
				w.reviewed()
				assert.Contains(w, w.comment().Body, "(`scope: open`)")
				w.say(w.maintainer, "/planlane approve\n/planlane run")
				w.wantStatus("success", "Every lane")
				assert.Equal(w, "shop\nfrom 1\n", w.File(branch, "shop.txt"))
				assert.Contains(w, w.check("lane 1").Summary, "It also wrote `shop.txt`")
				assert.Contains(w, w.File(branch, planPath), "Lane `1` also wrote `shop.txt`")
				assert.Equal(w, [][]ledger.Topic{{ledger.UnlistedFiles}, nil}, w.asked(), "what is cleared is not asked again")
			})
		})
	}
}

func TestAFixMayTakeBackAnUnlistedFileThatOneReviewerRefuses(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = all(w.alsoWriting("1", "notes.txt"), refusing(ledger.UnlistedFiles, 1),
			onLane(ledger.FixLane, func(_ *ledger.Order, result *ledger.Result, _ *ledger.LaneRecord) {
				result.Changes = []ledger.Change{{Path: "notes.txt", Deleted: true}}
			}))
		w.started(twoWaves, "/planlane run")
		w.wantStatus("success", "Every lane")
		assert.NotContains(w, w.Files(branch), "notes.txt")
		assert.Contains(w, w.lastOrder(ledger.KindFix).Round().Findings[0].Evidence, "That will not do.")
	})
}

func TestAnOpenScopeHasLimits(t *testing.T) {
	var many []ledger.Change
	for n := range 21 {
		many = append(many, written(fmt.Sprintf("gen/%02d.txt", n), "x"))
	}
	for name, changes := range map[string][]ledger.Change{
		"a deletion": {{Path: "shop.txt", Deleted: true}}, "21 files": many, "a frozen file": {written("legal/terms.txt", "x")},
		"a workflow": {written(".github/workflows/x.yml", "x")}, "the plan": {written(planPath, "x")},
	} {
		t.Run(name, func(t *testing.T) {
			bothHosts(t, models+"frozen_paths: [legal/]\n", func(w *world) {
				w.jobs = onLane("1", func(_ *ledger.Order, result *ledger.Result, _ *ledger.LaneRecord) {
					result.Changes = append(result.Changes, changes...)
				})
				w.started(twoWaves, "/planlane run")
				w.wantStatus("failure", changes[0].Path)
				assert.Empty(w, w.landings())
			})
		})
	}
}

func TestAReadOnlyLaneStaysReadOnly(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = w.alsoWriting("7", "shop.txt")
		w.started("### Task 7: Audit\n\n**Files:** none\n\n- [ ] Look\n\nRun: `test -s shop.txt`\nExpected: PASS\n", "/planlane run")
		w.wantStatus("failure", "shop.txt")
		assert.Empty(w, w.landings())
	})
}

func TestOneAllowLandsManyHeldFiles(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		paths := []string{"go.sum"}
		for n := range 150 {
			paths = append(paths, fmt.Sprintf("vendor/gen/%d/%03d.txt", n%9, n))
		}
		w.jobs = stopping(ledger.LaneRecord{ID: "1", Problem: "its work is held", Cause: ledger.Held, Wants: paths, Unlisted: paths})
		w.started(twoWaves, "/planlane run")
		require.Contains(w, w.nextStep(), "`/planlane allow 1 go.sum vendor/gen/`")
		w.paste()
		w.wantStatus("success", "Every lane")
		assert.Equal(w, []string{"1", "2", "3"}, w.ran())
	})
}

func TestLanesThatMeetInAFileRunAgainAndLoseNothing(t *testing.T) {
	for _, schedule := range []string{"waves", "eager"} {
		for _, verb := range []string{"run", "wave"} {
			t.Run(schedule+" "+verb, func(t *testing.T) {
				bothHosts(t, models+"schedule: "+schedule+"\n", func(w *world) {
					w.jobs = all(w.alsoWriting("10", "shop.txt"), w.alsoWriting("11", "shop.txt"), w.alsoWriting("12", "shop.txt"))
					w.started(sideBySide(3)+task("13", "13.txt", "10"), "/planlane "+verb)
					assert.Equal(w, "shop\nfrom 10\nfrom 11\nfrom 12\n", w.File(branch, "shop.txt"))
					ran := slices.Sorted(slices.Values(w.ran()))
					if verb == "wave" {
						assert.Equal(w, []string{"10", "11", "11", "12", "12"}, ran, "the wave is finished, and no other begun")
						w.wantStatus("pending", "run 1 lane")
						return
					}
					assert.Equal(w, []string{"10", "11", "11", "12", "12", "13"}, ran, "none runs a third time")
					w.wantStatus("success", "Every lane")
				})
			})
		}
	}
}

func TestAJobCannotClaimACollisionToRunForEver(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.jobs = stopping(ledger.LaneRecord{ID: "1", Problem: "it met another", Cause: ledger.Collided})
		w.started(twoWaves, "/planlane run")
		w.wantStatus("failure", "Lane 1 failed")
	})
}

func TestAnApprovalOfAListedScopeDoesNotCoverAnOpenOne(t *testing.T) {
	bothHosts(t, listed, func(w *world) {
		w.reviewed()
		assert.Contains(w, w.comment().Body, "(`scope: listed`)")
		w.say(w.writer, "/planlane approve")
		w.configure(models)
		w.sweep()
		w.say(w.maintainer, "/planlane run")
		assert.Zero(w, w.dispatched("lanes"))
	})
}

// step is a lane that says nothing of what it needs.
func step(id, title, file string) string {
	return fmt.Sprintf("### Task %s: %s\n\n**Files:**\n- Create: `%s`\n\n- [ ] Do it\n\nRun: `test -s shop.txt`\nExpected: PASS\n\n", id, title, file)
}

func TestLanesThatDoNotNeedAPersonGoOn(t *testing.T) {
	const workflow = ".github/workflows/test.yml"
	manual := "### Task 11: Manually test the cart\n\n**Dependencies:** Blocked by: 10\n**Files:** none\n\n- [ ] Do it\n\n"
	for name, c := range map[string]struct {
		plan string
		ran  []string
	}{
		"a workflow in a plan that is silent on order": {step("10", "Cart", "10.txt") + step("11", "CI", workflow) + step("12", "Tax", "12.txt"), []string{"10", "12"}},
		"a checkpoint in such a plan":                  {step("10", "Cart", "10.txt") + step("11", "Manually test the cart", "11.txt") + step("12", "Tax", "12.txt"), []string{"10"}},
		"lanes that say what they need": {
			task("10", "10.txt", "none") + manual + task("12", "12.txt", "11") + task("13", "13.txt", "10") + task("14", "14.txt", "13"), []string{"10", "13", "14"},
		},
	} {
		for _, schedule := range []string{"waves", "eager"} {
			t.Run(name+" "+schedule, func(t *testing.T) {
				bothHosts(t, models+"schedule: "+schedule+"\n", func(w *world) {
					w.started(c.plan, "/planlane run")
					assert.Equal(w, c.ran, w.ran())
					w.wantStatus("pending", "Waiting for a person to do lane 11")
					w.paste("REASON", "I did it")
					w.wantStatus("success", "Every lane")
				})
			})
		}
	}
}
