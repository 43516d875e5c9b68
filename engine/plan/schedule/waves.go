package schedule

import (
	"slices"

	"planlane/engine/plan/scope"
)

// MaxJobs is the most jobs that GitHub runs from one matrix.
const MaxJobs = 256

// Waves schedules the lanes still to do. Levels run in order, and each job
// joins the first wave of its level that has room and nothing it collides
// with. A maxParallel of 0 is no limit but GitHub's.
func (g *Graph) Waves(writes *Writes, maxParallel int) [][]Job {
	if maxParallel <= 0 || maxParallel > MaxJobs {
		maxParallel = MaxJobs
	}
	var waves [][]Job
	var full slots
	board := writes.newBoard()
	for _, level := range g.Levels(ToDo) {
		start := len(waves)
		for _, job := range level {
			at := len(waves)
			alone := g.runsAlone(job)
			if !alone {
				at = board.firstFree(job, start, full)
			}
			if at == len(waves) {
				waves = append(waves, nil)
			}
			waves[at] = append(waves[at], job)
			board.put(at, job...)
			if alone || len(waves[at]) == maxParallel {
				full.add(at)
			}
		}
	}
	return waves
}

func (g *Graph) runsAlone(job Job) bool {
	return slices.ContainsFunc(job, func(i int) bool { return g.Lanes[i].RunsAlone() })
}

// Collision is a lane that may run with an earlier one and can write the same path.
type Collision struct {
	Lane, Earlier int
	// Scope is the one of Lane's scopes that collides.
	Scope scope.ID
}

// Collisions returns at most one collision for each lane still to do, with the
// first lane that it meets. Ticking a lane never brings a new one to light.
func (g *Graph) Collisions(writes *Writes) []Collision {
	var collisions []Collision
	var laneIn []int
	board := writes.newBoard()
	for _, level := range g.Levels(All) {
		start := len(laneIn)
		for _, job := range g.sharing(level) {
			for _, lane := range job {
				for _, id := range writes.lanes[lane] {
					if slot, found := board.firstTaken(id, start); found {
						collisions = append(collisions, Collision{Lane: lane, Earlier: laneIn[slot], Scope: id})
						break
					}
				}
			}
			for _, lane := range job {
				board.put(len(laneIn), lane)
				laneIn = append(laneIn, lane)
			}
		}
	}
	return collisions
}

// sharing returns what is still to do of the jobs that can share a wave.
func (g *Graph) sharing(level Level) []Job {
	var jobs []Job
	for _, job := range level {
		job = slices.DeleteFunc(slices.Clone(job), func(i int) bool { return g.Lanes[i].Done })
		if len(job) > 0 && !g.runsAlone(job) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}
