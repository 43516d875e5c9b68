package action

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"planlane/checks"
	"planlane/engine/escape"
	"planlane/engine/plan"
	"planlane/internal/release"
	"planlane/internal/worktree"
)

// check is the plan check alone. It runs none of the repository's code, and writes nothing to GitHub.
func (s *step) check() error {
	input := s.runner.GetInput("strict")
	strict, err := strconv.ParseBool(cmp.Or(input, "false"))
	if err != nil {
		return fmt.Errorf("the input strict is %q; give true or false", input)
	}
	scratch, err := os.MkdirTemp(s.Getenv("RUNNER_TEMP"), "planlane-check-")
	if err != nil {
		return err
	}
	fetched := filepath.Join(scratch, "repository")
	defer os.RemoveAll(fetched)
	repository, err := s.openRepository(fetched)
	if err != nil {
		return err
	}
	cfg, err := repository.Config()
	if err != nil {
		return err
	}
	for _, warning := range cfg.Warnings {
		s.runner.Warningf("%s", escape.LogLine(warning))
	}
	var paths []string
	for line := range strings.Lines(s.runner.GetInput("paths")) {
		if name := strings.TrimSpace(line); name != "" {
			paths = append(paths, filepath.Join(repository.Root, name))
		}
	}
	reports, err := repository.CheckPlans(cfg, paths)
	if err != nil {
		return err
	}
	if err := errors.Join(checks.WriteWorkflowCommands(s.Log, reports), s.saveReports(scratch, reports)); err != nil {
		return err
	}
	s.summary = checks.PlansSummary(repository.Tree(), checks.WithRepairs(repository.Tree(), reports, cfg))
	worst, passes := checks.Worst(reports, strict)
	s.output("verdict", string(worst))
	if !passes {
		return fmt.Errorf("a plan is %s; the annotations and the job's summary say why", worst)
	}
	return nil
}

// openRepository opens the job's checkout if it is at the commit to check, and otherwise
// fetches that commit into dir. A self-hosted runner's workspace may be an earlier job's.
func (s *step) openRepository(dir string) (*worktree.Worktree, error) {
	commit := cmp.Or(s.runner.GetInput("commit"), s.context.SHA)
	if worktree.IsAt(s.context.Workspace, commit) {
		return worktree.Open(s.context.Workspace)
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	if err := worktree.Fetch(dir, s.repositoryURL()+".git", commit, s.runner.GetInput("token")); err != nil {
		return nil, fmt.Errorf("%w; give the job the permission contents: read, or check that commit out first", err)
	}
	return worktree.Open(dir)
}

func (s *step) saveReports(dir string, reports []*plan.Report) error {
	var report, sarif bytes.Buffer
	save := func(output, name string, content *bytes.Buffer) error {
		s.output(output, filepath.Join(dir, name))
		return os.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o600)
	}
	return errors.Join(
		checks.WriteJSON(&report, reports), save("report", "planlane.json", &report),
		checks.WriteSARIF(&sarif, reports, release.Version()), save("sarif", "planlane.sarif", &sarif),
	)
}
