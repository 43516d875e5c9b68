package ledger

import "fmt"

// VerdictPath is where the plan check's result for a pull request's head is kept.
// It is no part of the record: a host that cannot use it checks the plan again.
func VerdictPath(pull int) string { return fmt.Sprintf("pulls/%d/verdict.json", pull) }
