package worktree

import (
	"errors"
	"fmt"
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
	reports, err := w.checkAll([]string{name}, cfg)
	if err != nil {
		return nil, err
	}
	return reports[0], nil
}

func (w *Worktree) checkAll(names []string, cfg *config.Config) ([]*plan.Report, error) {
	reports, err := rules.CheckAll(w.tree, names, cfg, w.loadWithinLimit)
	if _, pastLimit := errors.AsType[plan.LimitError](err); pastLimit {
		return nil, fmt.Errorf("%w\n  name fewer or smaller plans, or narrow `plans:` in the config", err)
	}
	return reports, err
}

// loadWithinLimit stops as soon as the limit is passed, so that the rest is never in memory.
func (w *Worktree) loadWithinLimit(names []string) error {
	size := 0
	for _, name := range names {
		if err := w.Load([]string{name}); err != nil {
			return err
		}
		size += len(w.tree.Content[name])
		if size > plan.MaxLoadedBytes {
			return plan.ErrTooMuchToLoad
		}
	}
	return nil
}

// CheckPlans checks the plans at paths that a user gave, or with none, every plan
// in the repository. A directory that is not itself a plan stands for the plans in it.
func (w *Worktree) CheckPlans(cfg *config.Config, paths []string) ([]*plan.Report, error) {
	names, given, err := w.candidates(cfg, paths)
	if err != nil {
		return nil, err
	}
	reports, err := w.checkAll(names, cfg)
	if err != nil {
		return nil, err
	}
	isGiven := map[*plan.Report]bool{}
	for i, report := range reports {
		isGiven[report] = given[names[i]]
	}
	// A search passes over other files, and over those that a plan was made from.
	isFound := map[*plan.Report]bool{}
	for _, report := range rules.WithoutBound(slices.Clone(reports)) {
		isFound[report] = report.Status != plan.NotAPlan || len(report.Findings) > 0
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(reports, func(report *plan.Report) bool {
		if seen[report.Plan.Path] || !isGiven[report] && !isFound[report] {
			return true
		}
		seen[report.Plan.Path] = true
		return false
	}), nil
}

// candidates returns the paths to check, and those of them that the user named.
func (w *Worktree) candidates(cfg *config.Config, paths []string) (names []string, given map[string]bool, err error) {
	if len(paths) == 0 {
		return w.Plans(cfg), nil, nil
	}
	given = map[string]bool{}
	for _, path := range paths {
		name, err := w.Rel(path)
		if err != nil {
			return nil, nil, err
		}
		inside := w.plansIn(name, cfg)
		if len(inside) == 0 {
			inside = []string{name}
			given[name] = true
		}
		names = append(names, inside...)
	}
	return plan.Distinct(names), given, nil
}

// plansIn returns what may be plans below a directory that is not itself one.
func (w *Worktree) plansIn(dir string, cfg *config.Config) []string {
	if w.tree.Kinds[dir] != 0 || dialect.IsPlanFolder(w.tree, dir) {
		return nil
	}
	return slices.DeleteFunc(w.Plans(cfg), func(name string) bool { return dir != "." && !strings.HasPrefix(name, dir+"/") })
}

// Plans returns the paths that may be plans, from the places that cfg names.
func (w *Worktree) Plans(cfg *config.Config) []string {
	return dialect.Find(w.tree, slices.Collect(maps.Keys(w.tree.Kinds)), cfg.Plans)
}
