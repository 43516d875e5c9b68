package plan

// Severity says what a finding does to a plan.
type Severity string

// An error makes a plan invalid. Warnings and notes do not.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Finding is one fault or remark, tied to a line.
type Finding struct {
	Rule     string
	Severity Severity
	// Blocks is set on a warning that keeps its lanes from being dispatched.
	Blocks bool
	Lanes  []string
	Path   string
	Line   int
	// Message gives the cause, and Next what to do about it.
	Message string
	Next    string
}
