package engine

import (
	"slices"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/run"
	"planlane/engine/state"
)

// Checkout is a commit as a job has it.
type Checkout struct {
	Commit string
	Tree   *plan.Tree
	Plan   *plan.Report
}

// Foresight is what a verify job knows once its commands have passed.
type Foresight struct {
	Record  *ledger.Record
	Config  *config.Config
	Order   *ledger.Order
	Results *run.Finished
	// Before is the order's commit. Land makes the next one, for the job's own use.
	Before Checkout
	Land   func(*run.Landing) (Checkout, error)
}

// NextReview plays the loop forward from the order's results. It returns the review that would then be ordered,
// or nil, and the record as it would then be. A wrong guess costs only money: the real loop decides for itself.
func (f *Foresight) NextReview() (*ledger.Order, *ledger.Record, error) {
	s := f.snapshot(f.Record, f.Before)
	s.Runs = map[string]*Run{f.Order.ID: {EndedAt: s.Now, Finished: f.Results}}
	d := Decide(s)
	if d.Commit != nil {
		after, err := f.Land(d.Commit)
		if err != nil {
			return nil, nil, err
		}
		d.Lander.Landing = after.Commit
		d = Decide(f.snapshot(d.Record, after))
	}
	for _, order := range d.Dispatch {
		if order.Is(ledger.KindDiffReview) && slices.Equal(order.Panel().Reviewers, f.Order.Ahead.Reviewers) {
			// That is what the order has reserved.
			order.Budget = f.Order.Budget
			return order, d.Record, nil
		}
	}
	return nil, nil, nil
}

// snapshot supposes that nothing has happened since the record was stored, and that nobody has lost a right.
func (f *Foresight) snapshot(record *ledger.Record, at Checkout) *Snapshot {
	revision := record.Current()
	people := map[string]state.Person{}
	for _, login := range state.People(record) {
		people[login] = state.Person{Role: config.RoleAdmin, InApproverTeam: true}
	}
	pull := state.Pull{Number: record.PullRequest, Base: revision.Base, DefaultBranch: revision.Base, Head: at.Commit}
	return &Snapshot{
		Facts:  state.Facts{Pull: pull, Config: f.Config, Plans: []*plan.Report{at.Plan}, People: people},
		Record: record,
		Now:    f.Order.CreatedAt,
		Head:   ledger.Head{Commit: at.Commit, MergeBase: revision.Tip().MergeBase},
		Tree:   at.Tree,
	}
}
