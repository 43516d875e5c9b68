package scenario

import (
	"strings"
	"testing"
	"time"

	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/require"
)

// merged puts a plan on the default branch.
func (w *world) merged(plan string) {
	w.admin.Push("main", fakegithub.Change{Files: map[string]string{planPath: plan}})
}

// openEmpty opens a pull request that changes nothing.
func (w *world) openEmpty(name string) {
	w.Helper()
	w.author.Push(name, fakegithub.Change{Message: "Start " + name})
	w.pull = w.author.Open(fakegithub.NewPull{Head: name})
	w.settle()
}

func (w *world) usingMergedPlan() {
	w.Helper()
	w.merged(twoWaves)
	w.openEmpty(branch)
	w.say(w.maintainer, "/planlane use "+planPath)
}

func (w *world) approveAnd(line string) {
	w.Helper()
	w.say(w.writer, "/planlane approve "+w.head())
	w.say(w.maintainer, line)
}

func (w *world) firstPartDone() {
	w.Helper()
	w.usingMergedPlan()
	w.approveAnd("/planlane run 1 2")
}

func (w *world) secondPartChosen() {
	w.Helper()
	w.firstPartDone()
	w.maintainer.Merge(w.pull)
	w.openEmpty("second")
	w.say(w.maintainer, "/planlane use ./"+planPath)
}

func (w *world) secondPartDone() {
	w.Helper()
	w.secondPartChosen()
	w.approveAnd("/planlane run")
}

func TestAMergedPlanIsBuiltOverTwoPullRequests(t *testing.T) {
	bothHosts(t, models+"merge: executed\n", func(w *world) {
		w.usingMergedPlan()
		w.wantStatus("pending", "approval")
		w.approveAnd("/planlane run 1 2")
		w.wantStatus("success", "Done and verified here: 2 of 3 lanes. Left for later: 1 lane.")
		require.Contains(w, w.nextStep(), "/planlane use "+planPath)
		require.Contains(w, w.File(branch, planPath), "**Status:** Partial")
		require.Empty(w, w.File(branch, "api.txt"))

		w.maintainer.Merge(w.pull)
		w.openEmpty("second")
		w.wantStatus("success", "no plan")
		w.say(w.maintainer, "/planlane use "+planPath+"\n/planlane run")
		w.wantReply("before Planlane showed")
		w.wantStatus("pending", "approval")
		w.approveAnd("/planlane run")
		w.wantStatus("success", "Done and verified here: 1 of 3 lanes. None is left.")
		require.Equal(w, []string{"3"}, w.lastOrder(ledger.KindWave).LaneIDs())
		final := w.lastOrder(ledger.KindDiffReview).Round()
		require.Equal(w, []string{"3"}, final.Lanes)
		require.False(w, final.Partial, "the plan's own criteria are graded once all of it is there")
		require.Contains(w, w.File("second", planPath), "**Done earlier, and not verified here:** 1, 2")
		require.Empty(w, writes(w.requestsIn(w.reconcile)))
	})
}

func TestOnlyAMaintainersFreshUseTakesAPlanFromTheBase(t *testing.T) {
	bothHosts(t, models, func(w *world) {
		w.merged(twoWaves)
		w.openEmpty(branch)
		require.False(w, w.readsTree(func() { w.say(w.writer, "/planlane use "+planPath) }))
		w.wait(25 * time.Hour)
		w.SetRole("writer", "maintain")
		for _, path := range []string{"README.md", "missing.md", "../PLAN.md", ".github"} {
			w.say(w.maintainer, "/planlane use "+path)
			w.wantReply("is no plan of this pull request, nor one that its branch has from main")
		}
		w.wantStatus("success", "no plan")
		require.Empty(w, w.paid)
	})
}

func TestAWriterCannotEscapeAGateThroughAPlanFromTheBase(t *testing.T) {
	ticked := func(w *world) string { return strings.ReplaceAll(w.File(branch, planPath), "[ ]", "[x]") }
	for name, c := range map[string]struct {
		do           func(*world)
		state, words string
	}{
		"a stop":        {func(w *world) { w.say(w.writer, "/planlane stop") }, "pending", "to run 1 lane"},
		"deleting it":   {func(w *world) { w.author.Push(branch, fakegithub.Change{Delete: []string{planPath}}) }, "failure", "was removed"},
		"adding a plan": {func(w *world) { w.push(map[string]string{"docs/plans/other.md": twoWaves + "More.\n"}) }, "pending", "to choose"},
		"editing it":    {func(w *world) { w.push(map[string]string{planPath: "Note.\n\n" + w.File(branch, planPath)}) }, "pending", "to run 1 lane|approval"},
		"ticking a lane": {func(w *world) {
			w.jobs = failing("3")
			w.push(map[string]string{planPath: ticked(w)})
		}, "failure", "Lane 3 failed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, newApp, models+"merge: executed\n", true)
			w.firstPartDone()
			c.do(w)
			w.settle()
			require.Equal(w, c.state, w.status().State, w.status().Description)
			require.Regexp(w, c.words, w.status().Description)
		})
	}
}

func TestNewTextUnderATickFromTheBaseIsVerified(t *testing.T) {
	w := newWorld(t, newApp, models+"merge: executed\n", true)
	w.secondPartChosen()
	edited := strings.Replace(w.File("second", planPath), "Write tax.txt", "Write the new tax rules", 1)
	w.author.Push("second", fakegithub.Change{Files: map[string]string{planPath: edited}})
	w.settle()
	w.approveAnd("/planlane run")
	require.Equal(w, []string{"2", "3"}, w.lastOrder(ledger.KindWave).Checks().Verify)
}

func TestAPlanThatIsNewInThePullRequestIsOwedWhole(t *testing.T) {
	w := newWorld(t, newApp, models+"merge: executed\n", true)
	w.reviewed()
	w.say(w.maintainer, "/planlane use "+planPath)
	w.approveAnd("/planlane run 1 2")
	w.wantStatus("pending", "to run 1 lane")
}
