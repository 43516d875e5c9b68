package state

import (
	"slices"

	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// Run is the last request to run or verify lanes, and what has become of it.
type Run struct {
	Status RunStatus
	// Mode is the verb of Command: wave, run or verify.
	Mode    command.Verb
	Command *ledger.Command
	// Renewal is Command, or the last retry, allow, skip or done since. Each of those renews the request.
	Renewal *ledger.Command
	// Stop is the stop that came after Command, or nil.
	Stop *ledger.Command
	// NextWave numbers the next wave to start.
	NextWave int
	// PastFirstCheck is set once a model has been paid for a lane, or people have been told that the project's check fails on this revision.
	PastFirstCheck bool
}

// RunStatus says how much of a request still holds. Each status allows all that those before it do.
type RunStatus int

// The statuses of a run.
const (
	NotRequested RunStatus = iota
	Stopped
	// Outdated requests were made before the plan's last edit. The merge still waits for the lanes.
	Outdated
	// Dismissed requests were followed by a dismiss.
	Dismissed
	// Lapsed requests were made before the last push, or by someone who has lost the right. A retry renews them.
	Lapsed
	// Served requests were for one wave, and have had it. Its reviews and fixes may still follow.
	Served
	Active
)

// Requested reports whether the request was made, and not stopped.
func (r Run) Requested() bool { return r.Status > Stopped }

// OnThisPlan reports whether it was also made for the plan as it is now.
func (r Run) OnThisPlan() bool { return r.Status > Outdated }

// Resumable reports whether a retry could take the request up again.
func (r Run) Resumable() bool { return r.Status >= Lapsed }

// Stands reports whether the request holds on the current revision.
func (r Run) Stands() bool { return r.Status >= Served }

// StartsLanes reports whether lanes may start under the request.
func (r Run) StartsLanes() bool { return r.Status == Active && r.Mode != command.Verify }

// PaysForFixes reports whether a model may mend what is there. Under verify, people wrote it, so only on a retry.
func (r Run) PaysForFixes() bool {
	return r.Stands() && (r.Mode != command.Verify || r.Renewal.Verb == command.Retry)
}

// Planning is the last request for a plan. Both fields are nil if there was none.
type Planning struct {
	Command *ledger.Command
	Order   *ledger.Order
}

// readCommands replays the commands that speak of the pull request as a whole.
func (s *State) readCommands() {
	s.Waivers = map[string]string{}
	var stop, dismiss *ledger.Command
	for i, c := range s.record.Accepted(0) {
		switch c.Verb.Effect() {
		case command.Starts:
			s.Run = Run{Mode: c.Verb, Command: c, Renewal: c}
			stop = nil
			dismiss = nil
		case command.Resumes:
			s.Run.Renewal = c
		case command.Brakes:
			s.LastBrake = c
		}
		if c.Allowance != nil {
			s.Allowance = *c.Allowance
		}
		onThisRevision := c.Revision == s.Revision.Number
		switch c.Verb {
		case command.Stop:
			stop = c
			s.haltedAt = i + 1
			s.PlanReview = PlanReview{Stopped: onThisRevision}
		case command.Dismiss:
			dismiss = c
			s.haltedAt = i + 1
		case command.Review:
			s.PlanReview = PlanReview{}
			if onThisRevision {
				s.PlanReview.Request = c
			}
		case command.Waive:
			s.Waivers[c.Target] = c.Actor + ": " + c.Reason
		case command.Plan:
			s.Planning.Command = c
		}
	}
	s.Run.Stop = stop
	s.Run.Status = s.runStatus(stop, dismiss)
	if dismiss != nil && s.stillDismisses(dismiss) {
		s.Dismissal = dismiss
	}
}

// runStatus takes the stop and the dismiss that came after the request, if any did.
func (s *State) runStatus(stop, dismiss *ledger.Command) RunStatus {
	switch renewal := s.Run.Renewal; {
	case s.Run.Command == nil:
		return NotRequested
	case stop != nil:
		return Stopped
	case !s.onThisPlan(s.Run.Command):
		return Outdated
	case dismiss != nil:
		return Dismissed
	case renewal.Revision != s.Revision.Number || !s.IsMaintainer(renewal.Actor):
		return Lapsed
	}
	return Active
}

// stillDismisses holds for the command's own revision or, if the plan was removed, until a plan comes back.
func (s *State) stillDismisses(c *ledger.Command) bool {
	since := s.record.Revisions[c.Revision-1:]
	return len(since) == 1 || !slices.ContainsFunc(since, hasPlan)
}

func hasPlan(rev ledger.Revision) bool { return rev.Digest != "" }

// onThisPlan reports whether the command was given on the plan as it is now.
func (s *State) onThisPlan(c *ledger.Command) bool {
	return s.record.Revision(c.Revision).Digest == s.Revision.Digest
}

// GivenSince returns the first command with one of the verbs that came after the order was given, or nil.
func (s *State) GivenSince(order *ledger.Order, verbs ...command.Verb) *ledger.Command {
	for _, c := range s.record.Accepted(order.CommandCount) {
		if slices.Contains(verbs, c.Verb) {
			return c
		}
	}
	return nil
}

// commandsAfter returns the accepted commands that were given after the order ended.
func (s *State) commandsAfter(order *ledger.Order) []*ledger.Command {
	var commands []*ledger.Command
	for _, c := range s.record.Accepted(order.CommandCount) {
		if c.Event != order.Request && !c.At.Before(order.EndedAt) {
			commands = append(commands, c)
		}
	}
	return commands
}

// NeverPlanned reports whether the pull request has never had a plan.
func NeverPlanned(record *ledger.Record, plans []*plan.Report) bool {
	return len(plans) == 0 && !slices.ContainsFunc(record.Revisions, hasPlan)
}

// LastRequest returns the latest command that makes or renews a request, or nil.
func LastRequest(record *ledger.Record) (last *ledger.Command) {
	for _, c := range record.Accepted(0) {
		if effect := c.Verb.Effect(); effect == command.Starts || effect == command.Resumes {
			last = c
		}
	}
	return last
}

// People lists those in the record whose rights a State depends on.
func People(record *ledger.Record) (logins []string) {
	for _, approval := range standingApprovals(record) {
		logins = append(logins, approval.Actor)
	}
	planning := record.LastOrder(func(o *ledger.Order) bool { return o.Is(ledger.KindPlanning) })
	if asked := record.Last(command.Plan); asked != nil && planning != nil && planning.Open() {
		logins = append(logins, asked.Actor)
	}
	if fix := record.Last(command.Fix); fix != nil && fix.Revision == record.Current().Number {
		logins = append(logins, fix.Actor)
	}
	if request := LastRequest(record); request != nil {
		logins = append(logins, request.Actor)
	}
	return logins
}
