package scenario

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"planlane/catalog/config"
	"planlane/internal/gh"
	"planlane/internal/reconcile"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const approvalGate = "merge: approved\n"

// counted plays a scenario on a simulated clock, on which only requests take time. What
// does not wait for another starts at the same instant, however busy the machine is.
func counted(t *testing.T, settings string, play func(w *world, app bool)) {
	for name, newHost := range scenarioHosts() {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				files := map[string]string{config.Path: settings, "shop.txt": "shop\n"}
				for path, content := range workflows() {
					files[path] = string(content)
				}
				w := &world{TB: t}
				w.populate(fakegithub.Options{Files: files, Latency: 50 * time.Millisecond})
				w.host = newHost(w)
				play(w, name == "app")
			})
		})
	}
}

// cost is the requests that an event causes, and the most in sequence up to those that it is about.
type cost struct{ requests, inSequence int }

// costOf does something and delivers its events. goals name the requests that are waited for.
func (w *world) costOf(do func(), goals ...string) cost {
	w.Helper()
	do()
	requests := w.requestsIn(w.deliver)
	c := cost{requests: len(requests)}
	for _, goal := range goals {
		reached := filter(requests, named(goal))
		require.NotEmpty(w, reached, goal)
		for _, request := range reached {
			c.inSequence = max(c.inSequence, fakegithub.InSequence(requests, request))
		}
	}
	return c
}

// atMost asserts that neither count is over its ceiling.
func (w *world) atMost(ceiling, spent cost) {
	w.Helper()
	assert.LessOrEqual(w, spent.requests, ceiling.requests, "requests")
	assert.LessOrEqual(w, spent.inSequence, ceiling.inSequence, "requests in sequence")
}

func (w *world) readsTree(do func()) bool {
	return len(filter(w.requestsIn(do), named("GET git/trees"))) > 0
}

func (w *world) costOfApproval(form string) cost {
	w.Helper()
	c := w.costOf(func() { forms[form](w, w.writer) }, "POST statuses")
	w.wantStatus("success", "Approved")
	return c
}

func (w *world) costOfPush(files map[string]string) cost {
	w.Helper()
	return w.costOf(func() { w.push(files) }, "POST statuses", "WriteChecks")
}

func byHost[T any](app bool, forApp, forAction T) T {
	if app {
		return forApp
	}
	return forAction
}

func manyFiles(count int) map[string]string {
	files := map[string]string{}
	for i := range count {
		files[fmt.Sprintf("data/%d.txt", i)] = "x"
	}
	return files
}

func TestRequestsForAPullRequestWithNoPlan(t *testing.T) {
	counted(t, models+approvalGate, func(w *world, _ bool) {
		w.atMost(cost{2, 2}, w.costOf(func() { w.open(map[string]string{"shop.txt": "a fix\n"}) }, "POST statuses"))
		w.atMost(cost{2, 2}, w.costOf(func() { w.push(map[string]string{"README.md": "A shop.\n"}) }, "POST statuses"))
		w.atMost(cost{3, 2}, w.costOf(func() { w.push(manyFiles(250)) }, "POST statuses"))
		w.atMost(cost{}, w.costOf(func() { w.writer.Comment(w.pull, "Looks good.") }))
		w.wantStatus("success", "no plan")

		w.stranger.Push("stranger:fix", fakegithub.Change{Files: map[string]string{"shop.txt": "another\n"}})
		fork := w.costOf(func() { w.pull = w.stranger.Open(fakegithub.NewPull{Head: "stranger:fix"}) }, "POST statuses")
		// The Action's relay takes two more to start a job that may write.
		w.atMost(byHost(w.host.bot() == fakegithub.AppBot, cost{2, 2}, cost{4, 4}), fork)
	})
}

func TestRequestsForAnApproval(t *testing.T) {
	for form, acknowledgements := range map[string]int{"bare": 1, "label": 1, "review": 0} {
		t.Run(form, func(t *testing.T) {
			counted(t, approvalGate, func(w *world, app bool) {
				w.reviewed()
				// The pull request, two roles and the comparison; the status, the record and the comment.
				// A host that remembers nothing also reads the tree and the plan, once it knows the head.
				ceiling := byHost(app, cost{7 + acknowledgements, 2}, cost{9 + acknowledgements, 3})
				w.atMost(ceiling, w.costOfApproval(form))
			})
		})
	}
}

func TestRequestsInSequenceForAnApprovalThatNeedsMore(t *testing.T) {
	for name, c := range map[string]struct {
		settings    string
		before      func(*world)
		app, action int
	}{
		"a base that moved": {"", func(w *world) { w.admin.Push("main", fakegithub.Change{Files: manyFiles(1)}) }, 2, 3},
		"executors":         {models, func(*world) {}, 2, 3},
		"a fresh replica":   {"", func(w *world) { w.host = byHost(w.host.bot() == fakegithub.AppBot, newApp, newAction)(w) }, 3, 3},
		"a thousand comments": {"", func(w *world) {
			for range 1000 {
				w.stranger.Comment(w.pull, "+1")
			}
			w.takeEvents()
		}, 2, 3},
	} {
		t.Run(name, func(t *testing.T) {
			counted(t, c.settings+approvalGate, func(w *world, app bool) {
				w.reviewed()
				c.before(w)
				w.deliver()
				readTree := w.readsTree(func() {
					assert.LessOrEqual(w, w.costOfApproval("bare").inSequence, byHost(app, c.app, c.action))
				})
				if app && name != "a fresh replica" {
					assert.False(w, readTree, "the App has the tree in its cache")
				}
			})
		})
	}
}

func TestRequestsForAPushToAPlan(t *testing.T) {
	counted(t, approvalGate, func(w *world, app bool) {
		w.reviewed()
		// The pull request, a role, the comparison, the tree and the plan; the record; the status, the check and the comment.
		// A host that remembers nothing must first ask where the plan is, and reads the other plans' paths apart.
		w.atMost(byHost(app, cost{9, 3}, cost{10, 4}), w.costOfPush(map[string]string{planPath: twoWaves + task("4", "more.txt", "3")}))
		assert.Contains(w, w.check("plan").Title, "4 lanes")
		w.atMost(byHost(app, cost{9, 3}, cost{10, 4}), w.costOfPush(map[string]string{"shop.txt": "more\n"}))
	})
}

func TestRequestsForAPushToAPlanThatTheBaseHolds(t *testing.T) {
	counted(t, approvalGate, func(w *world, app bool) {
		w.admin.Push("main", fakegithub.Change{Files: map[string]string{planPath: task("1", "cart.txt", "none")}})
		w.reviewed()
		assert.LessOrEqual(w, w.costOfPush(map[string]string{planPath: twoWaves + "More.\n"}).inSequence, byHost(app, 3, 5))
	})
}

func TestAPushToAPlanInALargeTreeReadsOnlyWhatIsNew(t *testing.T) {
	largeInput(t)
	counted(t, approvalGate, func(w *world, app bool) {
		const deep = "docs/plans/coupons.md"
		w.admin.Push("main", fakegithub.Change{Files: manyFiles(10_000)})
		w.open(map[string]string{deep: twoWaves})
		w.settle()
		requests := w.requestsIn(func() {
			assert.LessOrEqual(w, w.costOfPush(map[string]string{deep: twoWaves + task("4", "more.txt", "3")}).inSequence, byHost(app, 3, 4))
		})
		assert.LessOrEqual(w, len(filter(requests, named("GET git/trees"))), byHost(app, 0, 1))
		assert.Contains(w, w.check("plan").Title, "4 lanes")
	})
}

func TestAWrongHintChangesNothing(t *testing.T) {
	w := newWorld(t, newApp, approvalGate, false)
	w.reviewed()
	valid := w.head()
	w.admin.Reset("other", branch)
	w.push(map[string]string{planPath: twoWaves + task("4", "docs.txt", "7")})
	w.stranger.Comment(w.pull, "/planlane approve "+w.head())
	for _, hint := range []reconcile.Hint{
		{Actor: "admin", Head: valid, Base: "main"},
		{Head: w.head(), Base: "other", Comments: 400, Files: 400},
		{Actor: "nobody", Head: "0000000000000000000000000000000000000000", Base: "gone"},
	} {
		_, err := w.host.(appHost).loop().Pull(context.Background(), reconcile.Trigger{Pull: w.pull, Hint: hint})
		require.NoError(t, err)
		w.wantStatus("failure", "The plan has an error")
		w.wantReply("write access")
	}
}

func TestAGuessThatFailsFailsNothing(t *testing.T) {
	w := newWorld(t, newApp, approvalGate, false)
	w.reviewed()
	w.once(named("GET compare"), func() fakegithub.Fault { return fakegithub.Fault{Kind: fakegithub.Forbidden} })
	w.push(map[string]string{"shop.txt": "more\n"})
	w.deliver()
	assert.Len(t, w.Statuses(w.head()), 1)
	w.wantStatus("pending", "approval")
}

func TestAForksPlanHoldsBackAPullRequestOnTheSameCommit(t *testing.T) {
	for _, others := range []int{0, 120} {
		t.Run(fmt.Sprint(others, " newer pull requests"), func(t *testing.T) {
			w := newWorld(t, newApp, approvalGate+"branches: [main, release]\n", true)
			w.admin.Reset("release", w.stranger.Push("stranger:plan", fakegithub.Change{Files: map[string]string{planPath: twoWaves}}))
			shared := w.stranger.Push("stranger:plan", fakegithub.Change{Files: map[string]string{"shop.txt": "more\n"}})
			fork := w.stranger.Open(fakegithub.NewPull{Head: "stranger:plan"})
			w.settle()
			for i := range others {
				w.author.Push(fmt.Sprint("topic-", i), fakegithub.Change{Files: map[string]string{"shop.txt": fmt.Sprintln(i)}})
				w.author.Open(fakegithub.NewPull{Head: fmt.Sprint("topic-", i)})
			}
			w.takeEvents()

			w.author.Reset("twin", shared)
			w.pull = w.author.Open(fakegithub.NewPull{Head: "twin", Base: "release"})
			w.settle()
			w.wantStatus("pending", "#1: Waiting for approval")
			w.stranger.Close(fork)
			w.settle()
			w.wantStatus("success", "no plan")
		})
	}
}

func TestManyCopiesOfALargePlanAreRefusedUnparsed(t *testing.T) {
	largeInput(t)
	w := newWorld(t, newApp, approvalGate, false)
	files, large := map[string]string{}, twoWaves+strings.Repeat("\n", gh.MaxTextBytes/64)
	for i := range 64 {
		files[fmt.Sprintf("docs/plans/%d.md", i)] = large
	}
	w.open(files)
	w.settle()
	w.wantStatus("error", "MiB together")
	assert.Contains(t, w.nextStep(), "Split it")
	w.author.Push(branch, fakegithub.Change{Parent: "main", Files: map[string]string{planPath: twoWaves}})
	w.settle()
	w.wantStatus("pending", "approval")
}

func TestAFileOfTheLastReleaseBesideTheRecordDoesNoHarm(t *testing.T) {
	w := newWorld(t, newApp, approvalGate, false)
	w.reviewed()
	client := w.host.(appHost).loop().GitHub
	repo, err := client.Repository(w.Context(), w.pull)
	require.NoError(t, err)
	leftOver := map[string][]byte{fmt.Sprintf("pulls/%d/verdict.json", w.pull): []byte(`{"build": "sha256:0"}`)}
	require.NoError(t, new(gh.LedgerWriter).Write(w.Context(), client, repo, repo.Ledger.Record, leftOver, ""))

	w.host = newApp(w)
	w.say(w.writer, "/planlane approve")
	w.wantStatus("success", "Approved")
}
