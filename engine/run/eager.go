package run

import (
	"cmp"
	"slices"
	"time"

	"planlane/engine/ledger"
	"planlane/engine/plan/schedule"
	"planlane/engine/plan/scope"
	"planlane/engine/state"
)

// frontier finds the jobs that need wait for nothing.
type frontier struct {
	*state.State
	locks *fileLocks
	// jobs are those still to do, in the order of their waves, and jobOf finds a lane's.
	jobs  [][]string
	jobOf map[string]int
	// dependents lists, in order, the jobs that wait for each job by name.
	dependents [][]int
	// staged lists the lanes to do by stage, and firstStage holds the lowest stage that still writes each pattern.
	staged     []string
	firstStage map[scope.ID]int
	// busy are the lanes that are at work or about to be, or that wait for a person after a failure.
	busy map[string]bool
	// inTurn is set where lanes are so short that they had better share one job.
	inTurn bool
}

// eagerRoom returns how many more jobs may be at work under the eager schedule.
func eagerRoom(s *state.State) int {
	room := cmp.Or(s.Config.MaxParallel, parallelJobs)
	for _, order := range s.Open {
		room -= len(order.Jobs())
	}
	return room
}

// orderEagerly gives an order for each job that can start now, those with the most work behind them first.
func (s *scheduler) orderEagerly() {
	room := eagerRoom(s.State)
	if room <= 0 {
		return
	}
	f := newFrontier(s.State, s.writers)
	jobs := slices.DeleteFunc(f.byUrgency(), func(job []string) bool { return s.Lane(job[0]).Running != nil })
	ready := f.takeReady(jobs)
	// If all that is left can start, and is more than the runners, a verify job and a review for each would only keep the rest waiting.
	oneWave := s.Config.MaxParallel == 0 && len(ready) == len(jobs) && len(jobs) > parallelJobs
	if oneWave && !slices.ContainsFunc(jobs, s.isSuspect) {
		s.orderWave(jobs[:min(len(jobs), schedule.MaxJobs)])
		return
	}
	f.inTurn = s.Reordered() && f.inTurnIsQuicker()
	// Such a job starts by itself only if none before it has room for it.
	mayShare := func(job []string) bool { return f.inTurn && s.Reusable(job).Lanes == 0 }
	for _, job := range ready {
		if mayShare(job) {
			f.giveBack(job)
		}
	}
	var passed [][]string
	for _, job := range ready {
		if room == 0 || mayShare(job) && !f.takeIfReady(job) {
			continue
		}
		room--
		if !s.isSuspect(job) {
			job = f.extend(job)
		}
		if s.Reordered() && s.Reusable(job).Lanes == len(job) {
			passed = append(passed, job)
		} else {
			s.orderWave([][]string{job})
		}
	}
	// Jobs that need only be verified on the head go as one wave, and one such wave at a time: each landing would outdate the others.
	verifying := slices.ContainsFunc(s.Open, func(o *ledger.Order) bool { return o.Is(ledger.KindWave) && len(o.Matrix()) == 0 })
	if len(passed) > 0 && !verifying {
		s.orderWave(s.halveSuspects(passed))
	}
}

// takeReady takes and returns the jobs that can start. Work that can be reused goes first, packed as it was done.
func (f *frontier) takeReady(jobs [][]string) (ready [][]string) {
	var candidates [][]string
	for _, job := range jobs {
		done := f.ReusableJob(job[0])
		if len(done) >= len(job) && !f.AnyLane(done, func(l *state.Lane) bool { return !f.isLeft(l.ID) }) {
			candidates = append(candidates, done)
		}
	}
	for i, job := range append(candidates, jobs...) {
		if f.takeIfReady(job) {
			ready = append(ready, job)
		} else if i < len(candidates) && f.ready(job, nil) {
			// It waits for its files as a whole. Its first lanes alone would be paid for again.
			f.busy[job[0]] = true
		}
	}
	return ready
}

// isLeft reports whether the lane is one of those that this run has yet to land.
func (f *frontier) isLeft(id string) bool {
	_, left := f.jobOf[id]
	return left
}

func newFrontier(s *state.State, writers []string) *frontier {
	f := &frontier{State: s, locks: newFileLocks(s, writers), jobOf: map[string]int{}, firstStage: map[scope.ID]int{}, busy: map[string]bool{}}
	for _, wave := range s.NextTurn().Waves {
		for _, job := range wave.Jobs {
			for _, id := range job {
				f.jobOf[id] = len(f.jobs)
			}
			f.jobs = append(f.jobs, job)
		}
	}
	f.staged = slices.Concat(f.jobs...)
	slices.SortStableFunc(f.staged, func(a, b string) int { return cmp.Compare(s.Lane(a).Stage, s.Lane(b).Stage) })
	f.dependents = make([][]int, len(f.jobs))
	for _, id := range slices.Backward(f.staged) {
		f.busy[id] = s.Lane(id).Running != nil
		for _, pattern := range f.locks.Of[id] {
			f.firstStage[pattern] = s.Lane(id).Stage
		}
		for _, need := range s.Plan.WaitsFor(id) {
			if job, left := f.jobOf[need]; left && job != f.jobOf[id] {
				f.dependents[job] = append(f.dependents[job], f.jobOf[id])
			}
		}
	}
	for _, jobs := range f.dependents {
		slices.Sort(jobs)
	}
	for _, failure := range s.Failures {
		for _, id := range failure.Order.LaneIDs() {
			f.busy[id] = true
		}
	}
	return f
}

func (f *frontier) take(job []string) {
	f.locks.take(job)
	for _, id := range job {
		f.busy[id] = true
	}
}

func (f *frontier) takeIfReady(job []string) bool {
	if !f.ready(job, nil) || f.locks.taken(job) {
		return false
	}
	f.take(job)
	return true
}

func (f *frontier) giveBack(job []string) {
	f.locks.count(job, -1)
	for _, id := range job {
		f.busy[id] = false
	}
}

// extend packs after a job those that can share its runner.
func (f *frontier) extend(job []string) []string {
	wanted := f.wantedBeside(job)
	taken := slices.Clone(job)
	job, _ = pack(f.State, job, f.Config.Pack, func(lanes []string, _ int) []string {
		next := f.takeSuccessor(lanes, wanted)
		taken = append(taken, next...)
		return next
	})
	f.giveBack(taken[len(job):])
	return job
}

// byUrgency sorts the jobs by the longest run of lanes that waits for each.
func (f *frontier) byUrgency() [][]string {
	height := make([]int, len(f.jobs))
	for job := range slices.Backward(f.jobs) {
		for _, dependent := range f.dependents[job] {
			height[job] = max(height[job], height[dependent])
		}
		height[job] += len(f.jobs[job])
	}
	return slices.SortedStableFunc(slices.Values(f.jobs), func(a, b []string) int { return height[f.jobOf[b[0]]] - height[f.jobOf[a[0]]] })
}

// ready reports whether the plan's order would let a job start if the lanes of before had landed.
func (f *frontier) ready(job, before []string) bool {
	ahead := func(id string) bool {
		return f.isLeft(id) && !slices.Contains(job, id) && !slices.Contains(before, id)
	}
	stage := f.Lane(job[0]).Stage
	if at := slices.IndexFunc(f.staged, ahead); at >= 0 {
		stage = f.Lane(f.staged[at]).Stage
	}
	return !f.AnyLane(job, func(lane *state.Lane) bool {
		waits := f.busy[lane.ID] || slices.ContainsFunc(f.Plan.WaitsFor(lane.ID), ahead)
		return waits || stage < lane.Stage && f.keepsItsPlace(lane)
	})
}

// keepsItsPlace holds for a lane that does not say what it needs, or that may share a file with an earlier one.
func (f *frontier) keepsItsPlace(lane *state.Lane) bool {
	return !lane.StatesNeeds || f.locks.runsAlone(lane.ID) || f.locks.touches([]string{lane.ID}, func(pattern scope.ID) bool {
		first, left := f.firstStage[pattern]
		return left && first < lane.Stage
	})
}

// wantedBeside marks, by pattern, what the jobs that are yet to start and do not wait for this one write.
func (f *frontier) wantedBeside(job []string) []bool {
	wanted := make([]bool, f.locks.Len())
	waits := make([]bool, len(f.jobs))
	waits[f.jobOf[job[0]]] = true
	for other, lanes := range f.jobs {
		if first := f.Lane(lanes[0]); waits[other] || !first.StatesNeeds && first.Stage > f.Lane(job[0]).Stage {
			for _, dependent := range f.dependents[other] {
				waits[dependent] = true
			}
			continue
		}
		for _, id := range lanes {
			for _, pattern := range f.locks.Of[id] {
				wanted[pattern] = wanted[pattern] || !f.busy[id]
			}
		}
	}
	return wanted
}

// takeSuccessor takes and returns the job that can share a runner with these lanes at no cost to any other, or returns nil.
func (f *frontier) takeSuccessor(lanes []string, wanted []bool) []string {
	next, found := f.successor(lanes)
	if !found || !f.ready(next, lanes) || f.locks.takenByOthers(next, lanes) {
		return nil
	}
	// A job holds all its files from start to end. That is worth another's wait only to reach a proof.
	provedLater := slices.ContainsFunc(lanes, func(id string) bool { return !slices.Contains(lanes, f.Plan.Proofs[id].After) })
	if !f.inTurn && !provedLater && f.locks.touches(slices.Concat(lanes, next), func(pattern scope.ID) bool { return wanted[pattern] }) {
		return nil
	}
	f.take(next)
	return next
}

// successor finds the one job that comes next after these lanes. There is none if two could then start side by side.
func (f *frontier) successor(lanes []string) (_ []string, found bool) {
	if f.inTurn {
		at := slices.IndexFunc(f.jobs, func(job []string) bool { return f.ready(job, lanes) })
		return f.jobs[max(at, 0)], at >= 0
	}
	last := f.jobOf[lanes[len(lanes)-1]]
	if waiting := f.dependents[last]; len(waiting) > 0 {
		next := waiting[0]
		waitsAnyway := f.behind(next)
		return f.jobs[next], !slices.ContainsFunc(waiting, func(job int) bool { return !waitsAnyway[job] })
	}
	// With no stated dependent, the next job in the document follows if it states nothing either.
	later := f.jobs[last+1:]
	if len(later) == 0 || f.Lane(later[0][0]).StatesNeeds {
		return nil, false
	}
	return later[0], len(later) == 1 || !f.ready(later[1], lanes)
}

// behind marks a job, and all that wait for it however far removed.
func (f *frontier) behind(job int) []bool {
	waits := make([]bool, len(f.jobs))
	waits[job] = true
	for other := job; other < len(f.jobs); other++ {
		for _, dependent := range f.dependents[other] {
			waits[dependent] = waits[dependent] || waits[other]
		}
	}
	return waits
}

// inTurnIsQuicker reports whether, at the pace so far, running lanes side by side would save less than its further jobs cost.
func (f *frontier) inTurnIsQuicker() bool {
	saved, furtherJobs := 0, 0
	for i, wave := range f.Requested {
		saved += len(wave.Jobs) - 1
		// Waves of one job in a row are packed anyway.
		if i > 0 && len(wave.Jobs)+len(f.Requested[i-1].Jobs) > 2 {
			furtherJobs++
		}
	}
	lane, overhead := f.Pace()
	return time.Duration(saved)*lane < time.Duration(furtherJobs)*overhead
}
