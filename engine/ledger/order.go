package ledger

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Kind says what an order is for.
type Kind string

// The kinds of order.
const (
	// KindReview reviews the plan, and KindInspect a diff.
	KindReview  Kind = "review"
	KindInspect Kind = "inspect"
	// KindLanes, KindFix and KindPlan each have a model write files, and land them.
	KindLanes Kind = "lanes"
	KindFix   Kind = "fix"
	KindPlan  Kind = "plan"
	// KindVerify runs proofs on the head.
	KindVerify Kind = "verify"
	// KindNote lands ticks or the summary, and needs no run.
	KindNote Kind = "note"
)

// Jobs names the jobs of the work workflow that carry out an order of this kind.
func (k Kind) Jobs() Kind {
	switch k {
	case KindInspect:
		return KindReview
	case KindFix, KindPlan:
		return KindLanes
	}
	return k
}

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
	// Heard counts the commands that were recorded before the order was given.
	Heard int `json:"heard,omitempty"`

	Commit string `json:"commit"`
	Plan   string `json:"plan"`
	Digest string `json:"digest"`
	Policy string `json:"policy"`
	// Summary hashes the Completion Summary that a note wrote, or the one from elsewhere that a review of the plan saw.
	Summary string `json:"summary,omitempty"`

	// ReviewPolicy hashes the reviewer settings, and Reviewers are the model keys to ask.
	ReviewPolicy string   `json:"review_policy,omitempty"`
	Reviewers    []string `json:"reviewers,omitempty"`

	Wave int `json:"wave,omitempty"`
	// Jobs holds the lanes of each matrix job, in the order they run. A fix has
	// one job, of the lanes whose files it may write.
	Jobs [][]string `json:"jobs,omitempty"`
	// Verify lists the lanes whose proofs the verify job runs.
	Verify []string `json:"verify,omitempty"`

	// Kept are earlier results that are not paid for again.
	Kept []Kept `json:"kept,omitempty"`
	// Allowed holds, by lane, the paths that a maintainer added to its scope.
	Allowed map[string][]string `json:"allowed,omitempty"`
	// Guidance holds what a maintainer said on a retry, by lane, or under FixLane.
	Guidance map[string]string `json:"guidance,omitempty"`
	// Advice holds, by lane, the findings that the plan's reviewers addressed to it.
	Advice map[string][]ReviewFinding `json:"advice,omitempty"`
	// Corrections are those that earlier work made to the plan's commands and, once the order has passed, its own.
	Corrections []Correction `json:"corrections,omitempty"`
	// CheckFirst has each lane job run the project's own check before it pays a model.
	CheckFirst bool `json:"check_first,omitempty"`
	// CheckPutOff names the lane whose tests are meant to fail for now, if the project's own check is not run for that reason.
	CheckPutOff string `json:"check_put_off,omitempty"`
	// ProjectChecked is set once that check has passed in the verify job.
	ProjectChecked bool `json:"project_checked,omitempty"`
	// Questions are what each reviewer must rule on.
	Questions []Question `json:"questions,omitempty"`
	// Ticks are the lanes that people did, to be ticked if the order passes.
	Ticks []string `json:"ticks,omitempty"`
	// Round places an inspection, a fix, or the note that lands the summary.
	Round *Round `json:"round,omitempty"`
	// Planning is set on an order to write a plan.
	Planning *Planning `json:"planning,omitempty"`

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
	// Unaccounted counts the budgets that a run could spend from and gave no account of.
	Unaccounted int `json:"unaccounted,omitempty"`
}

// Kept is the result that a job of an earlier order left, standing for the first lanes of one of this order's jobs.
type Kept struct {
	// Job is the index in this order's Jobs, and Lanes how many of that job's lanes the result covers.
	Job   int `json:"job"`
	Lanes int `json:"lanes"`
	// Order, RunID and Index find the artifact, and Commit is what its job had checked out.
	Order  string `json:"order"`
	RunID  int64  `json:"run_id"`
	Index  int    `json:"index"`
	Commit string `json:"commit"`
	// Held picks the result's Held files in place of its Changes.
	Held bool `json:"held,omitempty"`
}

// Changes returns the kept files of the result that k names.
func (k Kept) Changes(result Result) []Change {
	if k.Held {
		return result.Held
	}
	return result.Changes
}

// Round is one step in the review and repair of a wave's diff, or of the whole pull request's.
type Round struct {
	// Subject is the same for every round on one diff.
	Subject string `json:"subject"`
	Final   bool   `json:"final,omitempty"`
	// Number counts the fixes tried so far, this one included.
	Number int `json:"number,omitempty"`
	// From and To are the commits whose difference an inspection reads.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Lanes are those whose criteria apply.
	Lanes []string `json:"lanes,omitempty"`
	// Findings are what a fix must mend, or what an inspection must report again if it still holds.
	Findings []ReviewFinding `json:"findings,omitempty"`
	// Rebuttal is why the fix before an inspection holds some of those findings to be false.
	Rebuttal string `json:"rebuttal,omitempty"`
	// Partial is set on a final review of only some of the plan's lanes.
	Partial bool `json:"partial,omitempty"`
}

// FixLane is the id of the one lane record of a fix.
const FixLane = "fix"

// Budget caps one model's work on one lane, fix or review. A zero cap is no cap.
type Budget struct {
	Requests int     `json:"requests,omitempty"`
	Tokens   int64   `json:"tokens,omitempty"`
	USD      float64 `json:"usd,omitempty"`
	Seconds  int     `json:"seconds,omitempty"`
}

// KeptFor returns the kept result of the job at this index, or nil.
func (o *Order) KeptFor(job int) *Kept {
	if i := slices.IndexFunc(o.Kept, func(k Kept) bool { return k.Job == job }); i >= 0 {
		return &o.Kept[i]
	}
	return nil
}

// ToRun returns the lanes of the job at this index that no kept result covers.
func (o *Order) ToRun(job int) []string {
	if kept := o.KeptFor(job); kept != nil {
		return o.Jobs[job][kept.Lanes:]
	}
	return o.Jobs[job]
}

// Matrix returns the indexes of the jobs that have lanes to run.
func (o *Order) Matrix() []int {
	indexes := []int{}
	for job := range o.Jobs {
		if len(o.ToRun(job)) > 0 {
			indexes = append(indexes, job)
		}
	}
	return indexes
}

// Lane returns the record of a lane, or nil.
func (o *Order) Lane(id string) *LaneRecord {
	if i := slices.IndexFunc(o.Lanes, func(lane LaneRecord) bool { return lane.ID == id }); i >= 0 {
		return &o.Lanes[i]
	}
	return nil
}

// Collided reports whether the order failed, at least in part, because two jobs met in a file.
func (o *Order) Collided() bool { return o.hasCause(Collided) }

// FailedBefore reports whether the order stopped because the project's own check fails with no work done.
func (o *Order) FailedBefore() bool { return o.hasCause(FailedBefore) }

func (o *Order) hasCause(cause Cause) bool {
	return slices.ContainsFunc(o.Lanes, func(lane LaneRecord) bool { return lane.Cause == cause })
}

// Writes reports whether a model writes files for the order.
func (o *Order) Writes() bool { return o.Kind.Jobs() == KindLanes }

// Budgets counts the times that the order may spend its Budget.
func (o *Order) Budgets() int {
	count := len(o.Reviewers)
	for job := range o.Jobs {
		count += len(o.Records(job))
	}
	return count
}

// Records returns the ids of the lane records that the job at this index hands back.
func (o *Order) Records(job int) []string {
	if o.Kind == KindFix {
		return []string{FixLane}
	}
	return o.ToRun(job)
}

// Spent adds up what the order's jobs reported.
func (o *Order) Spent() (total Usage) {
	for _, lane := range o.Lanes {
		total.Add(lane.Usage)
	}
	for _, answer := range o.Answers {
		total.Add(answer.Usage)
	}
	return total
}

// Parent is the commit that the order's landing was made on.
func (o *Order) Parent() string { return cmp.Or(o.Onto, o.Commit) }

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
