package timetable

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// lane is numbered by its place in the plan, from 0. It needs only lanes before it.
type lane struct {
	needs []int
	// shared is a file that other lanes write too, if any.
	shared string
	// named is what the plan's reviewers say that it needs. It is nil for a lane whose plan states that.
	named []int
	// work is the model's time. The engine is never told it.
	work time.Duration
}

type shape struct {
	name string
	// lanes is the size of the small plan.
	lanes int
	make  func(random *rand.Rand, lanes int) []lane
}

var shapes = []shape{
	{"chain", 12, timed(usual, chain)},
	{"fan-out", 12, timed(usual, each(func(i, _ int) []int { return []int{0}[:min(i, 1)] }))},
	{"diamonds", 12, timed(usual, each(diamonds))},
	{"four tracks", 12, timed(usual, each(tracks))},
	{"layered", 20, timed(usual, layered)},
	{"layered, uneven", 20, timed(uneven, layered)},
	{"layered, shared files", 20, timed(usual, sharing)},
	{"tiny, in a row", 30, timed(tiny, chain)},
	{"tiny, side by side", 30, timed(tiny, each(func(int, int) []int { return nil }))},
}

func (s shape) plan(scale int, seed uint64) []lane {
	return s.make(rand.New(rand.NewPCG(seed, 1)), s.lanes*scale)
}

func usual(u float64) float64  { return 3 + 9*u }
func uneven(u float64) float64 { return math.Pow(40, u) }
func tiny(u float64) float64   { return 0.25 + u/2 }

// timed gives each lane its minutes of work, from a number that is uniform between 0 and 1.
func timed(minutes func(float64) float64, layout func(*rand.Rand, int) []lane) func(*rand.Rand, int) []lane {
	return func(random *rand.Rand, count int) []lane {
		lanes := layout(random, count)
		for i := range lanes {
			lanes[i].work = time.Duration(60*minutes(random.Float64())) * time.Second
		}
		return lanes
	}
}

func each(needs func(i, count int) []int) func(*rand.Rand, int) []lane {
	return func(_ *rand.Rand, count int) []lane {
		lanes := make([]lane, count)
		for i := range lanes {
			lanes[i].needs = needs(i, count)
		}
		return lanes
	}
}

var chain = each(func(i, _ int) []int { return []int{i - 1}[:min(i, 1)] })

// diamonds puts in a row groups of one lane, four that need it, and one that needs the four.
func diamonds(i, _ int) []int {
	switch at := i % 6; at {
	case 0:
		return []int{i - 1}[:min(i, 1)]
	case 5:
		return []int{i - 4, i - 3, i - 2, i - 1}
	default:
		return []int{i - at}
	}
}

// tracks is four chains, and a last lane that needs them all.
func tracks(i, count int) []int {
	if i == count-1 {
		return []int{i - 4, i - 3, i - 2, i - 1}
	}
	return []int{i - 4}[:min(i/4, 1)]
}

// layered has two to eight lanes in a layer. Each needs one of the layer before, and up to two of any earlier.
func layered(random *rand.Rand, count int) (lanes []lane) {
	for before, start := 0, 0; start < count; before, start = start, len(lanes) {
		for range min(2+random.IntN(7), count-start) {
			var needs []int
			if start > 0 {
				needs = []int{before + random.IntN(start-before), random.IntN(start), random.IntN(start)}[:1+random.IntN(3)]
			}
			slices.Sort(needs)
			lanes = append(lanes, lane{needs: slices.Compact(needs)})
		}
	}
	return lanes
}

// sharing has about half the lanes write one of two more files.
func sharing(random *rand.Rand, count int) []lane {
	lanes := layered(random, count)
	for i := range lanes {
		lanes[i].shared = []string{"src/routes.go", "src/schema.sql", "", ""}[random.IntN(4)]
	}
	return lanes
}

// unstated takes the needs out of the plan, and has its reviewers miss this share of them.
func unstated(lanes []lane, missed float64, seed uint64) []lane {
	random := rand.New(rand.NewPCG(seed, 2))
	lanes = slices.Clone(lanes)
	for i := range lanes {
		lanes[i].named = slices.DeleteFunc(append([]int{}, lanes[i].needs...), func(int) bool { return random.Float64() < missed })
	}
	return lanes
}

func laneID(i int) string { return strconv.Itoa(i + 1) }

func laneAt(id string) int {
	number, _ := strconv.Atoi(id)
	return number - 1
}

func (l lane) files(i int) []string {
	return slices.DeleteFunc([]string{"src/" + laneID(i) + ".go", l.shared}, func(name string) bool { return name == "" })
}

// planText writes the plan, with its first lanes ticked.
func planText(lanes []lane, done int) []byte {
	text := []byte("# Generated\n\n")
	for i, l := range lanes {
		var needs []string
		for _, need := range l.needs {
			needs = append(needs, laneID(need))
		}
		tick := " "
		if i < done {
			tick = "x"
		}
		stated := ""
		if l.named == nil {
			stated = "Blocked by: " + cmp.Or(strings.Join(needs, ", "), "none") + "\n"
		}
		text = fmt.Appendf(text, "### Task %s: Part\n\n%sFiles: `%s`\n\n- [%s] Write it\n\nRun: `make check-%[1]s`\n\n",
			laneID(i), stated, strings.Join(l.files(i), "`, `"), tick)
	}
	return text
}
