package gate

import (
	"fmt"
	"slices"

	"planlane/engine/command"
	"planlane/engine/state"
	"planlane/engine/wording"
)

// Approval passes when enough people have approved the current revision.
func Approval(s *state.State) Verdict { return judgeApprovals(s, s.Approvals.OfRevision) }

// planApproval passes when enough people have approved this plan, on any commit.
func planApproval(s *state.State) Verdict { return judgeApprovals(s, s.Approvals.OfPlan) }

func judgeApprovals(s *state.State, logins []string) Verdict {
	rule := s.Config.Approve
	missing := rule.Count - len(logins)
	if missing <= 0 {
		return verdict(Passed, "Approved by %s.", wording.List(logins))
	}
	who := "someone with write access"
	if named := slices.Concat(rule.Users, rule.Teams); len(named) > 0 {
		who = "one of " + wording.List(named)
	}
	what := "approval"
	if rule.Count > 1 {
		what = fmt.Sprintf("%d of %d approvals, each", missing, rule.Count)
	}
	return verdict(Waiting, "Waiting for %s from %s.", what, who).then("Comment", command.Approve.With(s.Pull.Head))
}
