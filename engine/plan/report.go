package plan

import (
	"slices"

	"planlane/engine/plan/scope"
)

// Status is the outcome of the plan check.
type Status string

// Only a ready plan is dispatched.
const (
	Ready    Status = "ready"
	Blocked  Status = "blocked"
	Invalid  Status = "invalid"
	NotAPlan Status = "not_a_plan"
)

// Report is a checked plan.
type Report struct {
	Plan   *Plan
	Status Status
	// Findings are the reader's and the rules', in file order.
	Findings []Finding
	// Waves schedules the lanes still to do.
	Waves []Wave
	// CriticalPath is the longest run of lanes that must follow one another.
	CriticalPath []string
	// Proofs says, for every lane, done or not, how it is verified.
	Proofs map[string]Proof
	// ProjectCheck holds the config's verify commands.
	ProjectCheck []string
	// Needs lists, for every lane, the lanes of this plan that it names or is
	// named by as coming first. Stages add further order.
	Needs  map[string][]string
	Access Access
	// Reordering is set if the order is the one that the plan's reviewers found. Needs then has what they name.
	Reordering *Reordering
}

// Reordering says, for each lane, how the reviewers' order came about.
type Reordering struct {
	// WaitsFor holds its Needs, and the earlier lanes that it follows for shared files or to keep its place.
	WaitsFor map[string][]string
	// Stated holds those of its Needs that the plan itself gives.
	Stated map[string][]string
	// Overtakes holds the lanes that came before it as written, and that it no longer waits for.
	Overtakes map[string][]string
}

// WaitsFor returns the lanes that must land before this one starts, if they are to run at all. Stages add further order.
func (r *Report) WaitsFor(id string) []string {
	if r.Reordering != nil {
		return r.Reordering.WaitsFor[id]
	}
	return r.Needs[id]
}

// Access is what lanes may write, with symlinks and lock files resolved.
type Access struct {
	// Lanes holds every lane's scope.
	Lanes map[string][]scope.Pattern
	// Open is set when those scopes are forecasts, and a lane may write other files too.
	Open bool
	// Plan, Frozen and Protected are closed to every lane, but for the Allowed
	// part of Protected.
	Plan, Frozen, Protected, Allowed []scope.Pattern
}

// MaxParallelism returns the most jobs in any wave, and the number of the
// first wave with that many. Both are 0 when nothing is left to do.
func (r *Report) MaxParallelism() (jobs, wave int) {
	for i, w := range r.Waves {
		if len(w.Jobs) > jobs {
			jobs = len(w.Jobs)
			wave = i + 1
		}
	}
	return jobs, wave
}

// Wave is a set of jobs that run at the same time.
type Wave struct {
	// Jobs each hold one lane, or the lanes that must land together, in order.
	Jobs [][]string
}

// Lanes returns the lanes of all the wave's jobs.
func (w Wave) Lanes() []string { return slices.Concat(w.Jobs...) }

// Proof is the commands that pass once a lane is done.
type Proof struct {
	// Commands are the lane's own, those at the end of its chain, or the config's.
	Commands []string
	// Own is set when the lane itself gives one of them.
	Own bool
	// After is the lane that must be done before they can pass: the lane
	// itself, or the end of its chain.
	After string
}
