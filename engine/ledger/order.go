package ledger

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Order is one piece of work, from when it is given until it ends. It is in the
// ledger before its workflow is dispatched, and its jobs take their instructions from there.
type Order struct {
	// ID is PULL-SEQUENCE-NONCE.
	ID string `json:"id"`
	// Work is stored by storedOrder.
	Work     Work `json:"-"`
	Revision int  `json:"revision"`
	// Request is the id of the command that asked for the order, if any did.
	Request string `json:"request,omitempty"`
	// CommandCount is how many commands had been recorded when the order was given.
	CommandCount int `json:"heard,omitempty"`

	Commit string `json:"commit"`
	Plan   string `json:"plan"`
	Digest string `json:"digest"`
	Policy string `json:"policy"`

	Budget    Budget    `json:"budget"`
	CreatedAt time.Time `json:"created_at"`
	Deadline  time.Time `json:"deadline"`
	// Dispatches holds the time of each try at starting a run.
	Dispatches []time.Time `json:"dispatches,omitempty"`
	// RunID is the workflow run that owns the order.
	RunID int64 `json:"run_id,omitempty"`

	// Landing is the commit made from the results. It is recorded before the branch moves.
	Landing string `json:"landing,omitempty"`
	// Onto is the landing's parent, where other landings came after Commit.
	Onto    string    `json:"onto,omitempty"`
	Outcome Outcome   `json:"outcome,omitempty"`
	EndedAt time.Time `json:"ended_at,omitzero"`
	// Reason says why the order as a whole failed or was cancelled.
	Reason  string       `json:"reason,omitempty"`
	Lanes   []LaneRecord `json:"lanes,omitempty"`
	Answers []Answer     `json:"answers,omitempty"`
	Ahead   ReviewAhead  `json:"ahead,omitzero"`
	// Wrote holds, by job, the paths in the result of a wave. It is dropped once the wave has landed.
	Wrote map[int][]string `json:"wrote,omitempty"`
	// NewCorrections are those that the order's own lanes made. It and ProjectChecked are set once the verify job has passed.
	NewCorrections []Correction `json:"new_corrections,omitempty"`
	ProjectChecked bool         `json:"project_checked,omitempty"`
	// Unaccounted counts the budgets that a run could spend from and gave no account of.
	Unaccounted int `json:"unaccounted,omitempty"`
}

// Outcome is how an order ended. It is empty while the order is open.
type Outcome string

// An order is cancelled by a push, a command or a gate that closes.
const (
	Passed    Outcome = "passed"
	Failed    Outcome = "failed"
	Cancelled Outcome = "cancelled"
)

// Budget caps one model's work on one lane, fix or review. A zero cap is no cap.
type Budget struct {
	Requests int     `json:"requests,omitempty"`
	Tokens   int64   `json:"tokens,omitempty"`
	USD      float64 `json:"usd,omitempty"`
	Seconds  int     `json:"seconds,omitempty"`
	// USDIfPriced is set where nobody asked for the cap in dollars, so that a model with no price may run without it.
	USDIfPriced bool `json:"usd_if_priced,omitempty"`
}

// Open reports whether the order has yet to end.
func (o *Order) Open() bool { return o.Outcome == "" }

// Landed reports whether the order put a commit on the branch.
func (o *Order) Landed() bool { return o.Outcome == Passed && o.Landing != "" }

// Parent is the commit that the order's landing was made on.
func (o *Order) Parent() string { return cmp.Or(o.Onto, o.Commit) }

// Head is the commit that the order's results speak of: its landing once that is on the branch.
func (o *Order) Head() string {
	if o.Landed() {
		return o.Landing
	}
	return o.Commit
}

// Lane returns the record of a lane, or nil.
func (o *Order) Lane(id string) *LaneRecord {
	if i := slices.IndexFunc(o.Lanes, func(lane LaneRecord) bool { return lane.ID == id }); i >= 0 {
		return &o.Lanes[i]
	}
	return nil
}

// GoesOn reports whether the order failed, at least in part, in a way that needs no person.
func (o *Order) GoesOn() bool {
	return slices.ContainsFunc(o.Lanes, func(lane LaneRecord) bool { return lane.Cause.GoesOn() })
}

// FailedBefore reports whether the order stopped because the project's own check fails with no work done.
func (o *Order) FailedBefore() bool { return o.HasCause(FailedBefore) }

// HasCause reports whether one of the order's lanes stopped for this cause.
func (o *Order) HasCause(cause Cause) bool {
	return slices.ContainsFunc(o.Lanes, func(lane LaneRecord) bool { return lane.Cause == cause })
}

// Corrections returns, in turn, the corrections that the order was given and those that it made.
func (o *Order) Corrections() []Correction {
	return slices.Concat(o.Checks().Corrections, o.NewCorrections)
}

// Usages returns what each of the order's lanes and reviewers reported that it spent.
func (o *Order) Usages() (all []Usage) {
	for _, lane := range o.Lanes {
		all = append(all, lane.Usage)
	}
	for _, answer := range slices.Concat(o.Answers, o.Ahead.Answers) {
		all = append(all, answer.Usage)
	}
	return all
}

// RunName is the run-name of the work workflow for the order with this id.
func RunName(id string) string { return "planlane order " + id }

// PullRequestOf returns the pull request that an order id, a run name or a revision key belongs to.
func PullRequestOf(name string) (int, bool) {
	prefix, _, found := strings.Cut(strings.TrimPrefix(name, RunName("")), "-")
	number, err := strconv.Atoi(prefix)
	return number, found && err == nil && number > 0
}
