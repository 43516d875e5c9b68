package ledger

import (
	"time"

	"planlane/engine/command"
)

// The most threads and checks that one fix takes. The rest wait for the next.
const (
	MaxFixThreads = 30
	MaxFixChecks  = 10
)

// Feedback is what a fix command gathered, as it stood at the command. Its text is untrusted.
type Feedback struct {
	Threads []Thread      `json:"threads,omitempty"`
	Checks  []FailedCheck `json:"checks,omitempty"`
}

// Thread is a review thread, less the comments of people without write access.
type Thread struct {
	ID   string `json:"id"`
	Path string `json:"path"`
	// Line is zero for a thread on a whole file. If Outdated is set, it counts in an earlier version of the file.
	Line     int             `json:"line,omitempty"`
	Outdated bool            `json:"outdated,omitempty"`
	Comments []ThreadComment `json:"comments"`
	// LastComment is the id of the last comment by a person. A later one opens the thread for another fix.
	LastComment int64 `json:"last_comment"`
	// EditedAt is when one of its comments was last edited, or zero.
	EditedAt time.Time `json:"edited_at,omitzero"`
}

// ThreadComment is one comment in a Thread.
type ThreadComment struct {
	// Author is empty for Planlane's own finding or answer.
	Author string `json:"author,omitempty"`
	Text   string `json:"text"`
}

// FailedCheck is a check run or a status that fails on the head, and is not Planlane's.
type FailedCheck struct {
	Name string `json:"name"`
	// Log is the end of its log, or else what the check says of itself.
	Log string `json:"log,omitempty"`
}

// FixCommand returns the fix command that an order carries out, or nil if it is for none.
func (r *Record) FixCommand(order *Order) (found *Command) {
	if !order.Fix().Requested {
		return nil
	}
	for _, c := range r.Accepted(0) {
		if c.Verb == command.Fix && c.Event == order.Request {
			found = c
		}
	}
	return found
}
