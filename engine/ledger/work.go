package ledger

// Work is what an order asks for. Each kind of work has its own type, which never changes once the order is given.
type Work interface{ Kind() Kind }

// Kind names a type of Work.
type Kind string

// The kinds of work.
const (
	KindPlanReview   Kind = "review"
	KindDiffReview   Kind = "inspect"
	KindWave         Kind = "lanes"
	KindFix          Kind = "fix"
	KindVerification Kind = "verify"
	KindPlanning     Kind = "plan"
	KindMarkDone     Kind = "note"
	KindSummary      Kind = "summary"
)

// PlanReview has models review the plan.
type PlanReview struct {
	Panel
	// ForeignSummary hashes the plan's Completion Summary, if it has one that Planlane did not write.
	ForeignSummary string
}

// DiffReview has models review what a wave or a fix landed, or the whole pull request.
type DiffReview struct {
	Panel
	// Wave is zero for the final review.
	Wave  int
	Round Round
}

// Wave has models carry out lanes, and lands their work as one commit.
type Wave struct {
	Number int
	// Jobs holds the lanes of each matrix job, in the order they run.
	Jobs [][]string
	// Reused are earlier results that are not paid for again.
	Reused []Reused
	// TaskDigests identifies, by lane, what the plan asked of it.
	TaskDigests map[string]string
	// Allowed holds, by lane, the paths that a maintainer added to its scope.
	Allowed map[string][]string
	// Guidance holds, by lane, what a maintainer said on a retry.
	Guidance map[string]string
	// Advice holds, by lane, the findings that the plan's reviewers addressed to it.
	Advice map[string][]ReviewFinding
	// Early holds, by lane, those that come before it as the plan is written and have not landed. Such a lane gets no repair.
	Early map[string][]string
	// CheckFirst has each job run the project's own check before it pays a model.
	CheckFirst bool
	Checks
}

// Fix has a model mend work that has landed.
type Fix struct {
	// Lanes are those whose files it may write, and Allowed adds paths to their scopes.
	Lanes   []string
	Allowed map[string][]string
	// Guidance is what a maintainer said on a retry or a fix command.
	Guidance string
	// Requested is set if it carries out the fix command that is the order's Request.
	Requested bool
	// Wave and Round name the review whose findings it mends. Round is nil if it was requested, or mends a failed verification.
	Wave  int
	Round *Round
	Checks
}

// Verification runs lanes' commands on the head, with no model.
type Verification struct {
	Checks
	// MarkDone lists the lanes that people wrote. They are marked done if it passes.
	MarkDone []string
}

// Planning has a model write or revise the plan. It holds what stood when the command was given.
type Planning struct {
	// Path is where the plan will be.
	Path string `json:"path"`
	// Revises is the path of the plan that is already there, if one is.
	Revises string `json:"revises,omitempty"`
	// Brief lands beside a new plan. It is empty where the repository holds the brief.
	Brief string `json:"brief,omitempty"`
	// Document is the path of a file of the repository that serves as the brief.
	Document string `json:"document,omitempty"`
	// Guidance is the command's words, where they are not the brief.
	Guidance string `json:"guidance,omitempty"`
	// Findings are the review's open ones.
	Findings []ReviewFinding `json:"findings,omitempty"`
}

// MarkDone marks lanes in the plan that a person did. It needs no workflow run.
type MarkDone struct{ Lanes []string }

// Summary adds the Completion Summary to the plan. It needs no workflow run.
type Summary struct {
	// Subject is that of the final review which it sums up.
	Subject string
	// Hash identifies the text, so that the plan's reviewers need not read it.
	Hash string
}

// Kind implements Work.
func (PlanReview) Kind() Kind { return KindPlanReview }

// Kind implements Work.
func (DiffReview) Kind() Kind { return KindDiffReview }

// Kind implements Work.
func (Wave) Kind() Kind { return KindWave }

// Kind implements Work.
func (Fix) Kind() Kind { return KindFix }

// Kind implements Work.
func (Verification) Kind() Kind { return KindVerification }

// Kind implements Work.
func (Planning) Kind() Kind { return KindPlanning }

// Kind implements Work.
func (MarkDone) Kind() Kind { return KindMarkDone }

// Kind implements Work.
func (Summary) Kind() Kind { return KindSummary }

// A fix and a planning order each have one lane record, with these ids.
const (
	FixLane  = "fix"
	PlanLane = "plan"
)

// Panel says who reviews, and what they must rule on.
type Panel struct {
	// ReviewPolicy hashes the reviewer settings, and Reviewers are the model keys to ask.
	ReviewPolicy string     `json:"review_policy,omitempty"`
	Reviewers    []string   `json:"reviewers,omitempty"`
	Questions    []Question `json:"questions,omitempty"`
}

// Checks says what the verify job runs.
type Checks struct {
	// Verify lists the lanes whose commands must pass.
	Verify []string `json:"verify,omitempty"`
	// Corrections are those that earlier work made to the plan's commands.
	Corrections []Correction `json:"corrections,omitempty"`
	// CheckPutOff names the lane whose tests are meant to fail for now, if the project's own check is not run for that reason.
	CheckPutOff string `json:"check_put_off,omitempty"`
}

func (p Panel) panel() Panel    { return p }
func (c Checks) checks() Checks { return c }

// Round is one step in the review and repair of a wave's diff, or of the whole pull request's.
type Round struct {
	// Subject is the same for every round on one diff.
	Subject string `json:"subject"`
	Final   bool   `json:"final,omitempty"`
	// Number counts the fixes tried so far, this one included.
	Number int `json:"number,omitempty"`
	// From and To are the commits whose difference a review reads.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Lanes are those whose criteria apply.
	Lanes []string `json:"lanes,omitempty"`
	// Findings are what a fix must mend, or what a review must report again if it still holds.
	Findings []ReviewFinding `json:"findings,omitempty"`
	// Rebuttal is why the fix before a review holds some of those findings to be false.
	Rebuttal string `json:"rebuttal,omitempty"`
	// Partial is set on a final review of only some of the plan's lanes.
	Partial bool `json:"partial,omitempty"`
}

// Reused is the result that a job of an earlier order left, standing for the first lanes of one of this order's jobs.
type Reused struct {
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

// Changes returns the files to reuse from the result that r names.
func (r Reused) Changes(result Result) []Change {
	if r.Held {
		return result.Held
	}
	return result.Changes
}
