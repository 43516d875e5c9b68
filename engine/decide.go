// Package engine decides what a pull request's state should be. It does no I/O
// and reads no clock: a host loads a Snapshot, calls Decide, and applies the difference.
package engine

import (
	"fmt"
	"reflect"
	"time"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/gate"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/planning"
	"planlane/engine/run"
	"planlane/engine/state"
)

// Snapshot is a pull request as it was loaded.
type Snapshot struct {
	state.Facts
	// Record is the stored record, or nil.
	Record *ledger.Record
	// Now is GitHub's time.
	Now   time.Time
	Quota Quota
	// ReviewsAhead is set where the verify job may hold model keys, and so do the review that follows a landing.
	ReviewsAhead bool
	// Head and Tree describe the head commit. A closed pull request has neither.
	Head ledger.Head
	Tree *plan.Tree
	// LandedBlobs gives the head's blob at each path of the record's debt. It is nil if the tree was not read.
	LandedBlobs map[string]string
	// ShownAt is when the stored record's current revision was shown, or zero.
	ShownAt time.Time
	// CommentWrittenAt is when the comment was last written, if it shows the stored record. Otherwise it is zero.
	CommentWrittenAt time.Time
	// Events are the commands given so far, oldest first.
	Events []command.Event
	// Issue is the one that the pull request was opened for. It is nil if there is none, and once there is a plan.
	Issue *planning.Issue
	// Runs holds, by order, the run that owns each open or unbilled one, once it has started.
	Runs map[string]*Run
	// Buried is set when an open order's landing is on the branch, under later commits.
	Buried bool
	// SetAside, ConfigError, LedgerDamage and TooLarge each keep Planlane from judging the pull request.
	SetAside     bool
	ConfigError  *config.Error
	LedgerDamage string
	// TooLarge names the limit that the pull request is past.
	TooLarge string
	// Refusals says, by order, why GitHub refused the previous pass's action for good.
	Refusals map[string]string
}

// Run is a run of the work workflow.
type Run struct {
	ID int64
	// EndedAt is zero while the run's jobs are at work.
	EndedAt time.Time
	// Finished is nil until the run has ended. As one order lands at a time, it may be left nil for all but the first.
	*run.Finished
	// Account is set for an unbilled order: when its run is first looked at, and once that has ended.
	Account *run.Account
}

// ended is false for a nil run, which has yet to start.
func (r *Run) ended() bool { return r != nil && !r.EndedAt.IsZero() }

// Decision is what should be true of a pull request.
type Decision struct {
	state.Facts
	// Record is the record as it should be stored, and State is what follows from it.
	// Both are nil if no plan was ever pushed or asked for, or if Status is gate.Broken.
	Record *ledger.Record
	State  *state.State
	// Changed is set when the record must be written, and NewRevision when it has gained a revision.
	Changed     bool
	NewRevision bool
	// Status is the verdict behind the commit status.
	Status gate.Verdict

	// These may be done only once the record is stored. At most one of Commit and Advance is set.

	// Dispatch holds the orders to start a run for.
	Dispatch []*ledger.Order
	// Commit is the landing to make, and to record in Lander.
	Commit *run.Landing
	Lander *ledger.Order
	// Advance is the order whose landing the branch should move to.
	Advance *ledger.Order
	// Cancel holds the runs whose orders were cancelled.
	Cancel []int64
	// Ended is set when an order came to its end, and Again when the next pass has work to do whatever happens.
	Ended, Again bool
	// WakeAt is when to look again even if no event comes, or zero.
	WakeAt time.Time
}

// pass is a decision in the making.
type pass struct {
	*Decision
	snapshot *Snapshot
	// storedCommands counts those that were recorded before this pass.
	storedCommands int
}

// state returns where the pull request stands. It is built once, and again only after the pass has changed the record.
func (p *pass) state() *state.State {
	if p.State == nil {
		p.State = state.Build(p.Record, p.Facts)
	}
	return p.State
}

func (p *pass) recordChanged() { p.State = nil }

// Decide leaves the snapshot unchanged. Once its decision is applied, the next one asks for nothing.
func Decide(s *Snapshot) *Decision {
	d := &Decision{Facts: s.Facts}
	if status, settled := withoutRecord(s); settled {
		d.Status = status
		return d
	}
	stored := s.Record
	if stored == nil {
		stored = &ledger.Record{Version: ledger.Version, PullRequest: s.Pull.Number}
	}
	stored = withShownAt(stored, s.ShownAt)
	d.Record = stored.Clone()
	p := &pass{Decision: d, snapshot: s, storedCommands: len(stored.Commands)}

	p.bill()
	p.observe()
	p.salvage()
	p.absorbReviews()
	p.applyCommands()
	p.tendOrders()
	p.startOrders()
	p.act()
	p.noteInherited()
	p.noteDebt()

	d.Status = gate.Merge(p.state())
	d.NewRevision = len(d.Record.Revisions) > len(stored.Revisions)
	d.Changed = d.Commit != nil || !reflect.DeepEqual(stored, d.Record)
	if d.Changed {
		d.Record.Sequence++
	}
	return d
}

// withoutRecord gives the status of a pull request for which nothing can or need be recorded.
func withoutRecord(s *Snapshot) (status gate.Verdict, settled bool) {
	switch {
	case s.SetAside:
		return gate.SetAside, true
	case s.ConfigError != nil:
		e := s.ConfigError
		return gate.Verdict{
			Outcome: gate.Broken, Reason: fmt.Sprintf("%s:%d: %s.", e.Path, e.Line, e.Message),
			Next: "Correct it in a pull request that changes only the config (" + e.Next + ").",
		}, true
	case s.TooLarge != "":
		return gate.Verdict{
			Outcome: gate.Broken, Reason: "This pull request was not read: " + s.TooLarge + ".",
			Next: "Split it, or narrow plans in the config.",
		}, true
	case s.LedgerDamage != "":
		return gate.Verdict{
			Outcome: gate.Broken, Reason: "The ledger cannot be trusted: " + s.LedgerDamage + ".",
			Next: "An admin must restore the branch " + ledger.Branch + " with planlane doctor --restore-ledger.",
		}, true
	}
	return gate.NoPlan, !NeedsRecord(s)
}

// NeedsRecord reports whether the pull request has a record, or something that calls for one.
func NeedsRecord(s *Snapshot) bool {
	holdsSomething := len(s.Plans)+len(s.Unread)+len(s.Inherited) > 0
	return s.Record != nil || holdsSomething || PlanWanted(s)
}

// withShownAt fills in when the current revision was shown. That alone is not
// worth a write, so it rides along with the next.
func withShownAt(record *ledger.Record, shown time.Time) *ledger.Record {
	record = record.Clone()
	if len(record.Revisions) > 0 && record.Current().ShownAt.IsZero() {
		record.Current().ShownAt = shown
	}
	return record
}

// People lists those whose rights Decide may ask about.
func People(s *Snapshot) []string { return append(Actors(s), s.Pull.Author) }

// Actors lists those whose commands stand, or have yet to be handled.
func Actors(s *Snapshot) (logins []string) {
	handled := map[string]bool{}
	if s.Record != nil {
		handled = s.Record.Handled()
		logins = append(logins, state.People(s.Record)...)
	}
	for _, event := range s.Events {
		if !handled[event.ID] {
			logins = append(logins, event.Actor)
		}
	}
	return logins
}
