package checks

import (
	"fmt"
	"strings"

	"planlane/engine/escape"
	"planlane/engine/gate"
)

const (
	// StatusContext names the one commit status to require.
	StatusContext = "planlane"
	// maxDescription is GitHub's limit, in characters.
	maxDescription = 140
)

// Status is a commit status.
type Status struct{ State, Description string }

// Unreachable is the status of a commit that could not be judged just now.
var Unreachable = Status{"pending", "A request to GitHub failed. Planlane will try again."}

// SetsAside reports whether the status shows gate.SetAside, for any of the commit's pull requests.
func (s Status) SetsAside() bool {
	aside := StatusOf(gate.SetAside, 0)
	return s.State == aside.State && strings.HasSuffix(s.Description, aside.Description)
}

// StatusOf shows a verdict. It names the pull request unless pull is zero.
func StatusOf(v gate.Verdict, pull int) Status {
	description := v.Reason
	if pull != 0 {
		description = fmt.Sprintf("#%d: %s", pull, description)
	}
	if full := fmt.Sprintf("%s %s %s", description, v.Next, v.Command); len(full) <= maxDescription {
		description = full
	}
	// GitHub refuses characters of four bytes here.
	description = strings.Map(func(r rune) rune {
		if r > 0xffff {
			return '\ufffd'
		}
		return r
	}, escape.Label(description, maxDescription))
	return Status{[...]string{"success", "pending", "failure", "error"}[v.Outcome], description}
}
