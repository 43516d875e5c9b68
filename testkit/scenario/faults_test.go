package scenario

import (
	"sync"
	"testing"
	"time"

	"planlane/testkit/fakegithub"

	"github.com/stretchr/testify/require"
)

// faultPoint is one request of a plan's way to green. It is known by its kind,
// as concurrent requests come in any order.
type faultPoint struct {
	// stage counts what people have done and the orders that have been worked.
	stage int
	kind  string
	// nth is 1 for the stage's first request of this kind.
	nth int
}

// striker fails one request in each stage of a play: the first that no play has failed yet.
// A stage ends only when its fault has been outlasted, so a fault does not shift the next stage's requests.
type striker struct {
	fault fakegithub.Fault

	mu    sync.Mutex
	tried map[faultPoint]bool
	stage int
	// seen counts the stage's requests by kind, and struck is the one that failed.
	seen   map[string]int
	struck *faultPoint
}

func (s *striker) intercept(r fakegithub.Request) fakegithub.Fault {
	if r.Actor == "" {
		return fakegithub.Fault{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	kind := r.Route + " " + r.Operation
	s.seen[kind]++
	point := faultPoint{s.stage, kind, s.seen[kind]}
	if s.struck != nil || s.tried[point] {
		return fakegithub.Fault{}
	}
	s.tried[point] = true
	s.struck = &point
	return s.fault
}

// startStage returns the request that failed in the stage before, if any did.
func (s *striker) startStage(stage int) *faultPoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	struck := s.struck
	s.stage = stage
	s.seen = map[string]int{}
	s.struck = nil
	return struck
}

// play takes a plan to green, and returns the requests that failed on the way.
func (s *striker) play(w *world) (struck []faultPoint) {
	defer func() {
		if w.Failed() {
			w.Logf("the faults were at %v and %v", struck, s.startStage(0))
		}
	}()
	stages := 0
	s.startStage(stages)
	w.Intercept(s.intercept)
	stage := func(do func()) {
		slept := w.slept.Load()
		do()
		w.catchUp()
		stages++
		if point := s.startStage(stages); point != nil {
			struck = append(struck, *point)
			require.GreaterOrEqual(w, time.Duration(w.slept.Load()-slept), s.fault.Wait)
		}
	}
	playToGreen(w, func() {
		stage(func() {})
		for len(w.queued()) > 0 {
			stage(w.workOneOrder)
		}
		w.wait(10 * time.Second)
	})
	wantDoneOnce(w)
	for _, commit := range w.commits(branch) {
		for _, status := range w.Statuses(commit.SHA) {
			require.NotContains(w, status.Description, "no plan")
		}
	}
	return struck
}

// catchUp delivers events. The App's queue, or else the sweep, then looks again for a run that never came.
func (w *world) catchUp() {
	w.deliver()
	require.NoError(w, w.host.awaitQuota())
	w.deliver()
	if len(w.queued()) == 0 && w.hasOpenOrder() {
		w.wait(3 * time.Minute)
		require.NoError(w, w.host.sweep())
		w.deliver()
	}
}

// workOneOrder plays every run of the order that is next: a fault may have had it dispatched twice.
func (w *world) workOneOrder() {
	order := w.queued()[0].Inputs["order"]
	for len(w.queued()) > 0 && w.queued()[0].Inputs["order"] == order {
		w.next()
	}
}

// TestAFaultAtAnyRequestIsOutlasted plays until a play has no request left that has not failed in an earlier one.
func TestAFaultAtAnyRequestIsOutlasted(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]fakegithub.Fault{
		"403 limit":        {Kind: fakegithub.RateLimited, Wait: 90 * time.Second},
		"403 secondary":    {Kind: fakegithub.SecondaryLimit, Wait: 45 * time.Second},
		"429":              {Kind: fakegithub.TooManyRequests, Wait: 30 * time.Second},
		"502":              {Kind: fakegithub.BadGateway},
		"502 after effect": {Kind: fakegithub.BadGateway, After: true},
		"errors on a 200":  {Kind: fakegithub.GraphQLError},
		"dropped reply":    {Kind: fakegithub.Dropped, After: true},
	} {
		for hostName, host := range hosts {
			t.Run(name+"/"+hostName, func(t *testing.T) {
				t.Parallel()
				s := &striker{fault: fault, tried: map[faultPoint]bool{}}
				plays := 1
				for len(s.play(newWorld(t, host, models, true))) > 0 {
					if testing.Short() {
						return
					}
					plays++
				}
				t.Logf("%d requests failed, in %d plays", len(s.tried), plays)
				require.Greater(t, len(s.tried), 50)
			})
		}
	}
}
