package worktree

import (
	"maps"
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/dialect"
	"planlane/engine/plan"
	"planlane/engine/rules"
)

// Check loads and checks the plan at a path relative to the root.
func (w *Worktree) Check(name string, cfg *config.Config) (*plan.Report, error) {
	wants := func() []string { return rules.Wants(w.tree, name, cfg) }
	if err := plan.Load(w.tree, wants, w.Load); err != nil {
		return nil, err
	}
	return rules.Check(w.tree, name, cfg), nil
}

// CheckPlans checks the plans at paths that a user gave, or with none, every plan
// in the repository. A directory that is not itself a plan stands for the plans in it.
func (w *Worktree) CheckPlans(cfg *config.Config, paths []string) ([]*plan.Report, error) {
	if len(paths) == 0 {
		return w.checkPlansIn(".", cfg)
	}
	var reports []*plan.Report
	for _, given := range paths {
		name, err := w.Rel(given)
		if err != nil {
			return nil, err
		}
		report, err := w.Check(name, cfg)
		if err != nil {
			return nil, err
		}
		var inside []*plan.Report
		if report.Status == plan.NotAPlan && w.tree.Kinds[name] == 0 {
			if inside, err = w.checkPlansIn(name, cfg); err != nil {
				return nil, err
			}
		}
		if len(inside) == 0 {
			inside = append(inside, report)
		}
		reports = append(reports, inside...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(reports, func(report *plan.Report) bool {
		repeated := seen[report.Plan.Path]
		seen[report.Plan.Path] = true
		return repeated
	}), nil
}

func (w *Worktree) checkPlansIn(dir string, cfg *config.Config) ([]*plan.Report, error) {
	var reports []*plan.Report
	for _, name := range w.Plans(cfg) {
		if dir != "." && !strings.HasPrefix(name, dir+"/") {
			continue
		}
		report, err := w.Check(name, cfg)
		if err != nil {
			return nil, err
		}
		if report.Status != plan.NotAPlan {
			reports = append(reports, report)
		}
	}
	return rules.WithoutBound(reports), nil
}

// Plans returns the paths that may be plans, from the places that cfg names.
func (w *Worktree) Plans(cfg *config.Config) []string {
	return dialect.Find(w.tree, slices.Collect(maps.Keys(w.tree.Kinds)), cfg.Plans)
}
