package scenario

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"planlane/engine/ledger"
	"planlane/internal/gh"
	"planlane/testkit/fakegithub"
)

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

var errCrashed = errors.New("the host crashed")

// RoundTrip is the host's side of the network: once it has crashed, nothing leaves it.
func (s *simulation) RoundTrip(r *http.Request) (*http.Response, error) {
	if s.dead.Load() {
		return nil, errCrashed
	}
	if _, commit, posts := strings.Cut(r.URL.Path, "/statuses/"); posts {
		before := len(s.Statuses(commit))
		defer s.oracle.update(func() {
			if len(s.Statuses(commit)) > before {
				s.oracle.checkPosted(commit, s.mode)
			}
		})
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
	if s.lagging && !r.Write {
		fault.Stale = s.staleness(r)
	}
	if r.Operation == "Pull" {
		s.oracle.load()
	}
	return fault
}

// diceFor returns the luck of the next request of a kind. The caller holds the lock.
func (s *simulation) diceFor(kind string) *rand.Rand {
	s.seen[kind]++
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, kind, s.seen[kind])
	return rand.New(rand.NewPCG(s.seed, hash.Sum64()))
}

// staleness sends one read in three to a replica that is behind. No sweep follows, as nothing was lost.
func (s *simulation) staleness(r fakegithub.Request) *fakegithub.Stale {
	s.mu.Lock()
	defer s.mu.Unlock()
	dice := s.diceFor("stale " + r.Route + r.Operation)
	if dice.IntN(3) > 0 {
		return nil
	}
	branches := pick(dice, []string{ledger.Branch}, []string{branch}, []string{ledger.Branch, branch})
	return &fakegithub.Stale{Branches: branches, By: time.Duration(1+dice.IntN(20)) * time.Second}
}

func (s *simulation) strike(r fakegithub.Request) fakegithub.Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	dice := s.diceFor(r.Route + r.Operation)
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
		if s.racy && !s.finishing && s.races.Load() < 6 {
			s.races.Add(1)
			s.act()
		}
	}
	return fakegithub.Fault{}
}

// mayDrainQuota has other workflows use up most or all of a quota.
func (s *simulation) mayDrainQuota() {
	if !s.faulty || s.drained || s.chaos.IntN(25) > 0 {
		return
	}
	s.drained = true
	login := pick(s.chaos, s.host.bot(), s.host.bot(), fakegithub.ActionsBot)
	s.LeaveQuota(login, pick(s.chaos, fakegithub.REST, fakegithub.GraphQL), pick(s.chaos, 0, 3, 10, 100, 280))
	s.oracle.reached["the quota ran low"]++
}

// sweepInQuota leaves a sweep that meets a limit to the next.
func (s *simulation) sweepInQuota() error {
	err := s.host.sweep()
	if limit, limited := errors.AsType[*gh.LimitError](err); limited {
		s.wait(limit.Wait)
		return s.host.sweep()
	}
	return err
}

// outwaitQuota holds Planlane to its word, that it goes on by itself.
func (s *simulation) outwaitQuota() {
	if !s.drained {
		return
	}
	if err := s.host.awaitQuota(); err != nil {
		s.Errorf("it did not go on after the quota: %v", err)
	}
	s.deliver()
	if slices.ContainsFunc(s.own(), func(c fakegithub.Comment) bool { return strings.Contains(c.Body, quotaWords) }) && !s.oracle.closed {
		s.Errorf("it was left waiting for the quota")
	}
	for _, status := range s.Statuses(s.head()) {
		if strings.Contains(status.Description, quotaWords) {
			s.oracle.reached["work waited for the quota"]++
		}
	}
}
