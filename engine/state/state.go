// Package state works out where a pull request stands. The ledger stores only facts,
// and Build is the only code that replays them: the gates, the scheduler and the checks read its State.
package state

import (
	"sync"

	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// State is a pull request at one moment. It is built anew when the record changes, and never changed itself.
type State struct {
	Facts
	// Revision is the current one, and Key names it in the checks that show it.
	Revision *ledger.Revision
	Key      string
	// CommandCount and OrderCount count the record's entries.
	CommandCount, OrderCount int

	// Plan is the one that is reviewed, approved and run, in the order that it runs in. It is nil if there is none, or none of several is chosen.
	Plan *plan.Report
	// Scoped is Plan with the paths that maintainers have allowed.
	Scoped *plan.Report
	// NeverPlanned is set if the pull request has never had a plan.
	NeverPlanned bool
	// FromBase is set if a maintainer took Plan from the base branch. The pull request may then do only a part of it.
	FromBase bool

	Planning   Planning
	PlanReview PlanReview
	Schedule   Schedule
	Approvals  Approvals
	Run        Run
	// FixRequests are the fix commands, oldest first. Fix is the last of them if it still stands, and else nil.
	FixRequests []*FixRequest
	Fix         *FixRequest
	// Dismissal is the dismiss command that opens the merge gate, or nil.
	Dismissal *ledger.Command
	// LastBrake is the latest stop or revoke, or nil.
	LastBrake *ledger.Command
	// Waivers says, by finding or lane, who waived it and why. A waiver outlasts edits of the plan, as its finding does.
	Waivers map[string]string
	// Debts is the unsettled work of other pull requests that this one holds.
	Debts []Debt

	// Lanes are the chosen plan's, in its order.
	Lanes []*Lane
	// Remaining holds the plan's waves, less the lanes that are done or skipped. Requested is the part that the last request would run.
	Remaining, Requested []plan.Wave
	Landed               LandedWork
	Head                 Head
	// Reviews are the reviews of diffs that the merge waits for. The final one comes last.
	Reviews []*Review
	// Failures are the failed orders that wait for a person, oldest first.
	Failures []Failure
	// ToRepair lists the landed lanes that failed to verify on the head, and that a maintainer has asked a model to mend.
	ToRepair []string

	// Open holds the orders that have yet to end, and Ended the chosen plan's that have. Both start with the oldest.
	Open, Ended []*ledger.Order
	Spend       Spend
	// Allowance is the last that a maintainer gave, or zero.
	Allowance ledger.Allowance

	// Scopes and ReviewRounds take time and are seldom needed, so each is worked out when it is first called.
	Scopes       func() *Scopes
	ReviewRounds func() []*ReviewRound

	record *ledger.Record
	// planPaths holds the chosen plan's path, and each that it was renamed from.
	planPaths map[string]bool
	lanesByID map[string]*Lane
	// lastTries holds, by its first lane, the last job whose work did not land.
	lastTries map[string]try
	// absentLane stands for every id that the plan does not have.
	absentLane *Lane
	// haltedAt counts the commands up to the last stop or dismiss.
	haltedAt int
}

// Build replays a record whose current revision has the pull request's head as its tip.
// Each step reads only what the steps above it have set.
func Build(record *ledger.Record, facts Facts) *State {
	s := &State{
		Facts: facts, record: record, Revision: record.Current(), Key: record.Key(),
		CommandCount: len(record.Commands), OrderCount: len(record.Orders),
		Plan: ChosenPlan(record, facts.Plans), NeverPlanned: NeverPlanned(record, facts.Plans),
		absentLane: &Lane{Lane: &plan.Lane{}, Absent: true},
	}
	s.Scopes = sync.OnceValue(s.indexScopes)
	s.ReviewRounds = sync.OnceValue(s.readReviewRounds)

	s.readCommands()
	s.readFixRequests()
	s.readApprovals()
	s.readDebts()
	s.readOrders()
	s.readHead()
	s.readPlanReview()
	if s.Plan == nil {
		// With no ticks to tell, even a landing that was cancelled may have reached the branch.
		s.Landed.Any = len(record.CodeLandings()) > 0
		return s
	}
	s.readSchedule()
	s.readLanes()
	s.readTries()
	s.readCorrections()
	s.readFailures()
	s.readReviews()
	s.readPhases()
	return s
}
