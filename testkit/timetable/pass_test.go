package timetable

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"planlane/engine"
	"planlane/engine/ledger"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lateInARun has four fifths of the lanes of twenty chains landed and reviewed, four to an order, and has asked for the rest.
func lateInARun(t testing.TB, count int, settings string) *clock {
	lanes := timed(usual, each(func(i, _ int) []int { return []int{i - runners}[:min(i/runners, 1)] }))(rand.New(rand.NewPCG(1, 1)), count)
	done := count * 4 / 5
	c := newClock(t, lanes, done, settings+"budget: {pull_request: {tokens: 0}}\n")
	rev, review := c.Record.Current(), c.Record.Orders[0]
	heads := []ledger.Head{{Commit: "first", MergeBase: "base"}}
	for first := 0; first < done; first += 4 {
		job := []string{laneID(first), laneID(first + 1), laneID(first + 2), laneID(first + 3)}
		wave := review
		wave.ID, wave.Work = fmt.Sprint("1-", first, "-wave"), ledger.Wave{Number: len(heads), Jobs: [][]string{job}, Checks: ledger.Checks{Verify: job}}
		wave.Answers, wave.Commit, wave.Landing = nil, heads[len(heads)-1].Commit, fmt.Sprint("landing-", first)
		if wave.Lanes = c.results(&wave)[ledger.LaneArtifact(0)].Lanes; first+4 == done {
			wave.Landing = c.Pull.Head
		}
		inspection := review
		inspection.ID = wave.ID + "-review"
		inspection.Work = ledger.DiffReview{Panel: review.Panel(), Wave: wave.WaveNumber(), Round: ledger.Round{Subject: wave.ID, From: wave.Commit, To: wave.Landing, Lanes: job}}
		c.Record.Orders, heads = append(c.Record.Orders, wave, inspection), append(heads, ledger.Head{Commit: wave.Landing, MergeBase: "base"})
	}
	rev.Heads = heads
	c.askForRun()
	return c
}

// passes are the three that a run repeats, in the order that they first come.
var passes = []struct {
	name string
	is   func(*engine.Decision) bool
}{
	{"dispatch", func(d *engine.Decision) bool { return len(d.Dispatch) > 0 }},
	{"wait", func(d *engine.Decision) bool { return !d.Changed }},
	{"land", func(d *engine.Decision) bool { return d.Commit != nil }},
}

// until stops the clock at a snapshot that gets such a decision.
func (c *clock) until(is func(*engine.Decision) bool) {
	for !is(c.decide()) {
		require.NotEmpty(c, c.pending)
		c.tick()
	}
}

func TestAPassAllocatesInProportionToThePlanAndItsOrders(t *testing.T) {
	if testing.Short() {
		t.Skip("it plans 2,000 lanes")
	}
	small, large := lateInARun(t, 200, eager), lateInARun(t, 2000, eager)
	for _, pass := range passes {
		allocations := func(c *clock) float64 {
			c.until(pass.is)
			return testing.AllocsPerRun(1, func() { engine.Decide(&c.Snapshot) })
		}
		assert.Less(t, allocations(large), 11*allocations(small), pass.name)
	}
}

func BenchmarkAPassLateInARun(b *testing.B) {
	for _, schedule := range []string{"waves", "eager"} {
		for _, count := range []int{1000, 10_000} {
			b.Run(fmt.Sprint(schedule, "/", count), func(b *testing.B) {
				c := lateInARun(b, count, "schedule: "+schedule+"\n")
				for _, pass := range passes {
					c.until(pass.is)
					b.Run(pass.name, func(b *testing.B) {
						b.ReportAllocs()
						for b.Loop() {
							engine.Decide(&c.Snapshot)
						}
						b.ReportMetric(float64(len(c.Record.Orders)), "orders")
					})
				}
			})
		}
	}
}
