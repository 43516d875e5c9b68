package timetable

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"planlane/catalog/config"
	"planlane/engine"
	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/run"
	"planlane/engine/state"

	"github.com/stretchr/testify/require"
)

const (
	planPath = "PLAN.md"
	models   = `models:
  one: {id: claude-test, provider: anthropic, command: [agent]}
  two: {id: gpt-test, provider: openai, command: [agent]}
classes: {planner: one, executors: [one], reviewers: [one, two]}
`
)

// clock is a host and its runners, in simulated time. Every job passes, and no review finds anything.
type clock struct {
	testing.TB
	engine.Snapshot
	lanes []lane
	// pending is what is yet to happen, soonest first.
	pending []happening
	// idle counts the free runners, and waiting holds the jobs that want one, first come first.
	idle    int
	waiting []func()
	// passing is set while the loop is at work, and woken if it must look again.
	passing, woken bool
	// commits holds the changes of each commit that was made, and branch those that landed.
	commits map[string][]ledger.Change
	branch  []string
	started map[int]bool
	status  gate.Verdict
}

type happening struct {
	at time.Time
	do func()
}

// newClock opens a pull request with the plan, and lets its review end.
func newClock(t testing.TB, lanes []lane, done int, settings string) *clock {
	cfg, err := config.Load([]byte(models+settings), nil)
	require.NoError(t, err)
	c := &clock{TB: t, lanes: lanes, idle: runners, commits: map[string][]ledger.Change{}, started: map[int]bool{}}
	c.Config, c.People = cfg, map[string]state.Person{"admin": {Role: config.RoleAdmin}}
	c.Pull = state.Pull{Number: 1, Author: "admin", Base: "main", DefaultBranch: "main", Branch: "topic"}
	c.Now, c.Runs = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC), map[string]*engine.Run{}
	c.Tree, c.ShownAt = &plan.Tree{Kinds: map[string]plan.Kind{}, Content: map[string][]byte{}}, c.Now
	c.advance(c.commit([]ledger.Change{{Path: planPath, Content: planText(lanes, done)}}))
	require.Equal(t, plan.Ready, c.Plans[0].Status)
	c.wake()
	c.play()
	return c
}

func (c *clock) askForRun() {
	c.Events = []command.Event{{ID: "run", Via: command.ViaComment, Actor: "admin", At: c.Now, Commands: command.ParseComment("/planlane approve\n/planlane run")}}
	c.after(delivery, c.wake)
}

// timeToGreen is from the run command to the green status.
func timeToGreen(t testing.TB, lanes []lane, settings string) time.Duration {
	c := newClock(t, lanes, 0, settings)
	start := c.Now
	c.askForRun()
	c.play()
	require.Equal(t, "Every lane is done and verified.", c.status.Reason)
	require.Len(t, c.started, len(lanes))
	return c.Now.Sub(start)
}

func (c *clock) after(wait time.Duration, do func()) {
	next := happening{c.Now.Add(wait), do}
	at, _ := slices.BinarySearchFunc(c.pending, next.at.Add(1), func(h happening, at time.Time) int { return h.at.Compare(at) })
	c.pending = slices.Insert(c.pending, at, next)
}

func (c *clock) play() {
	for len(c.pending) > 0 {
		c.tick()
	}
}

func (c *clock) tick() {
	next := c.pending[0]
	c.Now, c.pending = next.at, c.pending[1:]
	next.do()
}

func (c *clock) wake() {
	if c.woken = c.passing; c.passing {
		return
	}
	c.passing = true
	d := c.decide()
	c.after(onePass, func() {
		c.apply(d)
		if c.passing = false; c.woken || d.Again || d.Commit != nil || d.Advance != nil {
			c.wake()
		}
	})
}

func (c *clock) decide() *engine.Decision {
	for id, owner := range c.Runs {
		if owner.Finished != nil {
			from, moved := c.Record.Order(id).Commit, map[string]bool{}
			for _, commit := range c.branch[slices.Index(c.branch, from)+1:] {
				for _, change := range c.commits[commit] {
					moved[change.Path] = true
				}
			}
			owner.Moved = map[string]map[string]bool{from: moved}
		}
	}
	return engine.Decide(&c.Snapshot)
}

func (c *clock) apply(d *engine.Decision) {
	c.Record, c.status = d.Record, d.Status
	maps.DeleteFunc(c.Runs, func(id string, _ *engine.Run) bool { return !c.Record.Order(id).Open() })
	if d.Commit != nil {
		d.Lander.Landing = c.commit(d.Commit.Changes)
	}
	if d.Advance != nil {
		c.advance(d.Advance.Landing)
	}
	for _, order := range d.Dispatch {
		c.dispatch(order)
	}
}

func (c *clock) commit(changes []ledger.Change) string {
	commit := fmt.Sprintf("%040x", len(c.commits)+1)
	c.commits[commit] = changes
	return commit
}

func (c *clock) advance(commit string) {
	for _, change := range c.commits[commit] {
		c.Tree.Kinds[change.Path], c.Tree.Content[change.Path] = plan.File, change.Content
	}
	c.branch, c.Pull.Head, c.Head = append(c.branch, commit), commit, ledger.Head{Commit: commit, MergeBase: "base", Diff: commit}
	c.Plans = []*plan.Report{rules.Check(c.Tree, planPath, c.Config)}
}

// job waits for a runner, starts up and works.
func (c *clock) job(work time.Duration, then func()) {
	c.waiting = append(c.waiting, func() {
		c.after(startUp+work, func() {
			c.idle++
			then()
			c.startJobs()
		})
	})
	c.startJobs()
}

func (c *clock) startJobs() {
	for ; c.idle > 0 && len(c.waiting) > 0; c.idle, c.waiting = c.idle-1, c.waiting[1:] {
		c.waiting[0]()
	}
}

// dispatch plays the work workflow: a review job, or the lane jobs and then the verify job.
func (c *clock) dispatch(order *ledger.Order) {
	owner := &engine.Run{ID: int64(len(c.Record.Orders))}
	c.Runs[order.ID] = owner
	end := func() {
		c.after(delivery, func() {
			owner.EndedAt, owner.Finished = c.Now, &run.Finished{Results: c.results(order)}
			c.wake()
		})
	}
	verify := func() { c.job(time.Duration(len(order.Checks().Verify))*oneProof, end) }
	switch {
	case order.Round() != nil && order.Round().Final:
		c.job(finalReview, end)
	case len(order.Panel().Reviewers) > 0:
		c.job(waveReview, end)
	case len(order.Jobs()) == 0:
		verify()
	}
	left := len(order.Jobs())
	for _, job := range order.Jobs() {
		c.job(c.start(job), func() {
			if left--; left == 0 {
				verify()
			}
		})
	}
}

// start returns the job's work. A schedule must not gain time by starting a lane early.
func (c *clock) start(job []string) (work time.Duration) {
	for at, id := range job {
		i := laneAt(id)
		require.False(c, c.started[i], "lane %s runs twice", id)
		for _, need := range c.lanes[i].needs {
			require.True(c, c.Plans[0].Plan.Lanes[need].Done || slices.Contains(job[:at], laneID(need)), "lane %s starts before lane %s", id, laneID(need))
		}
		c.started[i], work = true, work+c.lanes[i].work
	}
	return work
}

func (c *clock) results(order *ledger.Order) run.Results {
	spent := func(model string) ledger.Usage {
		return ledger.Usage{Model: model, Observed: c.Config.Models[model].ID, InputTokens: 100_000}
	}
	last, results := ledger.Result{Order: order.ID}, run.Results{}
	for _, model := range order.Panel().Reviewers {
		last.Answers = append(last.Answers, ledger.Answer{Usage: spent(model)})
	}
	for index, job := range order.Jobs() {
		result, paths := ledger.Result{Order: order.ID}, map[string]bool{}
		for _, id := range job {
			result.Lanes = append(result.Lanes, ledger.LaneRecord{ID: id, Usage: spent("one")})
			for _, path := range c.lanes[laneAt(id)].files(laneAt(id)) {
				paths[path] = true
			}
		}
		for _, path := range slices.Sorted(maps.Keys(paths)) {
			result.Changes = append(result.Changes, ledger.Change{Path: path, Mode: ledger.ModeFile})
		}
		results[ledger.LaneArtifact(index)], last.Applied = result, append(last.Applied, ledger.Fingerprint(result.Changes))
	}
	for _, id := range order.Checks().Verify {
		last.Lanes = append(last.Lanes, ledger.LaneRecord{ID: id, Verified: true})
	}
	results[ledger.ReviewArtifact], results[ledger.VerifyArtifact] = last, last
	return results
}
