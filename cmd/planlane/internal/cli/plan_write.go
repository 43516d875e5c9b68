package cli

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/planning"
	"planlane/engine/run"
	"planlane/internal/agent/harness"
	"planlane/internal/agent/planner"
	"planlane/internal/agent/planner/native"
	"planlane/internal/job"
	"planlane/internal/worktree"
)

func writePlan(ctx context.Context, repository *worktree.Worktree, cfg *config.Config, assignment planning.Assignment, options planOptions) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	tree := repository.Tree()
	// The planner's callbacks replace these: done ends the progress line, and release removes the copy of the checkout.
	done := func() {}
	release := func() {}
	defer func() { release() }()
	outcome, err := planner.Run(ctx, planner.Request{
		Assignment: assignment, Config: cfg, Host: localHost(repository.Root, cfg), Budget: run.FullBudget(cfg),
		Tree: tree, Fetch: repository.Load, Commit: repository.Head(), ChangedSince: repository.ChangedSince,
		Prepare: func(ctx context.Context, model catalog.Model) (task harness.Task, err error) {
			task, release, err = localTask(ctx, repository, cfg, []string{model.Key}, options.messages)
			return task, err
		},
		Confine: func(ctx context.Context, _ catalog.Model) (sandbox *native.Sandbox, err error) {
			if err := loadNativeFiles(repository); err != nil {
				return nil, err
			}
			sandbox, release, err = job.Confine(ctx, job.Lane, cfg, repository.Root, filesToCopy(tree), options.messages)
			return sandbox, err
		},
		Log: func(format string, arguments ...any) {
			done()
			fmt.Fprintln(options.messages, escape.LogLine(fmt.Sprintf(format, arguments...)))
			done = showProgress(options.messages, "Waiting for the planner")
		},
	})
	done()
	if err != nil {
		return err
	}
	if err := repository.Save(outcome.Changes); err != nil {
		return err
	}
	return showOutcome(repository, outcome, options)
}

// loadNativeFiles lists and loads the native planners' own files, which git often ignores.
func loadNativeFiles(repository *worktree.Worktree) error {
	folders := []string{planning.Plans(config.OMO), planning.Plans(config.OMH), planning.Drafts}
	for _, folder := range folders {
		if err := repository.Include(folder); err != nil {
			return err
		}
	}
	return repository.Load(slices.DeleteFunc(filesToCopy(repository.Tree()), func(name string) bool {
		return path.Ext(name) != ".md" || !slices.Contains(folders, path.Dir(name)+"/")
	}))
}

// filesToCopy are the listed files that lie inside the repository.
func filesToCopy(tree *plan.Tree) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tree.Kinds)), func(name string) bool { return !fs.ValidPath(name) })
}

// planJSON is a published format. Its lists are never null.
type planJSON struct {
	SchemaVersion int          `json:"schema_version"`
	Path          string       `json:"path"`
	Status        plan.Status  `json:"status"`
	Written       []string     `json:"written"`
	Blockers      []string     `json:"blockers"`
	Repairs       int          `json:"repairs"`
	Route         native.Route `json:"route"`
	Usage         ledger.Usage `json:"usage"`
}

func showOutcome(repository *worktree.Worktree, outcome planner.Outcome, options planOptions) error {
	after, err := worktree.Open(repository.Root)
	if err != nil {
		return err
	}
	report := outcome.Report
	result := planJSON{1, report.Plan.Path, report.Status, nil, []string{}, outcome.Repairs, outcome.Route, outcome.Usage}
	for _, change := range outcome.Changes {
		result.Written = append(result.Written, change.Path)
		note := "."
		if after.Tree().Kinds[change.Path] == 0 {
			note = ", which git ignores. The plan needs it, so add it with `git add --force`."
		}
		fmt.Fprintln(options.messages, escape.LogLine("Wrote "+change.Path+note))
	}
	for _, finding := range planner.Blockers(report) {
		result.Blockers = append(result.Blockers, finding.Message)
	}
	if options.format == "json" {
		err = checks.WriteObject(options.out, result)
	} else {
		err = checks.WriteText(options.out, repository.Tree(), []checks.CheckedPlan{{Report: report}}, false)
	}
	if err == nil && report.Status != plan.Ready {
		return errFailed
	}
	fmt.Fprintln(options.messages, escape.LogLine("Nothing has run. Next: `planlane review "+report.Plan.Path+"` from the repository's root, or open a pull request with it."))
	return err
}
