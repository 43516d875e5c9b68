package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planlane/catalog/config"
	"planlane/cmd/planlane/internal/install"
	"planlane/engine/escape"
	"planlane/engine/plan"
	"planlane/internal/worktree"
)

// openRepository opens the repository around the current directory.
func openRepository() (*worktree.Worktree, *config.Config, error) {
	return openWith((*worktree.Worktree).Config)
}

func openWith(load func(*worktree.Worktree) (*config.Config, error)) (*worktree.Worktree, *config.Config, error) {
	repository, err := worktree.Open(".")
	if err != nil {
		return nil, nil, err
	}
	cfg, err := load(repository)
	if err != nil {
		return nil, nil, err
	}
	warn(cfg)
	return repository, cfg, nil
}

// openWithConfig is openRepository for commands that call models. It takes the
// config from a file if one is named, and reads a .json file as thunderkit's.
func openWithConfig(name string) (*worktree.Worktree, *config.Config, error) {
	if name == "" {
		return openWith((*worktree.Worktree).TrustedConfig)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	planlaneYML, err := io.ReadAll(io.LimitReader(file, config.MaxBytes+1))
	if err != nil {
		return nil, nil, err
	}
	var thunderkitJSON []byte
	if strings.EqualFold(filepath.Ext(name), ".json") {
		planlaneYML, thunderkitJSON = nil, planlaneYML
	}
	cfg, err := config.Load(planlaneYML, thunderkitJSON)
	if fault, ok := errors.AsType[*config.Error](err); ok {
		fault.Path = name
		return nil, nil, fault
	}
	for i, warning := range cfg.Warnings {
		cfg.Warnings[i] = strings.Replace(warning, config.ThunderkitPath, name, 1)
	}
	warn(cfg)
	repository, err := worktree.Open(".")
	return repository, cfg, err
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

func warn(cfg *config.Config) {
	for _, warning := range cfg.Warnings {
		fmt.Fprintln(os.Stderr, "planlane: warning:", escape.Plain(warning))
	}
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
