package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/mattn/go-isatty"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine/plan"
	"planlane/internal/worktree"
)

// openRepository opens the repository around the current directory.
func openRepository() (*worktree.Worktree, *config.Config, error) {
	repository, err := worktree.Open(".")
	if err != nil {
		return nil, nil, err
	}
	cfg, err := repository.Config()
	if err != nil {
		return nil, nil, err
	}
	for _, warning := range cfg.Warnings {
		fmt.Fprintln(os.Stderr, "planlane: warning:", checks.Plain(warning))
	}
	return repository, cfg, nil
}

// checkPlans checks the plans at these paths, or with none, every plan in the
// repository. A directory that is not itself a plan stands for the plans in it.
func checkPlans(repository *worktree.Worktree, cfg *config.Config, paths []string) ([]*plan.Report, error) {
	if len(paths) == 0 {
		return checkPlansIn(repository, cfg, ".")
	}
	var reports []*plan.Report
	for _, given := range paths {
		name, err := repository.Rel(given)
		if err != nil {
			return nil, err
		}
		report, err := repository.Check(name, cfg)
		if err != nil {
			return nil, err
		}
		var inside []*plan.Report
		if report.Status == plan.NotAPlan && repository.Tree().Kinds[name] == 0 {
			if inside, err = checkPlansIn(repository, cfg, name); err != nil {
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

func checkPlansIn(repository *worktree.Worktree, cfg *config.Config, dir string) ([]*plan.Report, error) {
	var reports []*plan.Report
	for _, name := range repository.Plans(cfg) {
		if dir != "." && !strings.HasPrefix(name, dir+"/") {
			continue
		}
		report, err := repository.Check(name, cfg)
		if err != nil {
			return nil, err
		}
		if report.Status != plan.NotAPlan {
			reports = append(reports, report)
		}
	}
	return reports, nil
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

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}
