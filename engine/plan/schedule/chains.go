package schedule

import (
	"cmp"
	"slices"

	"planlane/engine/plan"
)

// Proofs says how each lane is verified, given each lane's own runnable
// commands and the config's. With chain set, a lane that has no command, or
// is red by design, is verified at the end of its chain. Ticks change nothing.
func (g *Graph) Proofs(own [][]string, fallback []string, chain bool) []plan.Proof {
	c := newChains(g, own)
	if chain {
		c.link()
	}
	// A chain whose end has no command is served by those of its red lanes.
	closing := slices.Clone(own)
	for lane, end := range c.end {
		if len(own[end]) == 0 {
			closing[end] = append(closing[end], own[lane]...)
		}
	}
	proofs := make([]plan.Proof, len(g.Lanes))
	for lane, end := range c.end {
		commands := closing[end]
		switch {
		case len(commands) == 0:
			commands = fallback
			// Until a lane leaves the checks red, the config's command need not wait.
			if len(fallback) > 0 && c.level[lane] < c.firstRed {
				end = lane
			}
		case end != lane && len(own[end]) > 0 && len(own[lane]) > 0:
			commands = plan.Distinct(slices.Concat(own[lane], own[end]))
		}
		proofs[lane] = plan.Proof{Commands: commands, Own: len(own[lane]) > 0, After: g.Lanes[end].ID}
	}
	return proofs
}

type chains struct {
	*Graph
	own    [][]string
	levels []Level
	// level and end are each lane's level and the last lane of its chain.
	level, end []int
	firstRed   int
}

func newChains(g *Graph, own [][]string) *chains {
	c := &chains{Graph: g, own: own, levels: g.Levels(All), level: make([]int, len(own)), end: make([]int, len(own))}
	c.firstRed = len(c.levels)
	for depth, level := range c.levels {
		for _, lane := range slices.Concat(level...) {
			c.level[lane] = depth
			c.end[lane] = lane
			if g.Lanes[lane].Red {
				c.firstRed = min(c.firstRed, depth)
			}
		}
	}
	return c
}

const noLane = -1

// link works backwards, so each lane chooses among the ends of the chains of
// the lanes that follow it.
func (c *chains) link() {
	viaDependent := slices.Repeat([]int{noLane}, len(c.Lanes))
	viaStage := slices.Repeat([]int{noLane}, c.stages+1)
	linked := make([]bool, len(c.Lanes))
	for _, level := range slices.Backward(c.levels) {
		for _, job := range slices.Backward(level) {
			mate := slices.IndexFunc(job, c.standsAlone)
			for _, lane := range slices.Backward(job) {
				dependent := viaDependent[lane]
				next := viaStage[c.stage[lane]+1]
				green, named := c.ByID[c.Lanes[lane].GreenAfter]
				switch {
				case c.standsAlone(lane):
				case named && linked[green]:
					c.end[lane] = c.end[green]
				case mate >= 0:
					c.end[lane] = job[mate]
				case dependent != noLane && (c.proves(dependent) || !c.proves(next)):
					c.end[lane] = dependent
				case next != noLane:
					c.end[lane] = next
				}
				linked[lane] = true
				viaStage[c.stage[lane]] = c.better(viaStage[c.stage[lane]], c.end[lane])
				for _, need := range c.Needs[lane] {
					viaDependent[need] = c.better(viaDependent[need], c.end[lane])
				}
			}
		}
	}
}

func (c *chains) proves(end int) bool { return end != noLane && len(c.own[end]) > 0 }

func (c *chains) standsAlone(lane int) bool { return c.proves(lane) && !c.Lanes[lane].Red }

// better prefers the chain's end that has a command, then the one that comes first.
func (c *chains) better(a, b int) int {
	switch {
	case a == noLane, c.proves(b) && !c.proves(a):
		return b
	case c.proves(a) && !c.proves(b), cmp.Or(cmp.Compare(c.level[a], c.level[b]), cmp.Compare(a, b)) < 0:
		return a
	}
	return b
}
