package schedule

import "slices"

// Displaced returns the lanes that must leave their level for the rest of it
// to be free of collisions. Of two that collide, the first in the plan stays.
func (g *Graph) Displaced(writes *Writes) []int {
	var displaced []int
	board := writes.newBoard()
	for slot, level := range g.Levels(All) {
		for _, job := range g.sharing(level) {
			if board.firstFree(job, slot, nil) == slot {
				board.put(slot, job...)
			} else {
				displaced = append(displaced, job...)
			}
		}
	}
	return displaced
}

// Relayer takes each lane's layer, counted from 0, and returns layers in which
// no lanes collide. Displaced lanes move to the first later layer that is free
// for them. A lane that needs a moved one, or wrote a path after it, stays
// behind it. Done lanes, and those with a negative layer, do not move.
func (g *Graph) Relayer(writes *Writes, layers []int) []int {
	r := relayering{
		Graph: g, from: layers, to: slices.Clone(layers), displaced: make([]bool, len(layers)),
		earlier: writes.newBoard(), placed: writes.newBoard(),
	}
	for _, lane := range g.Displaced(writes) {
		r.displaced[lane] = true
	}
	for _, level := range g.Levels(All) {
		var jobs []Job
		for _, job := range level {
			job = slices.DeleteFunc(slices.Clone(job), func(i int) bool { return g.Lanes[i].Done || layers[i] < 0 })
			if len(job) > 0 {
				r.place(job)
				jobs = append(jobs, job)
			}
		}
		for _, job := range jobs {
			if r.moved(job[len(job)-1]) {
				r.earlier.put(r.to[job[len(job)-1]], job...)
			}
		}
	}
	return r.to
}

type relayering struct {
	*Graph
	from, to  []int
	displaced []bool
	// earlier holds the moved lanes of earlier levels, and placed every lane so far.
	earlier, placed *board
}

func (r *relayering) moved(lane int) bool { return r.to[lane] != r.from[lane] }

func (r *relayering) place(job Job) {
	home := r.from[job[len(job)-1]]
	layer := max(home, r.earlier.pastLast(job))
	for _, lane := range job {
		if r.displaced[lane] {
			layer = max(layer, home+1)
		}
		for _, need := range r.Needs[lane] {
			if r.moved(need) {
				layer = max(layer, r.to[need]+1)
			}
		}
	}
	if layer > home {
		layer = r.placed.firstFree(job, layer, nil)
		for _, lane := range job {
			r.to[lane] = layer
		}
	}
	r.placed.put(layer, job...)
}
