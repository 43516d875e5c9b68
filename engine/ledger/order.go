package ledger

import (
	"strconv"
	"strings"
	"time"
)

// Kind says which jobs of the work workflow an order runs.
type Kind string

// The kinds of order.
const (
	KindReview Kind = "review"
	KindLanes  Kind = "lanes"
	KindVerify Kind = "verify"
)

// Outcome is how an order ended. It is empty while the order is open.
type Outcome string

// A cancelled order was overtaken by a push, a command or a closed gate.
const (
	Passed    Outcome = "passed"
	Failed    Outcome = "failed"
	Cancelled Outcome = "cancelled"
)

// Order is one dispatch of the work workflow. It is in the ledger before it
// is dispatched, and its jobs take their instructions from there.
type Order struct {
	// ID is PULL-SEQUENCE-NONCE.
	ID       string `json:"id"`
	Kind     Kind   `json:"kind"`
	Revision int    `json:"revision"`
	// Request is the id of the command that asked for the order, if any did.
	Request string `json:"request,omitempty"`

	Commit string `json:"commit"`
	Plan   string `json:"plan"`
	Digest string `json:"digest"`
	Policy string `json:"policy"`

	// ReviewPolicy hashes the reviewer settings, and Reviewers are the model keys to ask.
	ReviewPolicy string   `json:"review_policy,omitempty"`
	Reviewers    []string `json:"reviewers,omitempty"`

	Wave int `json:"wave,omitempty"`
	// Jobs holds the lanes of each matrix job, in the order they run.
	Jobs [][]string `json:"jobs,omitempty"`
	// Verify lists the lanes whose proofs the verify job runs.
	Verify []string `json:"verify,omitempty"`

	Budget    Budget    `json:"budget"`
	CreatedAt time.Time `json:"created_at"`
	Deadline  time.Time `json:"deadline"`
	// Dispatches holds the time of each try at starting a run.
	Dispatches []time.Time `json:"dispatches,omitempty"`
	// RunID is the workflow run that owns the order.
	RunID int64 `json:"run_id,omitempty"`

	// Landing is the commit made from the results. It is recorded before the branch moves.
	Landing string    `json:"landing,omitempty"`
	Outcome Outcome   `json:"outcome,omitempty"`
	EndedAt time.Time `json:"ended_at,omitzero"`
	// Reason says why the order as a whole failed or was cancelled.
	Reason  string       `json:"reason,omitempty"`
	Lanes   []LaneRecord `json:"lanes,omitempty"`
	Answers []Answer     `json:"answers,omitempty"`
}

// Budget caps one model's work in one job. A zero cap is no cap.
type Budget struct {
	Requests int     `json:"requests,omitempty"`
	Tokens   int64   `json:"tokens,omitempty"`
	USD      float64 `json:"usd,omitempty"`
	Seconds  int     `json:"seconds,omitempty"`
}

// LaneRecord is what is kept of one lane's part in an order.
type LaneRecord struct {
	ID string `json:"id"`
	// Verified is set when the lane's proof passed in the verify job.
	Verified bool `json:"verified,omitempty"`
	// Problem says why the lane failed. Command and Output show it, where a command did.
	Problem string `json:"problem,omitempty"`
	Command string `json:"command,omitempty"`
	Output  string `json:"output,omitempty"`
	Usage   Usage  `json:"usage,omitzero"`
}

// Open reports whether the order has yet to end.
func (o *Order) Open() bool { return o.Outcome == "" }

// Head is the commit that the order's results speak of: its landing once that is on the branch.
func (o *Order) Head() string {
	if o.Outcome == Passed && o.Landing != "" {
		return o.Landing
	}
	return o.Commit
}

// RunName is the run-name of the work workflow for the order with this id.
func RunName(id string) string { return "planlane order " + id }

// PullRequestOf returns the pull request that an order id, a run name or a revision key belongs to.
func PullRequestOf(name string) (int, bool) {
	prefix, _, found := strings.Cut(strings.TrimPrefix(name, RunName("")), "-")
	number, err := strconv.Atoi(prefix)
	return number, found && err == nil && number > 0
}
