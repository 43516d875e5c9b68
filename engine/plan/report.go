package plan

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
}

// Wave is a set of jobs that run at the same time.
type Wave struct {
	// Jobs each hold one lane, or the lanes that must land together, in order.
	Jobs [][]string
}

// Proof is the commands that pass once a lane is done.
type Proof struct {
	// Commands are the lane's own, those at the end of its chain, or the config's.
	Commands []string
	// After is the lane that must be done before they can pass: the lane
	// itself, or the end of its chain.
	After string
}
