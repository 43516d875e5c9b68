package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine/escape"
	"planlane/engine/ledger"
	"planlane/engine/plan"
	"planlane/engine/run"
	"planlane/engine/state"
	"planlane/internal/agent/review"
	"planlane/internal/worktree"
)

type reviewOptions struct {
	paths  []string
	config string
	diff   string
	format string
	write  bool
}

func newReviewCommand() *cobra.Command {
	var options reviewOptions
	command := &cobra.Command{
		Use:   "review [PLAN]",
		Short: "Have the configured reviewers judge a plan or a diff",
		Long: `Ask each reviewer, side by side and read-only, to review a plan. With no PLAN,
the repository's only plan is reviewed. With --diff, they review the changes
since that branch, new files included, against PLAN if one is given.

A finding on a plan is for a person, or is advice for the agent of one lane.
Advice does not fail the review.

Where a plan does not say what its lanes wait for, the reviewers do, and their
order is printed. --write puts it into the plan, in the format's own words.

Exit codes: 0 the review passed; 1 it did not; 2 wrong usage, a bad config,
nothing that can be reviewed, or an order that could not be written.`,
		Example: "  planlane review docs/plans/coupons.md\n  planlane review --diff main",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			options.paths = args
			return runReview(command.Context(), command.OutOrStdout(), options)
		},
	}
	command.Flags().StringVar(&options.config, "config", "", "config `file` to use in place of the repository's")
	command.Flags().StringVar(&options.diff, "diff", "", "review the changes since this `branch` or commit")
	command.Flags().BoolVar(&options.write, "write", false, "put the reviewers' order into the plan")
	addFormatFlag(command, &options.format, "text", "markdown", "json")
	return command
}

func runReview(ctx context.Context, out io.Writer, options reviewOptions) error {
	if options.write && options.diff != "" {
		return errors.New("--write puts the order of a plan's review into the plan, and --diff reviews a change\n  give one of the two")
	}
	repository, cfg, err := openWithConfig(options.config)
	if err != nil {
		return err
	}
	if len(cfg.Classes.Reviewers) == 0 {
		return errors.New("no reviewers are selected, and none is a default\n  set classes.reviewers in " + config.Path)
	}
	var subject review.Subject
	if options.diff == "" || len(options.paths) > 0 {
		if subject, err = planToReview(repository, cfg, options.paths); err != nil {
			return err
		}
	}
	if options.diff != "" {
		if subject.Diff, err = diffToReview(repository, options); err != nil {
			return err
		}
	}
	if err := subject.Check(); err != nil {
		return err
	}
	if subject.Guidelines, err = readGuidelines(repository); err != nil {
		return err
	}

	ctx, stop := interruptible(ctx)
	defer stop()
	fmt.Fprintf(os.Stderr, "Asking %s.\n", strings.Join(cfg.Classes.Reviewers, ", "))
	task, release, err := localTask(ctx, repository, cfg, cfg.Classes.Reviewers, os.Stderr)
	defer release()
	if err != nil {
		return err
	}
	task.Budget = run.FullBudget(cfg)
	done := showProgress(os.Stderr, "Waiting for the reviewers")
	verdict := state.JudgeReview(cfg, review.Run(ctx, cfg, cfg.Classes.Reviewers, subject, task), nil)
	done()
	var reordered *plan.Report
	if options.diff == "" {
		reordered = reviewersOrder(verdict, subject.Report, cfg)
	}
	if err := printReview(out, options.format, verdict, reordered); err != nil {
		return err
	}
	if options.write {
		outcome, err := writeOrder(repository, cfg, subject, verdict, reordered)
		if err != nil {
			return fmt.Errorf("%s: the order was not written: %w", subject.PlanPath, err)
		}
		fmt.Fprintln(os.Stderr, escape.LogLine(subject.PlanPath+": "+outcome))
	}
	if !verdict.Passed {
		return errFailed
	}
	return nil
}

// printReview takes a nil reordered if the reviewers gave no order.
func printReview(out io.Writer, format string, verdict state.ReviewVerdict, reordered *plan.Report) error {
	if format == "json" {
		return checks.WriteObject(out, reviewReport(verdict, reordered))
	}
	text := checks.ReviewText(verdict)
	showOrder := checks.OrderText
	if format == "markdown" {
		text = checks.ReviewMarkdown(verdict, nil)
		showOrder = checks.OrderMarkdown
	}
	if reordered != nil {
		text += showOrder(reordered)
	}
	_, err := io.WriteString(out, text)
	return err
}

func planToReview(repository *worktree.Worktree, cfg *config.Config, paths []string) (review.Subject, error) {
	reports, err := plansToWorkOn(repository, cfg, paths)
	switch {
	case err != nil:
		return review.Subject{}, err
	case len(reports) == 0 || reports[0].Status == plan.NotAPlan:
		return review.Subject{}, errors.New("there is no plan to review\n  name a plan, or review a change with --diff BRANCH")
	case len(reports) > 1:
		return review.Subject{}, fmt.Errorf("there are %d plans\n  name one, as in `planlane review %s`", len(reports), reports[0].Plan.Path)
	case reports[0].Status == plan.Invalid:
		return review.Subject{}, fmt.Errorf("%s has errors, so no reviewer was paid\n  see them with `planlane check %[1]s`", reports[0].Plan.Path)
	}
	return review.PlanSubject(reports[0], repository.Tree()), nil
}

// readGuidelines reads the default branch, since the work tree's copy may be part of what is under review.
func readGuidelines(repository *worktree.Worktree) (string, error) {
	commit := repository.DefaultBranch()
	if commit == "" {
		return "", nil
	}
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		text, err := repository.FileAt(commit, name)
		if err != nil {
			return "", fmt.Errorf("the default branch's %s cannot be read: %w", name, err)
		}
		if strings.TrimSpace(text) != "" {
			return text, nil
		}
	}
	return "", nil
}

func diffToReview(repository *worktree.Worktree, options reviewOptions) (string, error) {
	changed, err := repository.Diff(options.diff)
	if err == nil && changed == "" {
		err = fmt.Errorf("nothing has changed since %s\n  give the branch that the change will be merged into", options.diff)
	}
	return changed, err
}

// reviewJSON is a published format. Its lists are never null.
type reviewJSON struct {
	SchemaVersion int             `json:"schema_version"`
	Passed        bool            `json:"passed"`
	Reason        string          `json:"reason"`
	Families      []string        `json:"families"`
	Answers       []ledger.Answer `json:"answers"`
	Findings      []state.Finding `json:"findings"`
	// Order is left out if the reviewers gave none.
	Order *checks.OrderJSON `json:"order,omitempty"`
}

func reviewReport(v state.ReviewVerdict, reordered *plan.Report) reviewJSON {
	report := reviewJSON{1, v.Passed, v.Reason, append([]string{}, v.Families...), v.Answers, v.Findings, nil}
	if reordered != nil {
		report.Order = checks.NewOrderJSON(reordered)
	}
	return report
}
