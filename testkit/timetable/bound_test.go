package timetable

import (
	"cmp"
	"slices"
	"time"
)

// What each step takes on the clock. These are assumptions, not measurements.
const (
	// delivery is from a run's end to the loop hearing of it, and onePass a pass of the loop. Passes never overlap.
	delivery = 2 * time.Second
	onePass  = time.Second
	// startUp is any job's queueing, checkout and set-up.
	startUp = 30 * time.Second
	// oneProof is a lane's commands in a verify job.
	oneProof    = 10 * time.Second
	waveReview  = 2 * time.Minute
	finalReview = 5 * time.Minute
	// runners is how many jobs of any kind GitHub's smallest plan runs at once.
	runners = 20
	// packed is the default of the config's pack.
	packed = 8

	// A landing takes three passes: make the commit, move the branch, go on.
	turnaround = delivery + 3*onePass
	perJob     = 2*startUp + turnaround
)

// bounds follow from a plan and the times above alone. No code of the engine's has a part in them.
type bounds struct {
	// work is the most lane work on any path of dependencies, with nothing else counted.
	work time.Duration
	// criticalPath adds each lane's proof, each job's two start-ups and landing, and the ending. A lane costs no job
	// if it is the only one to need its only dependency, up to eight in a row. Nothing on it waits for a runner, a file or a wave's review.
	criticalPath time.Duration
	// crowded is the critical path or, if longer, the time in which the runners could do the lanes' jobs,
	// or the writers of one file could take turns, each no sooner than on the critical path.
	crowded time.Duration
}

func boundsOf(lanes []lane) bounds {
	needers := make([]int, len(lanes))
	for _, l := range lanes {
		for _, need := range l.needs {
			needers[need]++
		}
	}
	work, landed, inJob := make([]time.Duration, len(lanes)), make([]time.Duration, len(lanes)), make([]int, len(lanes))
	var turns []turn
	for i, l := range lanes {
		for _, need := range l.needs {
			work[i], landed[i] = max(work[i], work[need]), max(landed[i], landed[need])
		}
		cost := l.work + oneProof
		if len(l.needs) == 1 && needers[l.needs[0]] == 1 && inJob[l.needs[0]] < packed {
			inJob[i] = inJob[l.needs[0]] + 1
		} else {
			inJob[i], cost = 1, cost+perJob
		}
		turns = append(turns, turn{landed[i], cost, l.shared})
		work[i], landed[i] = work[i]+l.work, landed[i]+cost
	}
	// The final review, and beside it every lane's proof on the head. Then the summary lands.
	ending := startUp + max(finalReview, time.Duration(len(lanes))*oneProof) + turnaround
	return bounds{slices.Max(work), slices.Max(landed) + ending, max(slices.Max(landed), lastTurn(turns)) + ending}
}

// turn is a lane's need of a runner, and of the file that it shares, if any.
type turn struct {
	from, takes time.Duration
	file        string
}

func lastTurn(turns []turn) (end time.Duration) {
	slices.SortFunc(turns, func(a, b turn) int { return cmp.Compare(a.from, b.from) })
	var runnersFree time.Duration
	fileFree := map[string]time.Duration{}
	for _, t := range turns {
		runnersFree = max(runnersFree, t.from) + t.takes/runners
		if t.file != "" {
			fileFree[t.file] = max(fileFree[t.file], t.from) + t.takes
		}
		end = max(end, runnersFree, fileFree[t.file])
	}
	return end
}
