package scenario

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"planlane/engine/ledger"
	"planlane/testkit/fakegithub"
)

// issueHistory is a simulation that starts from a stranger's issue, with its own small oracle.
type issueHistory struct {
	*simulation
	title, body string
	commands    int
	// asked holds the issue's text at each command of the maintainer's that no planner has been paid for.
	asked []string
}

// TestSimulationFromAnIssue has anyone ask for a plan while a stranger edits the issue, with all the faults of TestSimulation.
// There must be one pull request, and a planner may get only a text that stood when the maintainer asked, once for each time.
func TestSimulationFromAnIssue(t *testing.T) {
	t.Parallel()
	count := uint64(16)
	if testing.Short() {
		count = 2
	}
	dir := t.TempDir()
	for i := range cmp.Or(*histories, count) {
		simulateIssue(t, dir, *firstSeed+i)
	}
}

func simulateIssue(t *testing.T, dir string, seed uint64) {
	s := &simulation{history: newHistory(seed), seed: seed, faulty: true, chaos: rand.New(rand.NewPCG(seed, 2)), seen: map[string]int{}}
	h := &issueHistory{simulation: s, title: issueTitle, body: issueBody}
	s.world = newWorld(reporter{t, dir, s}, pick(s.random, newApp, newAction), models+"merge: executed\n", true)
	s.oracle.w = s.world
	s.oracle.unused = true
	s.transport = s
	s.jobs = h.runPlanner
	// The people of an ordinary history have no pull request to act on.
	s.finishing = true
	s.Intercept(h.intercept)

	s.stranger.OpenIssue(h.title, h.body)
	for range 2 + s.random.IntN(5) {
		h.actOnIssue()
		s.stormy(s.deliverBadly)
		if s.random.IntN(2) == 0 {
			h.catchUp()
		}
	}
	s.faulty = false
	h.catchUp()
	if s.Head(issueBranch) == "" || h.brief() == "" {
		// No sweep looks at issues, so a command whose event was lost must be repeated.
		h.ask("maintainer")
		h.catchUp()
	}
	h.finishUp()
}

// intercept gives each request several chances to fail, as there are few of them. People may act just before one.
func (h *issueHistory) intercept(r fakegithub.Request) (fault fakegithub.Fault) {
	for tries := 0; tries < 6 && fault.Kind == fakegithub.NoFault; tries++ {
		fault = h.simulation.intercept(r)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.faulty && h.storm.Load() && h.random.IntN(15) == 0 && h.races.Add(1) <= 4 {
		h.actOnIssue()
	}
	return fault
}

func (h *issueHistory) actOnIssue() {
	h.wait(time.Duration(h.random.IntN(3)) * time.Second)
	switch roll := h.random.IntN(10); {
	case roll < 1:
		// The plan's folder is named for the title's words.
		h.title += "!"
	case roll < 3:
		h.body += " More."
	default:
		h.ask(pick(h.random, "maintainer", "maintainer", "maintainer", "writer", "triage", "stranger"))
		return
	}
	h.note("the stranger edits the issue")
	h.stranger.EditIssue(issue, h.title, h.body)
}

func (h *issueHistory) ask(login string) {
	h.note("%s: plan", login)
	h.commands++
	if login == "maintainer" {
		h.asked = append(h.asked, h.title+"\n\n"+h.body+"\n")
	}
	h.As(login).Comment(issue, pick(h.random, "", "Well.\n\n")+"/planlane plan")
}

func (h *issueHistory) catchUp() {
	for h.quiet(); len(h.queued()) > 0; h.quiet() {
		run := h.queued()[0]
		h.runJobs(run)
		h.stormy(func() { _ = h.finish(run) })
	}
}

func (h *issueHistory) runPlanner(order *ledger.Order, made results) {
	if !order.Is(ledger.KindPlanning) {
		return
	}
	if at := slices.Index(h.asked, order.Planning().Brief); at >= 0 {
		h.asked = slices.Delete(h.asked, at, at+1)
	} else {
		h.Errorf("a planner was paid for %q, which no maintainer asked for", order.Planning().Brief)
	}
	planner(nil)(order, made)
}

func (h *issueHistory) finishUp() {
	pulls := h.PullsFrom(issueBranch)
	if len(pulls) != 1 {
		h.Errorf("the issue has the pull requests %v", pulls)
		return
	}
	h.pull = pulls[0]
	answers := h.answers()
	linked := slices.ContainsFunc(answers, func(answer string) bool { return strings.Contains(answer, fmt.Sprint("#", h.pull)) })
	if !linked || len(slices.Compact(slices.Sorted(slices.Values(answers)))) != len(answers) || len(answers) > h.commands {
		h.Errorf("%d commands got the answers %q", h.commands, answers)
	}
	if h.dispatched("lanes") > 0 || h.status().State == "success" {
		h.Errorf("nobody has approved, and lanes ran or the status is green: %s", h.status().Description)
	}
	h.approveAnd("/planlane run")
	if h.status().State != "success" {
		h.Errorf("it did not become green: %s", h.status().Description)
	}
}
