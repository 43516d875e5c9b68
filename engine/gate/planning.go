package gate

import (
	"strings"

	"planlane/engine/command"
	"planlane/engine/ledger"
	"planlane/engine/state"
)

// Planning waits while the planner is at work, and fails if its last try left the plan as it is now.
func Planning(s *state.State) Verdict {
	order := s.Planning.Order
	switch {
	case order == nil || order.Outcome == ledger.Passed:
		return Verdict{}
	case order.Open() && order.Planning().Revises != "":
		return verdict(Waiting, "Waiting for the planner to revise the plan.")
	case order.Open():
		return verdict(Waiting, "Waiting for the planner to write the plan.")
	case order.Digest != s.Revision.Digest:
		return Verdict{}
	}
	v := verdict(Failed, "%s", order.Reason)
	if order.Outcome == ledger.Cancelled {
		v.Reason = "Planning was cancelled. " + v.Reason
	}
	again := command.Plan.With()
	if s.Planning.Command != nil {
		again = s.Planning.Command.Spell()
	}
	// The next step is one short line, and a goal that was cut to fit would be another.
	const maxQuoted = 300
	if len(again) > maxQuoted || strings.Contains(again, "\n") {
		return v.then("To try again, "+s.Maintainer()+" can repeat the command.", "")
	}
	return v.then("To try again, "+s.Maintainer()+" can comment", again)
}
