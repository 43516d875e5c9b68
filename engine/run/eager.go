package run

import (
	"cmp"
	"slices"

	"planlane/engine/gate"
	"planlane/engine/plan/schedule"
	"planlane/engine/plan/scope"
)

// frontier finds the jobs that need wait for nothing.
type frontier struct {
	*scheduler
	scopes *scopes
	// jobs are those still to do, in the order of their waves, and jobOf finds a lane's.
	jobs  [][]string
	jobOf map[string]int
	// dependents lists, in order, the jobs that state a dependency on each job.
	dependents [][]int
	// staged lists the lanes to do by stage, and firstStage holds the lowest stage that still writes each scope.
	staged     []string
	firstStage map[scope.ID]int
	// held are the lanes that are at work or about to be, or that wait for a person after a failure.
	held map[string]bool
}

// eagerRoom returns how many more jobs may be at work under the eager schedule.
func eagerRoom(f *gate.Facts) int {
	room := cmp.Or(f.Config.MaxParallel, parallelJobs)
	for _, order := range f.Record.OpenOrders() {
		room -= len(order.Jobs())
	}
	return room
}

// startEagerly gives an order for each job that can start now, those with the most work behind them first.
func (s *scheduler) startEagerly() {
	room := eagerRoom(s.f)
	if room <= 0 {
		return
	}
	e := newFrontier(s)
	jobs := slices.DeleteFunc(e.byUrgency(), func(job []string) bool { return s.Running[job[0]] != nil })
	ready := e.takeReady(jobs)
	// If all that is left can start, and is more than the runners, a verify job and a review for each would only keep the rest waiting.
	if s.f.Config.MaxParallel == 0 && len(ready) == len(jobs) && len(jobs) > parallelJobs {
		s.lanes(jobs[:min(len(jobs), schedule.MaxJobs)])
		return
	}
	for _, job := range ready[:min(len(ready), room)] {
		wanted := e.wantedBeside(job)
		job, _ = packed(s.Progress, job, s.f.Config.Pack, func(lanes []string, _ int) []string { return e.successor(lanes, wanted) })
		s.lanes([][]string{job})
	}
}

func (e *frontier) takeReady(jobs [][]string) (ready [][]string) {
	for _, job := range jobs {
		if e.ready(job, nil) {
			ready = append(ready, e.take(job))
		}
	}
	return ready
}

func (e *frontier) take(job []string) []string {
	e.scopes.take(job)
	for _, id := range job {
		e.held[id] = true
	}
	return job
}

func newFrontier(s *scheduler) *frontier {
	e := &frontier{scheduler: s, scopes: s.newScopes(s.writers), jobOf: map[string]int{}, firstStage: map[scope.ID]int{}, held: map[string]bool{}}
	for _, wave := range s.Unhindered() {
		for _, job := range wave.Jobs {
			for _, id := range job {
				e.jobOf[id], e.staged = len(e.jobs), append(e.staged, id)
			}
			e.jobs = append(e.jobs, job)
		}
	}
	slices.SortStableFunc(e.staged, func(a, b string) int { return cmp.Compare(s.Lanes[a].Stage, s.Lanes[b].Stage) })
	e.dependents = make([][]int, len(e.jobs))
	for _, id := range slices.Backward(e.staged) {
		e.held[id] = s.Running[id] != nil
		for _, pattern := range e.scopes.of[id] {
			e.firstStage[pattern] = s.Lanes[id].Stage
		}
		for _, need := range s.Report.Needs[id] {
			if job, left := e.jobOf[need]; left && job != e.jobOf[id] {
				e.dependents[job] = append(e.dependents[job], e.jobOf[id])
			}
		}
	}
	for _, jobs := range e.dependents {
		slices.Sort(jobs)
	}
	for _, setback := range s.setbacks {
		for _, id := range setback.Order.LaneIDs() {
			e.held[id] = true
		}
	}
	return e
}

// byUrgency sorts the jobs by the longest run of lanes that waits for each.
func (e *frontier) byUrgency() [][]string {
	height := make([]int, len(e.jobs))
	for job := range slices.Backward(e.jobs) {
		for _, dependent := range e.dependents[job] {
			height[job] = max(height[job], height[dependent])
		}
		height[job] += len(e.jobs[job])
	}
	return slices.SortedStableFunc(slices.Values(e.jobs), func(a, b []string) int { return height[e.jobOf[b[0]]] - height[e.jobOf[a[0]]] })
}

// ready reports whether a job could start if the lanes of before, which hold their files already, had landed.
func (e *frontier) ready(job, before []string) bool {
	ahead := func(id string) bool { return e.ToDo(id) && !slices.Contains(job, id) && !slices.Contains(before, id) }
	stage := e.Lanes[job[0]].Stage
	if at := slices.IndexFunc(e.staged, ahead); at >= 0 {
		stage = e.Lanes[e.staged[at]].Stage
	}
	for _, id := range job {
		lane := e.Lanes[id]
		if e.held[id] || slices.ContainsFunc(e.Report.Needs[id], ahead) {
			return false
		}
		// A lane that does not say what it needs keeps its place, and so do lanes that share a file.
		if stage < lane.Stage && (!lane.StatesNeeds || e.scopes.runsAlone(id) || e.scopes.touches(id, func(pattern scope.ID) bool {
			first, left := e.firstStage[pattern]
			return left && first < lane.Stage
		})) {
			return false
		}
	}
	return before != nil || !e.scopes.taken(job)
}

// wantedBeside marks, by scope, what the jobs that are yet to start and do not wait for this one write.
func (e *frontier) wantedBeside(job []string) []bool {
	wanted, waits := make([]bool, e.scopes.index.Len()), make([]bool, len(e.jobs))
	waits[e.jobOf[job[0]]] = true
	for other, lanes := range e.jobs {
		if first := e.Lanes[lanes[0]]; waits[other] || !first.StatesNeeds && first.Stage > e.Lanes[job[0]].Stage {
			for _, dependent := range e.dependents[other] {
				waits[dependent] = true
			}
			continue
		}
		for _, id := range lanes {
			for _, pattern := range e.scopes.of[id] {
				wanted[pattern] = wanted[pattern] || !e.held[id]
			}
		}
	}
	return wanted
}

// successor returns the job that can share a runner with these lanes at no cost to any other, or nil.
func (e *frontier) successor(lanes []string, wanted []bool) []string {
	last := e.jobOf[lanes[len(lanes)-1]]
	next, waiting := last+1, e.dependents[last]
	if len(waiting) > 0 {
		next = waiting[0]
	} else if next == len(e.jobs) || e.Lanes[e.jobs[next][0]].StatesNeeds || next+1 < len(e.jobs) && e.ready(e.jobs[next+1], lanes) {
		return nil
	}
	if !e.ready(e.jobs[next], lanes) || e.scopes.takenByOthers(e.jobs[next], lanes) || slices.ContainsFunc(waiting, func(job int) bool {
		_, waitsAnyway := slices.BinarySearch(e.dependents[next], job)
		return job != next && !waitsAnyway
	}) {
		return nil
	}
	// A job holds all its files from start to end. That is worth another's wait only to reach a proof.
	proved := !slices.ContainsFunc(lanes, func(id string) bool { return !slices.Contains(lanes, e.Report.Proofs[id].After) })
	if proved && slices.ContainsFunc(slices.Concat(lanes, e.jobs[next]), func(id string) bool {
		return e.scopes.touches(id, func(pattern scope.ID) bool { return wanted[pattern] })
	}) {
		return nil
	}
	return e.take(e.jobs[next])
}
