package rules

import (
	"path"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"planlane/catalog/config"
	"planlane/engine/plan"
)

// OneLane returns a report in which one lane may write these files, unless
// they are frozen or protected. It gives MayWrite the scope of work that no plan describes.
func OneLane(tree *plan.Tree, cfg *config.Config, id string, files []string) *plan.Report {
	p := &plan.Plan{Lanes: []plan.Lane{{ID: id, Files: files, ReadOnly: len(files) == 0}}}
	return &plan.Report{Plan: p, Access: newRepository(tree).resolveScopes(p, cfg).access(p.Lanes)}
}

// WithoutBound drops each file that another of the plans was made from: an
// input, or a native planner's artifact. The two are one plan.
func WithoutBound(reports []*plan.Report) []*plan.Report {
	bound := map[string]bool{}
	for _, report := range reports {
		for _, name := range madeFrom(report.Plan) {
			// Only a file that is part of the derived plan's digest is spoken for.
			bound[name] = bound[name] || slices.Contains(report.Plan.Sources, name)
		}
	}
	// A plan that is derived itself stays, so that two cannot hide each other.
	return slices.DeleteFunc(reports, func(report *plan.Report) bool { return bound[report.Plan.Path] && len(madeFrom(report.Plan)) == 0 })
}

func madeFrom(p *plan.Plan) []string {
	if p.NativeArtifact == "" {
		return p.Inputs
	}
	return append([]string{p.NativeArtifact}, p.Inputs...)
}

// offerPlanner adds the planner, if one is selected, to the next step of the findings that it can put right.
func offerPlanner(report *plan.Report, all []*plan.Plan, cfg *config.Config) {
	// The path is the author's, and may be pasted into a shell.
	name, err := syntax.Quote(report.Plan.Path, syntax.LangBash)
	if cfg.Classes.Planner == "" || err != nil {
		return
	}
	report.Findings = slices.Clone(report.Findings)
	for i, finding := range report.Findings {
		switch {
		case report.Status == plan.NotAPlan && slices.ContainsFunc(all, takesNoDocument):
			report.Findings[i].Next += "; or have the planner make lanes from it: run `planlane plan --from " + name + "`"
		case report.Status == plan.NotAPlan:
			report.Findings[i].Next += "; or have the planner make lanes from it: comment `/planlane plan " + report.Plan.Path + "`, or run `planlane plan --from " + name + "`"
		case finding.Rule == "stale-input" && finding.Severity == plan.Error:
			report.Findings[i].Next += "; to have the planner revise it, comment `/planlane plan`, or run `planlane plan --revise " + name + "`"
		}
	}
}

// takesNoDocument is true of a plan that cannot record what it is made from. A comment would revise the pull request's plan, so it is refused there.
func takesNoDocument(p *plan.Plan) bool { return p.Dialect != "" && path.Base(p.Path) != "plan.json" }
