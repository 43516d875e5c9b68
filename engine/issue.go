package engine

import (
	"fmt"
	"time"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/plan"
	"planlane/engine/planning"
	"planlane/engine/state"
)

// IssueSnapshot is an issue on which people have given commands.
type IssueSnapshot struct {
	// Facts has only its Config and People.
	state.Facts
	planning.Issue
	ConfigError *config.Error
	Closed      bool
	// Tree is the default branch's. It is nil unless a maintainer gave one of the commands, and if it is too large to read.
	Tree *plan.Tree
}

// IsRecent reports whether a command is new enough to open a pull request, or to start a record.
func IsRecent(event command.Event, now time.Time) bool { return now.Sub(event.At) < planWishLasts }

// Refusal says why no pull request is opened for a comment on the issue, or is "".
// That pull request judges the command again, so this only spares people one that would stay empty.
func (s *IssueSnapshot) Refusal(event command.Event) string {
	given := event.Commands[0]
	switch {
	case given.Problem != "":
		return given.Problem
	case len(event.Commands) > 1 || given.Verb != command.Plan:
		return "An issue takes only " + command.Plan.With() + ", by itself. Give other commands on a pull request."
	case !s.IsMaintainer(event.Actor):
		return lacksRole(&s.Facts, event.Actor, command.Plan)
	case s.ConfigError != nil:
		return fmt.Sprintf("The config must be corrected first. %s:%d: %s.", s.ConfigError.Path, s.ConfigError.Line, s.ConfigError.Message)
	case s.Closed:
		return "This issue is closed. Reopen it, then repeat the command."
	case s.Config.Classes.Planner == "":
		return noPlanner
	case s.Tree == nil:
		return "The default branch has too many paths to be read."
	case !s.EditedAt.Before(event.At):
		return issueEdited
	}
	document, words := planning.CutDocument(s.Tree, given.Reason)
	_, err := planning.Assign(s.Tree, s.Config, planning.Wish{Document: document, Goal: s.Goal(words)})
	return whyNotAssigned(err)
}

const issueEdited = "The issue, which is the brief, was edited after this command. Read it, then repeat the command."
