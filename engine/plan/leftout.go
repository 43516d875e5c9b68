package plan

// LeftOut is a command that a plan offers as a check, and that is not run.
type LeftOut struct {
	Line    int
	Command string
	// Reason completes a sentence about the command, as in "does not end by itself".
	Reason string
}
