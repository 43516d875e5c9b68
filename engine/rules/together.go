package rules

import (
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/engine/dialect"
	"planlane/engine/plan"
	"planlane/engine/plan/scope"
)

// repository is what the plans of one tree share, their allowance of work included.
type repository struct {
	tree       *plan.Tree
	layout     *scope.Layout
	submodules map[scope.Pattern]string
	lfs        *lfsPaths
}

func newRepository(tree *plan.Tree) *repository {
	return &repository{tree: tree, layout: layoutOf(tree), submodules: submodulesOf(tree), lfs: newLFSPaths(tree)}
}

// CheckAll loads and checks the plans of one pull request, under limits that
// they share. It returns a report for each path. fetch is as for plan.Load.
// Past a limit the error is a plan.LimitError, except that a lone plan's report
// says so where the fault has a line.
func CheckAll(tree *plan.Tree, paths []string, cfg *config.Config, fetch func(paths []string) error) ([]*plan.Report, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	fetch = withinLoadLimit(tree, fetch)
	// A few symlinks and attributes come with the plans, and so cost no further request.
	few := fewUnread(tree)
	plans, err := dialect.ReadAll(tree, paths, func(wanted []string) error {
		wanted = plan.Distinct(slices.Concat(wanted, few))
		few = nil
		return fetch(wanted)
	})
	if err != nil {
		return nil, err
	}
	repo := newRepository(tree)
	if err := plan.Load(tree, func() []string { return repo.wants(plans, cfg) }, fetch); err != nil {
		return nil, err
	}
	reports := make([]*plan.Report, len(plans))
	for i, p := range plans {
		reports[i] = repo.check(p, cfg)
		offerPlanner(reports[i], plans, cfg)
		if len(plans) > 1 && repo.layout.Spent() > scope.MaxSteps {
			return nil, plan.LimitError(p.Path + ", with any plans before it: " + scope.ErrTooComplex.Error())
		}
	}
	for _, p := range plans {
		p.Large = p.Large || repo.layout.Spent() > scope.MaxSteps/plan.LargeShare
	}
	return reports, nil
}

// maxRounds bounds the requests for files. Each symlink of a chain takes one.
const maxRounds = 16

func withinLoadLimit(tree *plan.Tree, fetch func(paths []string) error) func(paths []string) error {
	var loaded, rounds int
	return func(paths []string) error {
		rounds++
		if rounds > maxRounds {
			return plan.LimitError("the plans' paths lead through too long a chain of symlinks")
		}
		if err := fetch(paths); err != nil {
			return err
		}
		for _, name := range paths {
			loaded += len(tree.Content[name])
		}
		if loaded > plan.MaxLoadedBytes {
			return plan.ErrTooMuchToLoad
		}
		return nil
	}
}

// fewFiles cost less to load than it costs to work out which of them matter.
const fewFiles = 32

// fewUnread returns the symlinks and git attributes that are not loaded, unless they are many.
func fewUnread(tree *plan.Tree) []string {
	if unread := unreadSettings(tree); len(unread) <= fewFiles {
		return unread
	}
	return nil
}

func unreadSettings(tree *plan.Tree) []string {
	var unread []string
	for name, kind := range tree.Kinds {
		isAttributes := kind == plan.File && (name == attributesFile || strings.HasSuffix(name, "/"+attributesFile))
		if kind != plan.Symlink && !isAttributes {
			continue
		}
		if _, loaded := tree.Content[name]; !loaded {
			unread = append(unread, name)
		}
	}
	slices.Sort(unread)
	return unread
}

// wants returns the symlinks and git attributes that the plans' scopes meet, and that are not loaded.
func (r *repository) wants(plans []*plan.Plan, cfg *config.Config) []string {
	if unread := unreadSettings(r.tree); len(unread) <= fewFiles {
		return unread
	}
	for _, p := range plans {
		r.resolveScopes(p, cfg)
	}
	return append(r.layout.Unread(), unreadAttributes(r.tree, plans)...)
}
