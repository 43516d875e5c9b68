package rules

import (
	"planlane/catalog/config"
	"planlane/engine/dialect"
	"planlane/engine/plan"
)

// CheckAll loads and checks the plans of one pull request, under limits that
// they share. It returns a report for each path. fetch is as for plan.Load.
// Past a limit the error is a plan.LimitError.
func CheckAll(tree *plan.Tree, paths []string, cfg *config.Config, fetch func(paths []string) error) ([]*plan.Report, error) {
	if _, err := dialect.ReadAll(tree, paths, fetch); err != nil {
		return nil, err
	}
	reports := make([]*plan.Report, len(paths))
	for i, path := range paths {
		wants := func() []string { return Wants(tree, path, cfg) }
		if err := plan.Load(tree, wants, fetch); err != nil {
			return nil, err
		}
		reports[i] = Check(tree, path, cfg)
	}
	return reports, nil
}
