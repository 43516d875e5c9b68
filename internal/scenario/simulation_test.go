package scenario

import (
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"planlane/internal/fakegithub"

	"github.com/stretchr/testify/assert"
)

var (
	histories = flag.Int("histories", 150, "how many random histories the simulation plays")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
	failures  atomic.Int64
)

const maxFailures = 30

// TestSimulation plays random histories with lost, repeated and reordered
// events, API faults and crashes. In three of four, people also act in the middle
// of a reconcile. The rest are played again with no faults, and must end the same.
func TestSimulation(t *testing.T) {
	t.Parallel()
	var next atomic.Uint64
	var total tally
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		dir := t.TempDir()
		workers.Go(func() {
			for i := next.Add(1) - 1; i < uint64(*histories) && failures.Load() < maxFailures; i = next.Add(1) - 1 {
				seed := *firstSeed + i
				faulty := simulate(t, dir, seed, true)
				if total.add(faulty); i%5000 == 4999 {
					t.Logf("%d played", i+1)
				}
				if faulty.racy {
					continue
				}
				assert.Equal(faulty, simulate(t, dir, seed, false).endState(), faulty.endState(), "faults changed how it ended")
			}
		})
	}
	workers.Wait()
	t.Logf("%d histories: %s", *histories, &total)
	if *histories >= 100 && (total.landings.Load() == 0 || total.green.Load() == 0 || total.crashes.Load() == 0) {
		t.Error("the histories never got far enough to prove anything")
	}
}

type tally struct{ requests, faults, crashes, races, paid, landings, green atomic.Int64 }

func (t *tally) add(s *simulation) {
	t.requests.Add(int64(len(s.Requests())))
	t.faults.Add(s.faults.Load())
	t.crashes.Add(s.crashes.Load())
	t.races.Add(s.races.Load())
	t.paid.Add(int64(len(s.paid)))
	t.landings.Add(int64(len(s.landings())))
	if strings.Contains(s.status().Description, "Every lane") {
		t.green.Add(1)
	}
}

func (t *tally) String() string {
	return fmt.Sprintf("%d requests, %d faults, %d crashes, %d races, %d paid runs, %d landings, %d ended with every lane verified",
		t.requests.Load(), t.faults.Load(), t.crashes.Load(), t.races.Load(), t.paid.Load(), t.landings.Load(), t.green.Load())
}

// simulation is a history with an unreliable GitHub and an unreliable host.
type simulation struct {
	*history
	seed   uint64
	faulty bool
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
	random := rand.New(rand.NewPCG(seed, 1))
	h := &history{random: random, oracle: &oracle{}, mode: pick(random, "checked", "checked", "approved", "executed"), racy: random.IntN(4) > 0, planOf: map[string]int{}}
	s := &simulation{history: h, seed: seed, faulty: faulty, chaos: rand.New(rand.NewPCG(seed, 2)), seen: map[string]int{}}
	h.world = newWorld(reporter{t, dir, s}, pick(random, newApp, newAction), h.settings(), true)
	h.oracle, h.transport = newOracle(h.world), s
	h.Intercept(s.intercept)

	h.open(map[string]string{planPath: twoWaves})
	h.planOf[h.head()] = 0
	s.quiet()
	for range 3 + random.IntN(6) {
		// A run that could not be cancelled may linger, so the ledger says whether there is work.
		if random.IntN(3) > 0 && h.hasOpenOrder() {
			s.endRuns()
		} else {
			for range 1 + random.IntN(2) {
				h.act()
			}
		}
		if s.racy && random.IntN(2) == 0 {
			s.stormy(s.deliverBadly)
		} else {
			s.quiet()
		}
	}
	for s.quiet(); len(h.queued()) > 0; s.quiet() {
		s.endRuns()
	}
	for order, runs := range h.paid {
		if runs > 1 {
			h.Errorf("order %s was paid for %d times", order, runs)
		}
	}
	if extra := writes(h.requestsIn(h.reconcile)); len(extra) > 0 && !h.oracle.closed {
		h.Errorf("it was not quiet: a further reconcile sent %v", extra)
	}
	return s
}

func (s *simulation) stormy(do func()) {
	s.storm.Store(s.faulty)
	do()
	s.storm.Store(false)
	s.dead.Store(false)
}

// deliverBadly loses, repeats, delays and reorders events.
func (s *simulation) deliverBadly() {
	for events := slices.Concat(s.late, s.takeEvents()); len(events) > 0; events = s.takeEvents() {
		s.late = nil
		s.chaos.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
		for _, event := range events {
			fate := s.chaos.IntN(10)
			if s.faulty && (fate == 0 || fate == 1) {
				s.late = append(s.late, event)
			}
			if s.faulty && (fate == 0 || fate == 2) {
				s.behind.Store(true)
			} else {
				// A host that fails is made good by the next event or sweep.
				_ = s.host.handle(event)
				s.dead.Store(false)
			}
		}
	}
}

// quiet lets Planlane catch up by its own means: events, then sweeps.
func (s *simulation) quiet() {
	s.stormy(s.deliverBadly)
	if s.behind.Swap(false) {
		s.wait(3 * time.Minute)
		if err := s.host.sweep(); err != nil {
			s.Errorf("the sweep failed: %v", err)
		}
		s.deliver()
	}
	s.wait(10 * time.Second)
	s.oracle.update(func() { s.oracle.checkQuiet(s.mode) })
}

// endRuns plays the runs that are waiting. Faults strike the loop, not the jobs, whose failures the history scripts.
func (s *simulation) endRuns() {
	s.script()
	runs := s.queued()
	for _, run := range runs {
		s.runJobs(run)
	}
	for _, run := range runs {
		s.stormy(func() { _ = s.finish(run) })
	}
}

var errCrashed = errors.New("the host crashed")

// RoundTrip is the host's side of the network: once it has crashed, nothing leaves it.
func (s *simulation) RoundTrip(r *http.Request) (*http.Response, error) {
	if s.dead.Load() {
		return nil, errCrashed
	}
	return s.GitHub.RoundTrip(r)
}

func (s *simulation) intercept(r fakegithub.Request) (fault fakegithub.Fault) {
	if s.storm.Load() {
		fault = s.strike(r)
	}
	if fault.Kind != fakegithub.NoFault {
		s.behind.Store(true)
	}
	if r.Operation == "Pull" {
		s.oracle.load()
	}
	return fault
}

func (s *simulation) strike(r fakegithub.Request) fakegithub.Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind := r.Route + r.Operation
	s.seen[kind]++
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, kind, s.seen[kind])
	dice := rand.New(rand.NewPCG(s.seed, hash.Sum64()))
	after := dice.IntN(2) == 0
	odds := 150
	if r.Write {
		odds = 50
	}
	switch dice.IntN(odds) {
	case 0:
		s.crashes.Add(1)
		s.dead.Store(true)
		return fakegithub.Fault{Kind: fakegithub.Dropped, After: after}
	case 1:
		s.faults.Add(1)
		return fakegithub.Fault{Kind: pick(dice, fakegithub.RateLimited, fakegithub.SecondaryLimit, fakegithub.TooManyRequests), Wait: 20 * time.Second}
	case 2, 3:
		s.faults.Add(1)
		return fakegithub.Fault{Kind: pick(dice, fakegithub.BadGateway, fakegithub.GraphQLError, fakegithub.Dropped), After: after}
	case 4, 5:
		if s.racy && s.races.Load() < 6 {
			s.races.Add(1)
			s.act()
		}
	}
	return fakegithub.Fault{}
}

var varying = regexp.MustCompile(`\b[0-9a-f]{7,}\b|<!-- .* -->`)

// endState is all that users can see, less the ids and SHAs that hang on time.
func (s *simulation) endState() string {
	lines := []string{fmt.Sprint(s.landings(), s.Pull(s.pull).Labels, s.Files(branch)[planPath], len(s.paid), " paid")}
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
