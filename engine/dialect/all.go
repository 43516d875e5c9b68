package dialect

import (
	"fmt"

	"planlane/engine/plan"
)

// ReadAll loads and reads the plans of one pull request, under limits that they
// share. fetch is as for plan.Load. Past a limit the error is a plan.LimitError,
// except that a lone plan comes back as Oversized where the fault has a line.
func ReadAll(tree *plan.Tree, names []string, fetch func(paths []string) error) ([]*plan.Plan, error) {
	limit := min(plan.MaxPlans, max(plan.MaxPlansTimesFiles/max(len(tree.Kinds), 1), 1))
	if len(names) > limit {
		return nil, plan.LimitError(fmt.Sprintf("%d files may be plans, and the limit in this repository is %d", len(names), limit))
	}
	if err := loadAll(tree, names, fetch); err != nil {
		return nil, err
	}
	used := &usage{}
	plans := make([]*plan.Plan, len(names))
	for i, name := range names {
		plans[i] = readCounting(tree, name, used).plan
		if plans[i].Oversized && len(names) > 1 {
			return nil, pastLimit(plans[i].Findings[0], i)
		}
	}
	isLarge := used.isLarge() || len(names) > max(limit/plan.LargeShare, 1)
	for _, p := range plans {
		p.Large = isLarge
	}
	return plans, nil
}

// IsPlanFolder reports whether the files of a folder are one plan.
func IsPlanFolder(tree *plan.Tree, folder string) bool {
	return locate(tree, folder).folderFormat != nil
}

func pastLimit(finding plan.Finding, plansBefore int) error {
	if plansBefore == 0 {
		return plan.LimitError(finding.Path + ": " + finding.Message)
	}
	return plan.LimitError(fmt.Sprintf("%s, read after %d other plans whose size counts too: %s", finding.Path, plansBefore, finding.Message))
}

// loadAll stops before Wants has to parse more JSON than the limits allow.
func loadAll(tree *plan.Tree, names []string, fetch func(paths []string) error) error {
	wants := func() []string {
		var wanted []string
		for _, name := range names {
			wanted = append(wanted, Wants(tree, name)...)
		}
		return plan.Distinct(wanted)
	}
	var bytes, lines int
	return plan.Load(tree, wants, func(paths []string) error {
		if err := fetch(paths); err != nil {
			return err
		}
		for _, name := range paths {
			bytes += len(tree.Content[name])
			if bytes > plan.MaxLoadedBytes {
				return plan.ErrTooMuchToLoad
			}
			// A lone plan is counted as it is read, where the fault gets a line.
			if len(names) > 1 {
				lines += linesOf(name, tree.Content[name])
			}
		}
		if lines > 2*maxLines {
			return plan.LimitError(fmt.Sprintf("the plans have more than %d lines, list items and JSON values together", maxLines))
		}
		return nil
	})
}
