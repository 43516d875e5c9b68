package gate

import (
	"fmt"

	"planlane/engine/command"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// partFinished says how much of a plan from the base branch this pull request has done, and how much it leaves.
func partFinished(s *state.State) Verdict {
	done := fmt.Sprintf("Done and verified here: %d of %s.", len(s.Written()), wording.Count(len(s.Lanes), "lane"))
	left := len(s.IDs(func(l *state.Lane) bool { return !l.Done }))
	if left == 0 {
		return verdict(Passed, "%s None is left.", done)
	}
	return verdict(Passed, "%s Left for later: %s.", done, wording.Count(left, "lane")).
		then("Merge this, and on the next pull request "+s.Maintainer()+" can comment", command.Use.With(s.Plan.Plan.Path))
}
