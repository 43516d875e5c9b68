package cli

import (
	"fmt"
	"os"
	"slices"

	"planlane/catalog/config"
	"planlane/cmd/planlane/internal/install"
	"planlane/engine/escape"
	"planlane/engine/plan"
	"planlane/internal/worktree"
)

// openWith opens the repository around the current directory, and loads its config.
func openWith(load func(*worktree.Worktree) (*config.Config, error)) (*worktree.Worktree, *config.Config, error) {
	repository, err := worktree.Open(".")
	if err != nil {
		return nil, nil, err
	}
	cfg, err := load(repository)
	if err != nil {
		return nil, nil, err
	}
	for _, warning := range cfg.Warnings {
		fmt.Fprintln(os.Stderr, "planlane: warning:", escape.Plain(warning))
	}
	return repository, cfg, nil
}

// openWithConfig is for commands that call models. It takes the config from a file if one is named.
func openWithConfig(name string) (*worktree.Worktree, *config.Config, error) {
	if name == "" {
		return openWith((*worktree.Worktree).TrustedConfig)
	}
	return openWith(func(*worktree.Worktree) (*config.Config, error) {
		content, err := worktree.ReadFile(name, config.MaxBytes)
		if err != nil {
			return nil, err
		}
		return config.LoadFile(name, content)
	})
}

// checkPlans checks the named plans, or with none named, all of the repository's.
func checkPlans(paths []string) (*worktree.Worktree, *config.Config, []*plan.Report, error) {
	repository, cfg, err := openWith((*worktree.Worktree).Config)
	if err != nil {
		return nil, nil, nil, err
	}
	reports, err := repository.CheckPlans(cfg, paths)
	return repository, cfg, reports, err
}

// plansToWorkOn checks the named plans or, with none named, finds those that have lanes.
func plansToWorkOn(repository *worktree.Worktree, cfg *config.Config, paths []string) ([]*plan.Report, error) {
	reports, err := repository.CheckPlans(cfg, paths)
	if len(paths) == 0 {
		reports = slices.DeleteFunc(reports, func(report *plan.Report) bool { return report.Status == plan.NotAPlan })
	}
	return reports, err
}

func openInstallation() (install.Folder, install.Files, error) {
	repository, err := worktree.Open(".")
	if err != nil {
		return "", nil, err
	}
	root := install.Folder(repository.Root)
	files, err := install.ReadFiles(root.Read)
	return root, files, err
}

// refuseOversized fails if a plan was too big to be read.
func refuseOversized(reports []*plan.Report) error {
	for _, report := range reports {
		if report.Plan.Oversized {
			finding := report.Findings[0]
			return fmt.Errorf("%s: %s\n  %s", finding.Path, finding.Message, finding.Next)
		}
	}
	return nil
}
