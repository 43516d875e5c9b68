package cli

import (
	"fmt"
	"io"
	"os"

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
