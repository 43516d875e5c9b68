package dialect

import (
	"fmt"

	"planlane/engine/plan"
)

// ReadAll loads and reads the plans of one pull request, under limits that they
// share. fetch is as for plan.Load. Past a limit the error is a plan.LimitError.
func ReadAll(tree *plan.Tree, names []string, fetch func(paths []string) error) ([]*plan.Plan, error) {
	if len(names) > plan.MaxPlans {
		return nil, plan.LimitError(fmt.Sprintf("%d files may be plans, and the limit is %d", len(names), plan.MaxPlans))
	}
	wants := func() []string {
		var wanted []string
		for _, name := range names {
			wanted = append(wanted, Wants(tree, name)...)
		}
		return wanted
	}
	if err := plan.Load(tree, wants, fetch); err != nil {
		return nil, err
	}
	plans := make([]*plan.Plan, len(names))
	for i, name := range names {
		plans[i] = Read(tree, name)
	}
	return plans, nil
}
