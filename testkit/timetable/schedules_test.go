package timetable

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var seeds = flag.Uint64("table", 0, "print the table of schedules, over this many small plans of each shape, and a tenth as many large ones")

const (
	oneAtATime = "max_parallel: 1\n"
	threeWide  = "max_parallel: 3\n"
	inWaves    = "schedule: waves\n"
	eager      = "schedule: eager\n"
)

// crowded reports whether the shape's lanes want the same files, or more runners than there are. No schedule can then keep to the critical path.
func crowded(s shape, scale int) bool {
	return s.name == "layered, shared files" || s.name == "tiny, side by side" || s.name == "fan-out" && scale > 1
}

// eachPlan runs a test on three small plans of each shape, and on one of ten times the size if it has at most 120 lanes.
// A short test takes only the first.
func eachPlan(t *testing.T, isCrowded bool, test func(t *testing.T, s shape, lanes []lane, b bounds)) {
	t.Parallel()
	scales := []int{1, 1, 1, 10}
	if testing.Short() {
		scales = scales[:1]
	}
	for _, s := range shapes {
		for seed, scale := range scales {
			if lanes := s.plan(scale, uint64(seed)); crowded(s, scale) == isCrowded && len(lanes) <= 120 {
				t.Run(fmt.Sprint(s.name, "/", len(lanes), "/", seed), func(t *testing.T) {
					t.Parallel()
					test(t, s, lanes, boundsOf(lanes))
				})
			}
		}
	}
}

func TestEagerEndsWithinFivePercentOfTheCriticalPath(t *testing.T) {
	eachPlan(t, false, func(t *testing.T, s shape, lanes []lane, b bounds) {
		// It must not end much sooner either, or the critical path would have slack to hide in.
		assert.InDelta(t, 1, ratio(timeToGreen(t, lanes, eager), b.criticalPath), 0.05)
		if s.name != "chain" && len(lanes) == s.lanes {
			assert.Greater(t, ratio(timeToGreen(t, lanes, inWaves), b.criticalPath), 1.05, "waves should miss the bound")
		}
	})
}

func TestWhereFilesOrRunnersAreShortEagerIsNoSlowerThanWaves(t *testing.T) {
	eachPlan(t, true, func(t *testing.T, s shape, lanes []lane, b bounds) {
		assert.Greater(t, ratio(b.crowded, b.criticalPath), 1.05, "nothing is short, so the bound should hold")
		took := timeToGreen(t, lanes, eager)
		assert.LessOrEqual(t, took, timeToGreen(t, lanes, inWaves))
		if s.name == "layered, shared files" {
			assert.Less(t, ratio(took, b.crowded), 1.15)
		}
	})
}

func TestTable(t *testing.T) {
	if *seeds == 0 {
		t.Skip("it takes minutes, so it needs -table")
	}
	fmt.Println("| Shape | Lanes | Critical path | One at a time | Three wide | Waves | Eager | Eager, worst | Files and runners allow | Eager ÷ bare work |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, scale := range []int{1, 10} {
		for _, s := range shapes {
			plans := max(*seeds/uint64(scale), 1)
			var path time.Duration
			var ratios [4]float64
			var worst, toWork, allowed float64
			for seed := range plans {
				lanes := s.plan(scale, seed)
				b := boundsOf(lanes)
				var took time.Duration
				for i, settings := range []string{oneAtATime, threeWide, inWaves, eager} {
					took = timeToGreen(t, lanes, settings)
					ratios[i] += ratio(took, b.criticalPath)
				}
				path, worst = path+b.criticalPath, max(worst, ratio(took, b.criticalPath))
				toWork, allowed = toWork+ratio(took, b.work), allowed+ratio(b.crowded, b.criticalPath)
			}
			n := float64(plans)
			fmt.Printf("| %s | %d | %.0f min | %.2f | %.2f | %.2f | **%.2f** | %.2f | %.2f | %.2f |\n",
				s.name, s.lanes*scale, path.Minutes()/n, ratios[0]/n, ratios[1]/n, ratios[2]/n, ratios[3]/n, worst, allowed/n, toWork/n)
		}
	}
}

func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }
