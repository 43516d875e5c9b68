package state

import (
	"planlane/engine/command"
	"planlane/engine/ledger"
)

// IssueAsker returns the person whose command on an issue opened the record's pull request, or "". The record may be nil.
func IssueAsker(record *ledger.Record) string {
	if record == nil {
		return ""
	}
	for _, c := range record.Commands {
		if c.Via == command.ViaIssue {
			return c.Actor
		}
	}
	return ""
}

// FromIssue reports whether a command on an issue started the pull request.
func (s *State) FromIssue() bool { return IssueAsker(s.record) != "" }
