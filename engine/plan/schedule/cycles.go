package schedule

import "slices"

// Cycles returns one shortest cycle for each knot of dependencies. A cycle
// starts at the knot's first lane, and each lane in it needs the next.
func (g *Graph) Cycles() [][]int {
	knots, knotOf := components(g.Needs)
	var cycles [][]int
	for _, knot := range knots {
		if first := slices.Min(knot); len(knot) > 1 || slices.Contains(g.Needs[first], first) {
			cycles = append(cycles, g.shortestCycle(first, knotOf))
		}
	}
	return cycles
}

func (g *Graph) shortestCycle(first int, knotOf []int) []int {
	reachedFrom := map[int]int{first: -1}
	queue := []int{first}
	for !slices.Contains(g.Needs[queue[0]], first) {
		for _, next := range g.Needs[queue[0]] {
			if _, seen := reachedFrom[next]; !seen && knotOf[next] == knotOf[first] {
				reachedFrom[next] = queue[0]
				queue = append(queue, next)
			}
		}
		queue = queue[1:]
	}
	var cycle []int
	for lane := queue[0]; lane >= 0; lane = reachedFrom[lane] {
		cycle = append(cycle, lane)
	}
	slices.Reverse(cycle)
	return cycle
}

// components returns the strongly connected components of a graph, each after
// those that it has edges to, and the component of each node (Tarjan).
func components(edges [][]int) (found [][]int, componentOf []int) {
	componentOf = slices.Repeat([]int{-1}, len(edges))
	entered := make([]int, len(edges))
	var stack []int
	clock := 0

	var visit func(node int) int
	visit = func(node int) int {
		clock++
		entered[node] = clock
		lowest, base := clock, len(stack)
		stack = append(stack, node)
		for _, next := range edges[node] {
			if entered[next] == 0 {
				lowest = min(lowest, visit(next))
			} else if componentOf[next] < 0 {
				lowest = min(lowest, entered[next])
			}
		}
		if lowest == entered[node] {
			for _, member := range stack[base:] {
				componentOf[member] = len(found)
			}
			found = append(found, slices.Clone(stack[base:]))
			stack = stack[:base]
		}
		return lowest
	}
	for node := range edges {
		if entered[node] == 0 {
			visit(node)
		}
	}
	return found, componentOf
}
