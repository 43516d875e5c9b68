package gate

import (
	"slices"

	"planlane/catalog/config"
	"planlane/engine/command"
	"planlane/engine/plan"
)

// PlanCheck passes when the pull request still has a plan, and none of its plans has an error.
func PlanCheck(f *Facts) Verdict {
	if Unplanned(f) {
		return verdict(Failed, "This pull request has no plan yet.").then("Push one, or "+f.Maintainer()+" can comment", command.Plan.With())
	}
	if len(f.Plans) == 0 {
		return verdict(Failed, "The plan was removed, which does not open the gate.").
			then("Bring it back, or "+f.Maintainer()+" can comment", command.Dismiss.With("REASON"))
	}
	for _, report := range f.Plans {
		if i := slices.IndexFunc(report.Findings, func(x plan.Finding) bool { return x.Severity == plan.Error }); i >= 0 {
			x := report.Findings[i]
			return verdict(Failed, "The plan has an error at %s:%d: %s.", x.Path, x.Line, x.Message).
				then("The author must mend it and push.", "")
		}
	}
	return verdict(Passed, "The plan check passed.")
}

// AllRead fails for a file that looks like a plan and yields no lanes, where plans must be approved or executed.
func AllRead(f *Facts) Verdict {
	if len(f.Unread) == 0 {
		return Verdict{}
	}
	path := f.Unread[0].Path
	dismissal := Dismissal(f)
	switch {
	case f.Config.Merge == config.MergeChecked:
		return verdict(Passed, "%s yields no lanes, so it was not checked.", path)
	case dismissal != nil && dismissal.Revision == f.Record.Current().Number:
		return verdict(Passed, "Dismissed by %s: %s", dismissal.Actor, dismissal.Reason)
	}
	return verdict(Failed, "%s yields no lanes, so it cannot be %s.", path, f.Config.Merge).
		then("Rewrite it as the plan check says, move it if it is no plan, or "+f.Maintainer()+" can comment", command.Dismiss.With("REASON"))
}

// chosen passes when it is clear which plan to review, approve and run.
func chosen(f *Facts) Verdict {
	if f.Plan() == nil {
		return verdict(Waiting, "Waiting for %s to choose one of the plans: %s.", f.Maintainer(), f.PlanPaths()).
			then("Comment", command.Use.With(f.Plans[0].Plan.Path))
	}
	return Verdict{}
}

// ready passes when no lane that is still to do is blocked.
func ready(f *Facts) Verdict {
	report := f.Plan()
	if report.Status == plan.Ready {
		return Verdict{}
	}
	v := verdict(Failed, "The plan has blocked lanes, so none can run.")
	if i := slices.IndexFunc(report.Findings, func(x plan.Finding) bool { return x.Blocks }); i >= 0 {
		x := report.Findings[i]
		v = verdict(Failed, "No lane can run while one is blocked. %s:%d: %s.", x.Path, x.Line, x.Message)
	}
	return v.then("The author must mend it and push.", "")
}

// Chosen passes when there is one plan to speak of, and it has no error.
func Chosen(f *Facts) Verdict { return first(f, PlanCheck, chosen) }
