package reconcile

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"planlane/catalog/config"
	"planlane/engine"
	"planlane/engine/dialect"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/engine/state"
)

// loadNamed reads the plans that maintainers have named, which the pull request may leave unchanged.
func (v *view) loadNamed() (err error) {
	defer Recover(&err)
	s := v.snapshot
	names := distinct(engine.UsedPaths(s))
	if len(names) == 0 {
		return nil
	}
	key := v.loader.key("named", fmt.Sprintf("%v %s %q", s.Head, v.content.settings, names))
	c, found := cached[*content](v.loader.cache, key)
	if !found {
		if c, err = v.loader.withNamed(v.content, names, s.Config); err != nil {
			return err
		}
		v.loader.cache.put(key, c, c.size())
	}
	v.content = c
	s.Tree = c.tree
	s.Named = c.named
	return nil
}

// withNamed returns a copy of the content that also has these plans, each under its name and its own path.
func (l *loader) withNamed(shared *content, names []string, cfg *config.Config) (*content, error) {
	c := *shared
	c.tree = &plan.Tree{Kinds: shared.tree.Kinds, Content: maps.Clone(shared.tree.Content)}
	c.named = map[string]state.NamedPlan{}
	for _, name := range names {
		named, err := l.readNamed(&c, path.Clean(name), cfg)
		// A plan that is past the limits counts as none, or one command would leave the pull request unreadable.
		if _, past := errors.AsType[plan.LimitError](err); err != nil && !past {
			return nil, err
		}
		if err == nil && named.Report != nil {
			c.named[name] = named
			c.named[named.Report.Plan.Path] = named
		}
	}
	return &c, nil
}

func (l *loader) readNamed(c *content, name string, cfg *config.Config) (named state.NamedPlan, err error) {
	// The name may be that of one of the plan's files.
	if owners := dialect.Find(c.tree, []string{name}, cfg.Plans); len(owners) > 0 && !slices.Contains(owners, name) {
		name = owners[0]
	}
	if !canBePlan(c.tree, name) {
		return named, nil
	}
	if named.Report = state.PlanAt(c.plans, name); named.Report == nil {
		reports, err := rules.CheckAll(c.tree, []string{name}, cfg, l.fetcher(c.tree, c.listing, c.head.Commit))
		if err != nil || reports[0].Status == plan.NotAPlan {
			return named, err
		}
		named.Report = reports[0]
	}
	named.OnBase, err = l.planAt(c.head.MergeBase, name)
	return named, err
}

// planAt returns the plan as a commit has it, or nil.
func (l *loader) planAt(commit, name string) (*plan.Plan, error) {
	listing, err := l.tree(commit)()
	if err != nil {
		return nil, err
	}
	tree := newTree(listing)
	if !canBePlan(tree, name) {
		return nil, nil
	}
	plans, err := dialect.ReadAll(tree, []string{name}, l.fetcher(tree, listing, commit))
	if err != nil || len(plans[0].Lanes) == 0 {
		return nil, err
	}
	return plans[0], nil
}

func canBePlan(tree *plan.Tree, name string) bool {
	return tree.Kinds[name] == plan.File || dialect.IsPlanFolder(tree, name)
}
