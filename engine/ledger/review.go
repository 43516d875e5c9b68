package ledger

// Answer is one reviewer's reply.
type Answer struct {
	Usage Usage `json:"usage"`
	// Problem says why the reply does not count.
	Problem  string          `json:"problem,omitempty"`
	Summary  string          `json:"summary,omitempty"`
	Findings []ReviewFinding `json:"findings,omitempty"`
	// Dropped are the serious findings that the second pass did not confirm.
	Dropped []DroppedFinding `json:"dropped,omitempty"`
	// Rulings answer the order's questions, one for each.
	Rulings []Ruling `json:"rulings,omitempty"`
	// Needs says, for lanes whose order the plan leaves open, which earlier ones each cannot do without.
	Needs map[string][]string `json:"needs,omitempty"`
	// Criteria is the final review's verdict on each of the plan's criteria.
	Criteria []Criterion `json:"criteria,omitempty"`
}

// DroppedFinding is a finding that another model refuted.
type DroppedFinding struct {
	ReviewFinding
	// By is that model's catalog key.
	By  string `json:"by"`
	Why string `json:"why"`
}

// Criterion is one reviewer's verdict on a criterion.
type Criterion struct {
	// Index is the criterion's place in the plan's ReviewCriteria, from 0.
	Index    int    `json:"index"`
	Grade    Grade  `json:"grade"`
	Evidence string `json:"evidence"`
}

// Grade says how far a criterion is met.
type Grade string

// The grades.
const (
	Pass    Grade = "PASS"
	Partial Grade = "PARTIAL"
	Fail    Grade = "FAIL"
)

// ReviewSeverity grades a reviewer's finding.
type ReviewSeverity string

// An open blocker or major finding fails the review.
const (
	Blocker ReviewSeverity = "blocker"
	Major   ReviewSeverity = "major"
	Minor   ReviewSeverity = "minor"
	Nit     ReviewSeverity = "nit"
)

// ReviewFinding is one fault that a reviewer reports.
type ReviewFinding struct {
	// ID is set only on the finding of a Question. Any other's follows from its place and title.
	ID       string         `json:"id,omitempty"`
	Severity ReviewSeverity `json:"severity"`
	Path     string         `json:"path,omitempty"`
	Line     int            `json:"line,omitempty"`
	Title    string         `json:"title"`
	Evidence string         `json:"evidence,omitempty"`
	// Lane is set on a finding on the plan that this lane's agent can put right once told. Any other is for a person.
	Lane string `json:"lane,omitempty"`
}

// Question is a point that every reviewer must rule on. Its Finding stands unless all of them clear it.
type Question struct {
	Topic Topic `json:"topic"`
	// Lane is the lane that it is about, if it is about one.
	Lane string `json:"lane,omitempty"`
	// Finding's title and evidence say what is at issue.
	Finding ReviewFinding `json:"finding"`
	// Waiver says who waived an earlier finding and why, if anyone did.
	Waiver string `json:"waiver,omitempty"`
}

// Topic is the kind of a question.
type Topic string

// The topics, each with what it takes to clear it.
const (
	// EarlierFinding was raised on an earlier version of the plan: it is gone from this one.
	EarlierFinding Topic = "earlier finding"
	// AdviceTaken is a finding on the plan that a lane was told of: the work has dealt with it.
	AdviceTaken Topic = "advice"
	// UnlistedFiles were written by a lane that does not list them: its work called for each change.
	UnlistedFiles Topic = "unlisted files"
	// CorrectedCommand replaces one of the plan's: it is no weaker.
	CorrectedCommand Topic = "corrected command"
	// TestsChanged fail in their earlier version: the plan called for the change.
	TestsChanged Topic = "changed tests"
	// WorkLeftOut is a lane that changed nothing, or did not create a file: its reason holds.
	WorkLeftOut Topic = "work left out"
)

// Ruling is one reviewer's answer to a question.
type Ruling struct {
	// Index is the question's place in the order's Questions, from 0.
	Index   int    `json:"index"`
	Cleared bool   `json:"cleared,omitempty"`
	Why     string `json:"why"`
	// Line is where an earlier finding that still holds now lies, or 0.
	Line int `json:"line,omitempty"`
}
