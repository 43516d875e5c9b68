package gate

import (
	"slices"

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
