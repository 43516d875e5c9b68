package gate

import (
	"slices"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/plan"
	"planlane/engine/state"
)

// PlanCheck passes when the pull request still has a plan, and none of its plans has an error.
func PlanCheck(s *state.State) Verdict {
	if s.NeverPlanned {
		return verdict(Failed, "This pull request has no plan yet.").then("Push one, or "+s.Maintainer()+" can comment", command.Plan.With())
	}
	if len(s.Plans) == 0 {
		return verdict(Failed, "The plan was removed, which does not open the gate.").
			then("Bring it back, or "+s.Maintainer()+" can comment", command.Dismiss.With("REASON"))
	}
	for _, report := range s.Plans {
		if i := slices.IndexFunc(report.Findings, func(x plan.Finding) bool { return x.Severity == plan.Error }); i >= 0 {
			x := report.Findings[i]
			return verdict(Failed, "The plan has an error at %s:%d: %s.", x.Path, x.Line, x.Message).
				then("The author must correct it and push.", "")
		}
	}
	return verdict(Passed, "The plan check passed.")
}

// AllRead fails for a file that looks like a plan and has no lanes, where plans must be approved or executed.
func AllRead(s *state.State) Verdict {
	// While the planner works, the status waits for it, and its plan may be made from this file.
	if len(s.Unread) == 0 || Planning(s).Outcome == Waiting {
		return Verdict{}
	}
	path := s.Unread[0].Path
	switch {
	case s.Config.Merge == config.MergeChecked:
		return verdict(Passed, "%s has no lanes, so it was not checked.", path)
	case s.Dismissal != nil && s.Dismissal.Revision == s.Revision.Number:
		return dismissed(s)
	}
	v := verdict(Failed, "%s has no lanes, so it cannot be %s.", path, s.Config.Merge)
	if s.Config.Classes.Planner != "" && len(s.Plans) == 0 && Landable(s).OK() {
		return v.then("Rewrite it as the plan check says, or move or dismiss it if it is no plan. To have the planner make lanes from it, "+s.Maintainer()+" can comment", command.Plan.With(path))
	}
	return v.then("Rewrite it as the plan check says, move it if it is no plan, or "+s.Maintainer()+" can comment", command.Dismiss.With("REASON"))
}

// ready passes when no lane that is still to do is blocked.
func ready(s *state.State) Verdict {
	report := s.Plan
	if report.Status == plan.Ready {
		return Verdict{}
	}
	v := verdict(Failed, "The plan has blocked lanes, so none can run.")
	if i := slices.IndexFunc(report.Findings, func(x plan.Finding) bool { return x.Blocks }); i >= 0 {
		x := report.Findings[i]
		v = verdict(Failed, "No lane can run while one is blocked. %s:%d: %s.", x.Path, x.Line, x.Message)
	}
	return v.then("The author must correct it and push.", "")
}

// Chosen passes when there is one plan to review, approve and run, and it has no error.
func Chosen(s *state.State) Verdict {
	if v := PlanCheck(s); !v.OK() || s.Plan != nil {
		return v
	}
	return verdict(Waiting, "Waiting for %s to choose one of the plans: %s.", s.Maintainer(), s.PlanPaths()).
		then("Comment", command.Use.With(s.Plans[0].Plan.Path))
}
