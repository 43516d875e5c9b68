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

// clock is a host and its runners, in simulated time. A lane passes unless it lacks one that it needs, and no review finds anything.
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
	// runs counts the times that a model has done each lane.
	runs   map[int]int
	status gate.Verdict
	// artifacts holds what each run left.
	artifacts map[int64]run.Results
}

type happening struct {
	at time.Time
	do func()
}

// newClock opens a pull request with the plan, and lets its review end.
func newClock(t testing.TB, lanes []lane, done int, settings string) *clock {
	cfg, err := config.Load([]byte(models+settings), nil)
	require.NoError(t, err)
	c := &clock{TB: t, lanes: lanes, idle: runners, commits: map[string][]ledger.Change{}, runs: map[int]int{}, artifacts: map[int64]run.Results{}}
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
	c.CommentWrittenAt = c.Now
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
	require.Len(t, c.runs, len(lanes))
	for i, l := range lanes {
		// A wrong guess costs one more run of that lane, and of no other.
		wronglyOrdered := l.named != nil && len(l.named) < len(l.needs)
		require.True(t, c.runs[i] == 1 || wronglyOrdered && c.runs[i] == 2, "lane %s ran %d times", laneID(i), c.runs[i])
	}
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
			order := c.Record.Order(id)
			owner.Moved = map[string]map[string]bool{order.Commit: c.changedSince(order.Commit)}
			for _, reused := range order.Wave().Reused {
				owner.Moved[reused.Commit] = c.changedSince(reused.Commit)
			}
		}
	}
	return engine.Decide(&c.Snapshot)
}

func (c *clock) changedSince(from string) map[string]bool {
	changed := map[string]bool{}
	for _, commit := range c.branch[slices.Index(c.branch, from)+1:] {
		for _, change := range c.commits[commit] {
			changed[change.Path] = true
		}
	}
	return changed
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
	owner := &engine.Run{ID: int64(len(c.artifacts) + 1)}
	c.artifacts[owner.ID] = c.results(order)
	c.Runs[order.ID] = owner
	end := func() {
		c.after(delivery, func() {
			owner.EndedAt, owner.Finished = c.Now, &run.Finished{Results: c.artifacts[owner.ID], Reused: c.artifacts}
			c.wake()
		})
	}
	verify := func() { c.job(time.Duration(len(order.Checks().Verify))*oneProof, end) }
	switch {
	case order.Round() != nil && order.Round().Final:
		c.job(finalReview, end)
	case len(order.Panel().Reviewers) > 0:
		c.job(waveReview, end)
	case len(order.Matrix()) == 0:
		verify()
	}
	left := len(order.Matrix())
	passed := true
	for _, job := range order.Matrix() {
		var work time.Duration
		for _, record := range c.artifacts[owner.ID][ledger.LaneArtifact(job)].Lanes {
			if record.Cause != ledger.Unreached {
				work += c.lanes[laneAt(record.ID)].work
				c.runs[laneAt(record.ID)]++
			}
			passed = passed && record.Problem == ""
		}
		c.job(work, func() {
			if left--; left == 0 && passed {
				verify()
			} else if left == 0 {
				// The verify job starts, and finds nothing to do.
				c.job(0, end)
			}
		})
	}
}

// lacksNeed reports whether a lane starts without one that it needs. Only reviewers who missed one may cause that.
func (c *clock) lacksNeed(id string, before []string) bool {
	lacks := slices.ContainsFunc(c.lanes[laneAt(id)].needs, func(need int) bool {
		return !c.Plans[0].Plan.Lanes[need].Done && !slices.Contains(before, laneID(need))
	})
	require.False(c, lacks && len(c.lanes[laneAt(id)].needs) == len(c.lanes[laneAt(id)].named), "lane %s starts too early", id)
	require.False(c, lacks && c.lanes[laneAt(id)].named == nil, "lane %s starts before what the plan states", id)
	return lacks
}

func (c *clock) spent(model string) ledger.Usage {
	return ledger.Usage{Model: model, Observed: c.Config.Models[model].ID, InputTokens: 100_000}
}

func (c *clock) results(order *ledger.Order) run.Results {
	last, results := ledger.Result{Order: order.ID}, run.Results{}
	for _, model := range order.Panel().Reviewers {
		last.Answers = append(last.Answers, c.answer(order, model))
	}
	for index := range order.Jobs() {
		result := c.laneJob(order, index)
		results[ledger.LaneArtifact(index)], last.Applied = result, append(last.Applied, ledger.Fingerprint(result.Changes))
	}
	for _, id := range order.Checks().Verify {
		last.Lanes = append(last.Lanes, ledger.LaneRecord{ID: id, Verified: true})
	}
	results[ledger.ReviewArtifact], results[ledger.VerifyArtifact] = last, last
	return results
}

func (c *clock) answer(order *ledger.Order, model string) ledger.Answer {
	answer := ledger.Answer{Usage: c.spent(model), Needs: map[string][]string{}}
	for i, l := range c.lanes {
		if l.named != nil && order.Is(ledger.KindPlanReview) {
			answer.Needs[laneID(i)] = []string{}
			for _, need := range l.named {
				answer.Needs[laneID(i)] = append(answer.Needs[laneID(i)], laneID(need))
			}
		}
	}
	return answer
}

// laneJob stops at a lane that lacks a need, once that lane has taken all its time.
func (c *clock) laneJob(order *ledger.Order, index int) ledger.Result {
	result, paths := ledger.Result{Order: order.ID}, map[string]bool{}
	job := order.Jobs()[index]
	reused := len(job) - len(order.ToRun(index))
	stopped := false
	for at, id := range job {
		record := ledger.LaneRecord{ID: id, Usage: c.spent("one"), Seconds: int(c.lanes[laneAt(id)].work.Seconds())}
		if stopped {
			record = ledger.LaneRecord{ID: id, Problem: "a lane before it stopped", Cause: ledger.Unreached}
		} else if at >= reused && c.lacksNeed(id, job[:at]) {
			record.Problem, stopped = "it lacks the work of another lane", true
		}
		if at >= reused {
			result.Lanes = append(result.Lanes, record)
		}
		for _, path := range c.lanes[laneAt(id)].files(laneAt(id)) {
			paths[path] = paths[path] || !stopped
		}
	}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if paths[path] {
			result.Changes = append(result.Changes, ledger.Change{Path: path, Mode: ledger.ModeFile})
		}
	}
	return result
}
