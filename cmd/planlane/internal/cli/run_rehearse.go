package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/cmd/planlane/internal/rehearse"
	"planlane/engine/escape"
	"planlane/engine/plan"
	"planlane/engine/wording"
	"planlane/internal/job/jail"
	"planlane/internal/worktree"
)

// rehearsalTimeout is shorter than a job's, because a person is waiting.
const rehearsalTimeout = 10 * time.Minute

func runRehearsal(ctx context.Context, out io.Writer, options runOptions) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	if options.timeout < 0 {
		return errors.New("--timeout cannot be negative\n  give a time such as 90s or 20m")
	}
	repository, cfg, err := openWithConfig(options.config)
	if err != nil {
		return err
	}
	report, lanes, err := planToRehearse(repository, cfg, options.args)
	if err != nil {
		return err
	}
	if report == nil && len(cfg.Setup)+len(cfg.Verify) == 0 {
		return errors.New("there is nothing to rehearse\n  add your test commands under `verify:` in " + config.Path + ", or write a PLAN.md")
	}
	if obstacle := jail.Obstacle(); obstacle != "" && cfg.Jail != config.JailNone {
		if !options.unconfined {
			return fmt.Errorf("the jail cannot start: %s\n  add --unconfined to run the commands with all your own rights; refused hosts then go unnoticed", obstacle)
		}
		cfg.Jail = config.JailNone
	}
	if changed, _ := repository.ChangedSince("HEAD"); len(changed) > 0 {
		fmt.Fprintln(os.Stderr, "planlane: warning: the commands run on HEAD, without your changes to", escape.LogLine(wording.List(changed)))
	}

	timeout := cmp.Or(options.timeout, min(cfg.Budget.Timeout, rehearsalTimeout))
	result, err := rehearse.Run(ctx, repository, rehearse.Options{Config: cfg, Plan: report, Lanes: lanes, Timeout: timeout, Log: os.Stderr})
	if err != nil {
		return err
	}
	if options.format == "json" {
		err = checks.WriteObject(out, result)
	} else {
		_, err = io.WriteString(out, result.Text())
	}
	if err == nil && !result.Passed {
		return errFailed
	}
	return err
}

// planToRehearse is planToRun, but with no argument it takes no plan unless there is just one.
func planToRehearse(repository *worktree.Worktree, cfg *config.Config, args []string) (*plan.Report, []string, error) {
	report, lanes, err := planToRun(repository, cfg, args)
	switch {
	case err != nil && len(args) == 0:
		if !errors.Is(err, errNoPlan) {
			fmt.Fprintln(os.Stderr, "planlane: warning: only the config is rehearsed, as", escape.Plain(err.Error()))
		}
		return nil, nil, nil
	case err != nil:
		return nil, nil, err
	case report.Status == plan.Invalid:
		return nil, nil, fmt.Errorf("%s is invalid, so its commands are not known\n  `planlane check %[1]s` says why", report.Plan.Path)
	}
	if report.Status == plan.Blocked {
		fmt.Fprintf(os.Stderr, "planlane: warning: %s is blocked; `planlane check` says why\n", escape.LogLine(report.Plan.Path))
	}
	known := report.Plan.LanesByID()
	if at := slices.IndexFunc(lanes, func(id string) bool { return known[id] == nil }); at >= 0 {
		return nil, nil, fmt.Errorf("%s has no lane %q\n  `planlane check %[1]s` lists them", report.Plan.Path, lanes[at])
	}
	return report, lanes, nil
}
