package checks

import (
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"planlane/catalog/config"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

// NoPlans is what a search of a repository says when it finds nothing.
const NoPlans = "No plans found. Name a file, or set plans in .github/planlane.yml."

// CheckedPlan is a report with the outcome of rules.Fix.
type CheckedPlan struct {
	*plan.Report
	Repair   *rules.Repair
	NoRepair error
}

// WithRepairs pairs each report with what `planlane fix` would do to it.
func WithRepairs(tree *plan.Tree, reports []*plan.Report, cfg *config.Config) []CheckedPlan {
	return convert(reports, func(report *plan.Report) CheckedPlan {
		repair, obstacle := rules.Fix(tree, report, cfg)
		return CheckedPlan{report, repair, obstacle}
	})
}

// Worst returns the worst status among reports, and whether it passes the
// check. A blocked plan passes unless strict is set.
func Worst(reports []*plan.Report, strict bool) (worst plan.Status, passes bool) {
	for _, status := range []plan.Status{plan.Invalid, plan.Blocked, plan.Ready} {
		if slices.ContainsFunc(reports, func(report *plan.Report) bool { return report.Status == status }) {
			return status, status == plan.Ready || status == plan.Blocked && !strict
		}
	}
	return plan.NotAPlan, true
}

// Diff returns the unified diff from the tree to these new contents.
func Diff(tree *plan.Tree, files map[string][]byte) string {
	var diff strings.Builder
	for _, path := range slices.Sorted(maps.Keys(files)) {
		diff.WriteString(udiff.Unified("a/"+path, "b/"+path, string(tree.Content[path]), string(files[path])))
	}
	return diff.String()
}
