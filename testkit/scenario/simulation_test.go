package scenario

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"planlane/checks"
	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/assert"
)

var (
	histories = flag.Uint64("histories", 0, "how many random histories the simulation plays; by default, enough to reach every state")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
	failures  atomic.Int64
)

const (
	fewestHistories = 80
	shortHistories  = 6
	maxFailures     = 30
	// Far more runs than any of the plans needs with nobody acting, and more steps than it takes a person to get one green.
	maxRounds = 60
	maxSteps  = 25
)

// TestSimulation plays random histories with lost, repeated and reordered
// events, API faults and crashes. In three of four, people also act in the middle
// of a reconcile. The rest are played again with no faults, and must end the same.
func TestSimulation(t *testing.T) {
	t.Parallel()
	var next atomic.Uint64
	total := tally{counts: map[string]int{}}
	count := *histories
	if count == 0 && testing.Short() {
		count = shortHistories
	}
	// Races make what a history reaches a matter of luck, so the default run goes on until it has reached every state.
	wanted := func(i uint64) bool {
		return i < cmp.Or(count, fewestHistories) || count == 0 && i < 10*fewestHistories && len(total.missing()) > 0
	}
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		dir := t.TempDir()
		workers.Go(func() {
			for i := next.Add(1) - 1; wanted(i) && failures.Load() < maxFailures; i = next.Add(1) - 1 {
				seed := *firstSeed + i
				faulty := simulate(t, dir, seed, true)
				if total.add(faulty); i%5000 == 4999 {
					t.Logf("%d played", i+1)
				}
				if faulty.racy || faulty.shortOfBudget() || faulty.oracle.movedFrom != "" {
					continue
				}
				calm := simulate(t, dir, seed, false)
				if faulty.wasHeldBack(calm) {
					continue
				}
				assert.Equal(faulty, calm.endState(), faulty.endState(), "faults changed how it ended; without them: %s", strings.Join(calm.log, "; "))
			}
		})
	}
	workers.Wait()
	t.Log(&total)
	if count == 0 {
		assert.Empty(t, total.missing(), "no history reached these states, so nothing is proved of them")
	}
}

// simulation is a history with an unreliable GitHub and an unreliable host.
type simulation struct {
	*history
	seed   uint64
	faulty bool
	// lagging is set where reads of the ledger and the head may be stale.
	lagging bool
	// drained is set once other workflows have used up the quota, which they do once at most.
	drained bool
	// widths has the number of open orders each time that Planlane had caught up.
	widths []int
	// finishing is set once people do nothing but what they are asked.
	finishing bool
	// chaos decides the fate of events. It is apart from the history's, which faults must not shift.
	chaos *rand.Rand
	late  []fakegithub.Event

	// storm is set while faults may strike, and dead from a crash until the host starts again.
	storm, dead atomic.Bool
	// behind is set once an event is lost or a request fails, so that only a sweep is sure to catch up.
	behind                 atomic.Bool
	faults, crashes, races atomic.Int64
	mu                     sync.Mutex
	// seen counts requests by kind, so that their fate does not hang on the order of concurrent ones.
	seen map[string]int
}

// reporter puts a history's seed and steps in its failures.
type reporter struct {
	testing.TB
	dir string
	s   *simulation
}

func (r reporter) TempDir() string { return r.dir }

func (r reporter) Errorf(format string, arguments ...any) {
	failures.Add(1)
	r.TB.Errorf("-seed %d (faults: %t): %s\nafter: %s", r.s.seed, r.s.faulty, fmt.Sprintf(format, arguments...), strings.Join(r.s.log, "; "))
}

func simulate(t *testing.T, dir string, seed uint64, faulty bool) *simulation {
	h := newHistory(seed)
	s := &simulation{history: h, seed: seed, faulty: faulty, chaos: rand.New(rand.NewPCG(seed, 2)), seen: map[string]int{}}
	h.world = newWorld(reporter{t, dir, s}, pick(h.random, newApp, newAction), h.settings(), true)
	h.oracle.w, h.transport, h.jobs = h.world, s, h.runOrder
	if seed%4 != 0 {
		h.ahead = h.runReviewAhead
	}
	h.Subscribe(h.oracle.watch)
	h.Intercept(s.intercept)
	s.lagging = faulty && s.chaos.IntN(2) == 0
	h.LimitBursts()

	h.note("scope %s", h.oracle.scope)
	h.note("%d lanes, %s, %s, pack %d, %d tokens, racy: %t", len(h.oracle.lanes), h.mode, h.schedule, h.pack, h.oracle.budget, h.racy)
	s.openPull()
	s.quiet()
	s.begin()
	for range 4 + h.random.IntN(12) {
		s.step()
	}
	switch h.random.IntN(8) {
	case 0:
		s.moveToNewPull()
		return s
	case 1:
		s.drain()
		if h.random.IntN(3) == 0 {
			s.finishUp()
		}
		s.moveToNewPull()
		return s
	case 2, 3, 4, 5:
		s.drain()
		s.finishUp()
	default:
		s.drain()
	}
	for order, runs := range h.paid {
		if runs > 1 {
			h.Errorf("order %s was paid for %d times", order, runs)
		}
	}
	if s.drained {
		// The quota may otherwise run out in the middle of this last look.
		s.wait(time.Hour)
	}
	if extra := writes(h.requestsIn(h.reconcile)); len(extra) > 0 && !h.oracle.closed {
		h.Errorf("it was not quiet: a further reconcile sent %v", extra)
	}
	return s
}

// begin starts most histories with a request, so that their steps are spent on what comes after.
func (s *simulation) begin() {
	last := s.oracle.lanes[len(s.oracle.lanes)-1]
	lines := []string{"run"}
	if s.oracle.lanes.unordered() && s.random.IntN(4) > 0 {
		// Otherwise the approval comes before the review.
		s.drain()
	}
	switch s.random.IntN(12) {
	case 0, 1:
		return
	case 2:
		s.deed(s.writeLanes)
		s.quiet()
		lines = []string{"verify"}
	case 3:
		lines = []string{"run " + last.id}
		for _, need := range last.needs {
			lines = append([]string{"skip " + need + " REASON"}, lines...)
		}
	}
	s.deed(func() { s.approve("writer") })
	for _, line := range lines {
		s.deed(func() { s.command("maintainer", line) })
	}
	s.quiet()
}

func (s *simulation) step() {
	s.mayDrainQuota()
	// A run that could not be cancelled may linger, so the ledger says whether there is work.
	if s.random.IntN(4) > 0 && s.hasOpenOrder() {
		known := len(s.findings)
		if s.endRuns(); len(s.findings) > known && s.random.IntN(2) == 0 {
			// Chance alone would seldom have a person step in while a fix is at work.
			s.quiet()
			waive := "waive " + s.findings[known] + " REASON"
			s.deed(func() { s.command("maintainer", pick(s.random, waive, waive, "revoke", "stop")) })
		}
	} else {
		for range pick(s.random, 1, 1, 2) {
			s.act()
		}
	}
	if s.racy && s.random.IntN(2) == 0 {
		s.stormy(s.deliverBadly)
	} else {
		s.quiet()
	}
}

// drain plays runs, with nobody acting but in a race, until Planlane starts no more.
func (s *simulation) drain() {
	s.quiet()
	for rounds := 0; len(s.queued()) > 0; rounds++ {
		if rounds == maxRounds {
			s.Errorf("it never stops paying")
			return
		}
		s.endRuns()
		s.quiet()
	}
	if s.hasOpenOrder() && !s.oracle.closed {
		s.Errorf("an order is open, and no run is at work on it")
	}
}

var (
	manyFixes = regexp.MustCompile(`After ([4-9]|\d\d) tries at a fix`)
	emptyFix  = regexp.MustCompile(`The fix failed: it changed nothing.*To go on without it, repeat /planlane ([^.]+)\.`)
)

// finishUp shows that the history has left a way on: once jobs stop failing, doing as the comment says turns the status green.
func (s *simulation) finishUp() {
	s.note("the maintainer finishes up")
	s.mishaps, s.finishing = 0, true
	for last, steps := "", 0; s.oracle.closed || s.status().State != "success"; steps++ {
		obeyed := true
		s.deed(func() {
			switch o := s.oracle; {
			case o.closed:
				s.toggle()
			case o.broken:
				s.changePlan()
			case s.nextStep() == last && strings.Contains(last, "Push a fix"):
				s.writeLanes()
			case manyFixes.MatchString(s.nextStep()):
				// Only a fix with no file to write fails now, so the other way that the comment names is taken.
				s.command("maintainer", "waive "+commandIn(s.nextStep())[1]+" REASON")
			case s.nextStep() == last && emptyFix.MatchString(last):
				s.command("maintainer", emptyFix.FindStringSubmatch(last)[1])
			default:
				last, obeyed = s.nextStep(), s.obey()
			}
		})
		if !obeyed || steps == maxSteps {
			s.Errorf("following the comment leads nowhere: %s\nthe last reply: %v", last, s.replies()[max(len(s.replies())-1, 0):])
			return
		}
		s.drain()
	}
}

// moveToNewPull has the author close the pull request and open another from its branch, at times with no plan.
// The old one may not have heard of its last landing. The new one is green only if that work owes nothing.
func (s *simulation) moveToNewPull() {
	s.note("the author opens a new pull request from the branch")
	o := s.oracle
	s.finishing = true
	if s.hasOpenOrder() && s.random.IntN(2) == 0 {
		s.endRuns()
	}
	var pull int
	s.deed(func() {
		o.movedFrom = s.head()
		if !o.closed {
			s.toggle()
		}
		// A commit of its own, so that no status of the old pull request is taken for the new one's.
		s.author.Push(branch, pick(s.random, fakegithub.Change{Files: map[string]string{"NOTES.md": "Again.\n"}}, fakegithub.Change{
			Files: map[string]string{"NOTES.md": "No plan.\n", planPath: ""},
		}))
		if s.File(branch, planPath) == "" {
			s.author.Push(branch, fakegithub.Change{Delete: []string{planPath}})
		}
		pull = s.author.Open(fakegithub.NewPull{Head: branch})
	})
	s.jobs, s.ahead = nil, nil
	for s.quiet(); len(s.queued()) > 0; s.quiet() {
		_ = s.work(s.queued()[0])
	}
	status := s.Status(s.Head(branch), checks.StatusContext)
	if status.State == "" {
		s.Errorf("pull request %d was left with no status", pull)
	}
	if o.tree(o.movedFrom).holdsAgentsWork() {
		o.reached[map[bool]string{false: "a new pull request held back", true: "a new pull request green"}[status.State == "success"]]++
	}
}

// quiet lets Planlane catch up by its own means: events, then sweeps.
func (s *simulation) quiet() {
	s.stormy(s.deliverBadly)
	if s.behind.Swap(false) {
		s.wait(3 * time.Minute)
		if err := s.sweepInQuota(); err != nil {
			s.Errorf("the sweep failed: %v", err)
		}
		s.deliver()
	}
	s.outwaitQuota()
	s.wait(10 * time.Second)
	s.oracle.update(func() { s.oracle.checkQuiet(s.mode) })
	s.widths = append(s.widths, len(s.openOrders()))
}

// endRuns plays the run of one open order, and those that own none. In a racy history, others end with it in any order.
// Faults strike the loop, not the jobs, whose failures the history scripts.
func (s *simulation) endRuns() {
	runs := s.queued()
	if open := s.openOrders(); len(open) > 0 {
		chosen := pick(s.random, open...)
		open = slices.DeleteFunc(open, func(o *ledger.Order) bool { return o == chosen || s.racy && s.random.IntN(2) == 0 })
		runs = slices.DeleteFunc(runs, func(run fakegithub.Run) bool {
			return slices.ContainsFunc(open, func(o *ledger.Order) bool { return o.ID == run.Inputs["order"] })
		})
	}
	for _, run := range runs {
		s.runJobs(run)
	}
	if s.racy {
		s.random.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
		if !s.finishing && s.random.IntN(8) == 0 {
			s.act()
		}
	}
	for _, run := range runs {
		s.stormy(func() { _ = s.finish(run) })
	}
}

// shortOfBudget reports whether faults could change what later orders may spend: a lost run is charged by its time.
func (s *simulation) shortOfBudget() bool {
	return (s.oracle.budget < ampleBudget || s.oracle.pauses) && slices.ContainsFunc(s.record(s.pull).Orders, func(o ledger.Order) bool { return o.Unaccounted > 0 })
}

// wasHeldBack reports whether a low quota left fewer orders at work together than in the calm history.
// They then end in another order, and from there the two histories are not the same story.
func (s *simulation) wasHeldBack(calm *simulation) bool {
	return s.drained && slices.Compare(s.widths, calm.widths) < 0
}

var varying = regexp.MustCompile(`\b[0-9a-f]{7,}\b|<!-- .* -->|\d\d:\d\d|( \d+ (h|min|s)\b)+|.* saved.*|/runs/\d+|with [\d,]+ tokens left`)

// endState is all that users can see, less the times, and the ids, SHAs and charges that hang on them.
func (s *simulation) endState() string {
	lines := []string{fmt.Sprint(s.landings(), s.Pull(s.pull).Labels, s.oracle.tree(s.head()).own(), s.Files(branch)[planPath], len(s.paid), " paid")}
	if !s.oracle.closed {
		lines = append(lines, s.status().State+": "+s.status().Description, s.comment().Body)
		for _, check := range s.Checks(s.head()) {
			lines = append(lines, fmt.Sprint(check.Name, ": ", check.Conclusion, ", ", check.Title))
		}
	}
	lines = append(lines, s.replies()...)
	for _, c := range s.record(s.pull).Commands {
		lines = append(lines, fmt.Sprint(c.Verb, " by ", c.Actor, " on ", c.Revision, ": ", c.Effect))
	}
	for i := range lines {
		lines[i] = varying.ReplaceAllString(lines[i], "…")
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
