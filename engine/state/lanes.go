package state

import (
	"maps"
	"slices"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

// Lane is where one lane of the chosen plan stands. Whether it is Done is the plan's own tick.
type Lane struct {
	*plan.Lane
	// Absent is set on the lane that State.Lane returns for an id which the plan does not have.
	Absent bool
	Phase  Phase

	// Wanted is set if the last request covers the lane, and Owed if the merge waits for it.
	Wanted, Owed bool
	// Landed is set once an agent's work for the lane is on the branch, and Verified once its commands have passed on the head's code.
	Landed, Verified bool
	// DoneOnBase is set if the plan is from the base branch, where the lane was already ticked.
	DoneOnBase bool
	// BlockedBy is the skipped lane that it cannot do without.
	BlockedBy string
	// Running is the open wave that has the lane, or nil.
	Running *ledger.Order

	// These are the commands on the lane that stand, or nil. ByHand is a done, and Waiver excuses it from its verification.
	Skip, ByHand, Retry, Waiver *ledger.Command
	// Allowed holds the paths that maintainers added to its scope.
	Allowed []string
	// Advice holds the findings that the plan's reviewers addressed to its agent.
	Advice []Finding
	// Commands are those that now verify it, with agents' corrections.
	Commands []string

	// Landing is the last wave that landed the lane, and Work the account that it gave there.
	Landing *ledger.Order
	Work    *ledger.LaneRecord
	// Try is the latest order since then that still speaks of the head, and Result the lane's part in it, if any.
	Try    *ledger.Order
	Result *ledger.LaneRecord
	// Reused is set if the work of that try need not be done again, or was not.
	Reused bool
	// LastFailure is the last wave on this revision that had the lane and failed.
	LastFailure *ledger.Order

	// named is set if the last request named the lane.
	named bool
	// ranByModel is set if a model carried out the lane, and did not only fix it.
	ranByModel bool
	// lastRunAt and markedAt count the commands before its last wave was ordered, and before Planlane last marked it done for a person.
	lastRunAt, markedAt int
}

// LandedWork is what agents have put on the branch.
type LandedWork struct {
	Any bool
	// Gone lists, sorted, the lanes that landed and that the plan no longer has.
	Gone []string
	// Base is the commit on which the plan's first wave landed, or "".
	Base string
	// Corrections are those that the work made to the plan's commands, in turn, less any of commands that the plan no longer has.
	Corrections []ledger.Correction
	// beyondWaves is set if some of the work is neither a wave of this revision nor its fix, so that no wave's review covers it.
	beyondWaves bool
}

// Lane returns the lane with this id. It is never nil.
func (s *State) Lane(id string) *Lane {
	if lane := s.lanesByID[id]; lane != nil {
		return lane
	}
	return s.absentLane
}

// ToDo reports whether the lane is neither done nor skipped.
func (l *Lane) ToDo() bool { return !l.Absent && !l.Done && l.Skip == nil }

// ToMark reports whether a maintainer has called the lane done, and Planlane has yet to mark it so in the plan.
func (l *Lane) ToMark() bool { return l.ByHand != nil && !l.Done }

// CanRun reports whether the lane is to do, and needs none that was skipped.
func (l *Lane) CanRun() bool { return l.ToDo() && l.BlockedBy == "" }

// LastCause is why the lane stopped in its LastFailure, or "".
func (l *Lane) LastCause() ledger.Cause {
	if l.LastFailure == nil {
		return ""
	}
	return l.LastFailure.Lane(l.ID).Cause
}

// IDs returns the lanes that match, in the plan's order.
func (s *State) IDs(match func(*Lane) bool) (ids []string) {
	for _, lane := range s.Lanes {
		if match(lane) {
			ids = append(ids, lane.ID)
		}
	}
	return ids
}

// AnyLane reports whether any of the lanes with these ids matches.
func (s *State) AnyLane(ids []string, match func(*Lane) bool) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return match(s.Lane(id)) })
}

func (s *State) readLanes() {
	lanes := make([]Lane, len(s.Plan.Plan.Lanes))
	s.lanesByID = make(map[string]*Lane, len(lanes))
	for i := range lanes {
		lanes[i].Lane = &s.Plan.Plan.Lanes[i]
		s.Lanes = append(s.Lanes, &lanes[i])
		s.lanesByID[lanes[i].ID] = &lanes[i]
	}
	s.readLaneOrders()
	s.readLaneCommands()
	s.readAdvice()
	s.readBase()
	s.findOwed()
	s.findBlocked()
	s.findRequested()
}

// planned returns those of the lanes with these ids that the plan has.
func (s *State) planned(ids ...string) (lanes []*Lane) {
	for _, id := range ids {
		if lane := s.lanesByID[id]; lane != nil {
			lanes = append(lanes, lane)
		}
	}
	return lanes
}

func (s *State) readLaneOrders() {
	gone := map[string]bool{}
	for i := range s.record.Orders {
		order := &s.record.Orders[i]
		if order.WritesCode() {
			s.readLandedWork(order, gone)
		}
		if order.Is(ledger.KindWave) {
			s.readLanesOfWave(order)
		}
		if order.Outcome == ledger.Passed {
			s.readPassedOrder(order)
		}
	}
	s.Landed.Gone = slices.Sorted(maps.Keys(gone))
}

// readLandedWork notes the lanes that a wave or a fix has landed work for.
func (s *State) readLandedWork(order *ledger.Order, gone map[string]bool) {
	isWave := order.Is(ledger.KindWave)
	// A fix that only corrects a command lands no commit, and needs its review all the same.
	arrived := order.Landed() || order.Outcome == ledger.Passed && len(order.Corrections()) > 0
	round := order.Round()
	ofWave := isWave || round != nil && !round.Final
	for _, id := range order.LaneIDs() {
		if !s.isOfThisPlan(order) {
			id += " of " + order.Plan
		}
		lane := s.Lane(id)
		// A rebase may replace a landing before Planlane has seen it arrive. The plan's ticks still tell.
		ticked := isWave && order.Landing != "" && lane.Done
		if !arrived && !ticked {
			continue
		}
		s.Landed.Any = true
		if !ofWave || order.Revision != s.Revision.Number {
			s.Landed.beyondWaves = true
		}
		if lane.Absent {
			gone[id] = true
			continue
		}
		lane.Landed = true
		lane.ranByModel = lane.ranByModel || isWave
	}
}

func (s *State) readLanesOfWave(order *ledger.Order) {
	for _, lane := range s.planned(order.LaneIDs()...) {
		lane.lastRunAt = order.CommandCount
		if order.Open() && s.isOfThisPlan(order) {
			lane.Running = order
		}
	}
	if order.Outcome != ledger.Failed || order.Revision != s.Revision.Number {
		return
	}
	for _, record := range order.Lanes {
		if lane := s.Lane(record.ID); !lane.Absent {
			lane.LastFailure = order
		}
	}
}

// readPassedOrder notes what an order has marked done, and what it has verified on the head's code.
func (s *State) readPassedOrder(order *ledger.Order) {
	for _, lane := range s.planned(order.MarksDone()...) {
		lane.markedAt = order.CommandCount
	}
	// What landed onto other work was not tested together with it.
	together := order.Onto == "" || !order.Writes()
	samePlan := order.Digest == s.Revision.Digest && order.Policy == s.Revision.Policy
	if !s.Head.SameCode[order.Head()] || !together || !samePlan {
		return
	}
	s.Head.ProjectChecked = s.Head.ProjectChecked || order.ProjectChecked
	for _, record := range order.Lanes {
		if lane := s.Lane(record.ID); record.Verified && !lane.Absent {
			lane.Verified = true
		}
	}
}

func (s *State) readLaneCommands() {
	for i, c := range s.record.Accepted(0) {
		if !s.onThisPlan(c) {
			continue
		}
		if c.Verb == command.Run {
			for _, lane := range s.planned(c.Names...) {
				lane.Skip = nil
			}
		} else if lane := s.Lane(c.Target); !lane.Absent {
			lane.obey(c, i)
		}
	}
	allowed := map[string][]string{}
	for _, lane := range s.Lanes {
		if lane.Done {
			lane.Skip = nil
		} else if !lane.Landed {
			lane.Waiver = nil
		}
		if len(lane.Allowed) > 0 {
			allowed[lane.ID] = lane.Allowed
		}
	}
	s.Scoped = rules.Widen(s.Plan, allowed)
}

// obey applies the command that has this index in the record.
func (l *Lane) obey(c *ledger.Command, index int) {
	switch c.Verb {
	case command.Allow:
		l.Allowed = append(l.Allowed, c.Names...)
	case command.Skip:
		l.Skip = c
		l.ByHand = nil
	case command.Done:
		l.Skip = nil
		l.ByHand = c
		if markTakenBack := index < l.markedAt && !l.Done; markTakenBack {
			l.ByHand = nil
		}
	case command.Retry:
		l.Retry = c
		l.Skip = nil
		l.Waiver = nil
	case command.Waive:
		if ranAgain := index < l.lastRunAt; !ranAgain {
			l.Waiver = c
		}
	}
}

func (s *State) readAdvice() {
	for _, finding := range s.PlanReview.Verdict.Findings {
		if lane := s.Lane(finding.Lane); !lane.Absent && s.Waivers[finding.ID] == "" {
			lane.Advice = append(lane.Advice, finding)
		}
	}
}

// findOwed sets which lanes are wanted and owed. Nothing excuses one whose work has landed.
func (s *State) findOwed() {
	var names []string
	if s.Run.OnThisPlan() {
		names = s.Run.Command.Names
	}
	for _, lane := range s.planned(names...) {
		lane.named = true
	}
	for _, lane := range append(slices.Clip(s.Lanes), s.absentLane) {
		lane.Wanted = len(names) == 0 || lane.named
		// The next pull request takes this one's ticks on trust, so they are owed even if nobody named their lanes.
		inPart := lane.Wanted || s.FromBase && lane.Done
		requested := s.Run.Requested() && inPart || lane.Running != nil
		required := requested || s.Config.Merge == config.MergeExecuted && (inPart || !s.FromBase)
		lane.Owed = lane.Landed || required && lane.Skip == nil && !lane.DoneOnBase
	}
}

// findBlocked follows what the plan states, not its waves. Naming a lane to run overrides a skip before it.
func (s *State) findBlocked() {
	if !s.AnySkipped() {
		return
	}
	for _, wave := range s.Plan.Waves {
		for _, job := range wave.Jobs {
			cause := ""
			for _, other := range s.planned(s.Companions(job)...) {
				if other.Skip != nil {
					cause = other.ID
				} else if other.BlockedBy != "" {
					cause = other.BlockedBy
				}
			}
			for _, lane := range s.planned(job...) {
				if lane.Skip == nil && lane.ByHand == nil && !lane.named {
					lane.BlockedBy = cause
				}
			}
		}
	}
}

// Companions returns the lanes without which a job cannot land and be verified: its own, those it depends on, and the ends of its chains.
func (s *State) Companions(job []string) []string {
	ids := slices.Clone(job)
	for _, id := range job {
		ids = append(ids, s.Plan.Needs[id]...)
		ids = append(ids, s.Plan.Proofs[id].After)
	}
	return ids
}
