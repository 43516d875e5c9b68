package rules

import (
	"slices"

	"planlane/catalog/config"
	"planlane/engine/plan"
)

// OneLane returns a report in which one lane may write these files, unless
// they are frozen or protected. It gives MayWrite the scope of work that no plan describes.
func OneLane(tree *plan.Tree, cfg *config.Config, id string, files []string) *plan.Report {
	p := &plan.Plan{Lanes: []plan.Lane{{ID: id, Files: files, ReadOnly: len(files) == 0}}}
	return &plan.Report{Plan: p, Access: newRepository(tree).resolveScopes(p, cfg).access(p.Lanes)}
}

// WithoutBound drops each native planner's artifact that another of the plans
// is derived from. The two are one plan.
func WithoutBound(reports []*plan.Report) []*plan.Report {
	bound := map[string]bool{}
	for _, report := range reports {
		// Only an artifact that is part of the derived plan's digest is spoken for.
		if p := report.Plan; slices.Contains(p.Sources, p.NativeArtifact) {
			bound[p.NativeArtifact] = true
		}
	}
	return slices.DeleteFunc(reports, func(report *plan.Report) bool { return bound[report.Plan.Path] && report.Plan.NativeArtifact == "" })
}
