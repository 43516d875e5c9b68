// Package schedule orders a plan's lanes into waves. Lanes are named by their
// position in the plan.
package schedule

import (
	"cmp"
	"slices"

	"planlane/engine/plan"
)

// Graph is the order that a plan states.
type Graph struct {
	Lanes []plan.Lane
	// ByID finds the first lane with an id.
	ByID map[string]int
	// Needs holds the lanes that each lane follows by name.
	Needs [][]int

	// stage ranks each lane's Stage from 0, and stages counts them.
	stage  []int
	stages int
	// before lists what each node follows. The nodes are the lanes, then one
	// barrier for each stage, so that order between stages costs no edge per pair.
	before [][]int
	// groups are the nodes that cannot be ordered apart, each after those it follows.
	groups  [][]int
	groupOf []int
}

// NewGraph ignores the names of lanes that do not exist.
func NewGraph(lanes []plan.Lane) *Graph {
	g := &Graph{Lanes: lanes, ByID: make(map[string]int, len(lanes)), Needs: make([][]int, len(lanes))}
	for i, lane := range slices.Backward(lanes) {
		g.ByID[lane.ID] = i
	}
	g.stage, g.stages = rankStages(lanes)
	g.before = make([][]int, len(lanes)+g.stages)
	for i, lane := range lanes {
		needs := g.find(slices.Concat(Internal(&lane), lane.After))
		slices.Sort(needs)
		g.Needs[i] = slices.Compact(needs)
		g.before[i] = append(g.before[i], g.Needs[i]...)
		if g.stage[i] > 0 {
			g.before[i] = append(g.before[i], g.barrier(g.stage[i]-1))
		}
		g.before[g.barrier(g.stage[i])] = append(g.before[g.barrier(g.stage[i])], i)
		// Lanes that land together follow each other, which also draws in any
		// lane that has to come between them.
		for _, mate := range g.find(lane.Together) {
			g.before[i] = append(g.before[i], mate)
			g.before[mate] = append(g.before[mate], i)
		}
	}
	g.groups, g.groupOf = components(g.before)
	// Within a job, a lane comes after its stage's predecessors and its needs.
	_, rank := components(g.Needs)
	for _, group := range g.groups {
		slices.SortFunc(group, func(a, b int) int {
			if max(a, b) >= len(lanes) {
				return cmp.Compare(a, b)
			}
			return cmp.Or(cmp.Compare(g.stage[a], g.stage[b]), cmp.Compare(rank[a], rank[b]))
		})
	}
	return g
}

// Internal returns the lane's stated dependencies that lie within its plan.
func Internal(lane *plan.Lane) []string {
	if len(lane.External) == 0 {
		return lane.DependsOn
	}
	external := slices.Sorted(slices.Values(lane.External))
	return slices.DeleteFunc(slices.Clone(lane.DependsOn), func(id string) bool {
		_, found := slices.BinarySearch(external, id)
		return found
	})
}

func rankStages(lanes []plan.Lane) (ranks []int, count int) {
	ranks = make([]int, len(lanes))
	for i := range lanes {
		ranks[i] = lanes[i].Stage
	}
	stages := slices.Compact(slices.Sorted(slices.Values(ranks)))
	for i, stage := range ranks {
		ranks[i], _ = slices.BinarySearch(stages, stage)
	}
	return ranks, len(stages)
}

func (g *Graph) barrier(stage int) int { return len(g.Lanes) + stage }

func (g *Graph) find(ids []string) []int {
	var lanes []int
	for _, id := range ids {
		if i, found := g.ByID[id]; found {
			lanes = append(lanes, i)
		}
	}
	return lanes
}

// IDs returns the ids of these lanes.
func (g *Graph) IDs(lanes []int) []string {
	ids := make([]string, len(lanes))
	for i, lane := range lanes {
		ids[i] = g.Lanes[lane].ID
	}
	return ids
}

// SameJob reports whether two lanes land together.
func (g *Graph) SameJob(a, b int) bool { return g.groupOf[a] == g.groupOf[b] }

// Job is one lane, or the lanes that must land together, in order.
type Job []int

// Level is jobs with no order among them, as the plan lists them.
type Level []Job

// Levels sorts the lanes that pass keep into levels. Each job is in the
// earliest one that comes after everything it follows.
func (g *Graph) Levels(keep func(*plan.Lane) bool) []Level {
	jobs, depth := g.depths(keep)
	var levels []Level
	for group, job := range jobs {
		if len(job) == 0 {
			continue
		}
		if depth[group] > len(levels) {
			levels = append(levels, nil)
		}
		levels[depth[group]-1] = append(levels[depth[group]-1], job)
	}
	for _, level := range levels {
		slices.SortFunc(level, func(a, b Job) int { return cmp.Compare(a[0], b[0]) })
	}
	return levels
}

// ToDo keeps the lanes that are not done.
func ToDo(lane *plan.Lane) bool { return !lane.Done }

// All keeps every lane, for answers that must not change as lanes are ticked.
func All(*plan.Lane) bool { return true }

// depths returns, for each group, its kept lanes and the most jobs on any path
// that ends with it.
func (g *Graph) depths(keep func(*plan.Lane) bool) (jobs []Job, depth []int) {
	jobs, depth = make([]Job, len(g.groups)), make([]int, len(g.groups))
	for group, nodes := range g.groups {
		for _, node := range nodes {
			if node < len(g.Lanes) && keep(&g.Lanes[node]) {
				jobs[group] = append(jobs[group], node)
			}
			for _, earlier := range g.before[node] {
				depth[group] = max(depth[group], depth[g.groupOf[earlier]])
			}
		}
		if len(jobs[group]) > 0 {
			depth[group]++
		}
	}
	return jobs, depth
}
