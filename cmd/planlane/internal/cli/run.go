package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/cmd/planlane/internal/local"
	"planlane/engine/command"
	"planlane/engine/plan"
	"planlane/internal/worktree"
)

type runOptions struct {
	args       []string
	config     string
	executor   string
	format     string
	yes        bool
	unconfined bool
	rehearse   bool
	timeout    time.Duration
	// answers holds the values of each of answerFlags.
	answers [len(answerFlags)][]string
}

// answerFlags give the comment commands of the same names.
var answerFlags = [...]struct {
	verb  command.Verb
	usage string
}{
	{command.Allow, "let a lane write more: '`LANE PATH...`'"},
	{command.Retry, "run a lane again, or try once more to fix a finding: '`LANE [GUIDANCE]`'"},
	{command.Skip, "leave a lane out: '`LANE [REASON]`'"},
	{command.Done, "tick a lane that a person did: '`LANE [REASON]`'"},
	{command.Waive, "accept a review finding: '`FINDING [REASON]`'"},
}

func newRunCommand() *cobra.Command {
	var options runOptions
	cmd := &cobra.Command{
		Use:   "run [PLAN] [LANE...]",
		Short: "Carry out a plan on this machine",
		Long: `Have agents carry out a plan's lanes, or only those named. It shows the waves,
the models, the commands and the most that it can cost, and asks first.

Each job works in a checkout of its own, made from HEAD. Waves land as commits
on the branch planlane/NAME. Your work tree, index and current branch stay as
they are, and nothing is pushed. After any stop, the same command resumes.

Exit codes: 0 done; 1 stopped; 2 wrong usage, or it could not start.`,
		Example: "  planlane run\n  planlane run --rehearse\n  planlane run docs/plans/coupons.md 1 2\n  planlane run --yes --retry '2 Round half up.' --skip 5",
		RunE: func(cmd *cobra.Command, args []string) error {
			options.args = args
			if options.rehearse {
				return runRehearsal(cmd.Context(), cmd.OutOrStdout(), options)
			}
			if options.timeout != 0 {
				return errors.New("--timeout is only for --rehearse\n  a run's limit is `budget.timeout` in the config")
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			err := runRun(ctx, cmd.OutOrStdout(), options)
			if err != nil && ctx.Err() != nil {
				// Whatever was cut short, the run has only stopped.
				return errFailed
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&options.yes, "yes", "y", false, "start without asking")
	flags.BoolVar(&options.unconfined, "unconfined", false, "agree that agents or commands run outside the jail, where they must")
	flags.StringVar(&options.executor, "executor", "", "the `model` that runs the lanes, in place of the config's")
	flags.StringVar(&options.config, "config", "", "config `file` to use in place of the repository's")
	flags.BoolVar(&options.rehearse, "rehearse", false, "call no model, and try the set-up and verify commands in the jail")
	flags.DurationVar(&options.timeout, "timeout", 0, "with --rehearse: the `time` that the set-up, or one command, may take (default 10m)")
	for i, flag := range answerFlags {
		flags.StringArrayVar(&options.answers[i], string(flag.verb), nil, flag.usage)
		cmd.MarkFlagsMutuallyExclusive("rehearse", string(flag.verb))
	}
	addFormatFlag(cmd, &options.format, "text", "json")
	return cmd
}

func runRun(ctx context.Context, out io.Writer, options runOptions) error {
	person := newRunPrompter(ctx)
	// With JSON, standard output holds nothing else.
	text := out
	if options.format == "json" {
		text = os.Stderr
	}

	answers, err := options.parseAnswers()
	if err != nil {
		return err
	}
	repository, cfg, err := openWithConfig(options.config)
	if err != nil {
		return err
	}
	report, lanes, err := planToRun(repository, cfg, options.args)
	if err != nil {
		return err
	}
	if err := chooseExecutor(cfg, options, person); err != nil {
		return err
	}
	host, err := local.Open(ctx, repository, cfg, report)
	if err != nil {
		return err
	}
	defer host.Close()
	if report, tree := host.Plan(); report.Status != plan.Ready {
		return showUnready(out, options.format, report, tree, cfg)
	}
	proposal, err := host.Propose(ctx, local.Request{Lanes: lanes, Answers: answers})
	if err != nil {
		return err
	}
	if err := getConsent(text, proposal, options, person); err != nil {
		return err
	}

	display := newDisplay(options.format)
	colour := isCapableTerminal(text) && display.Colour
	outcome := proposal.Run(ctx, display)
	for {
		fmt.Fprint(text, outcome.Text(widthOf(text), colour))
		if !person.present() || options.format == "json" {
			break
		}
		commands := askHowToGoOn(outcome.Choices, person)
		if commands == nil {
			break
		}
		outcome = outcome.GoOn(ctx, display, commands)
	}
	fmt.Fprint(text, outcome.NextStep())
	if options.format == "json" {
		err = checks.WriteObject(out, outcome.Report())
	}
	if err == nil && !outcome.Done {
		return errFailed
	}
	return err
}

// newDisplay shows progress on standard error.
func newDisplay(format string) local.Display {
	display := local.Display{Out: os.Stderr, Live: format == "text" && isCapableTerminal(os.Stderr), Colour: os.Getenv("NO_COLOR") == ""}
	if isTerminal(os.Stdin) {
		display.Keys = os.Stdin
	}
	return display
}

func (o runOptions) parseAnswers() (answers []command.Command, err error) {
	for i, flag := range answerFlags {
		for _, value := range o.answers[i] {
			line := string(flag.verb) + " " + value
			answer := command.ParseLine(line)
			if answer.Problem != "" && answer.Verb != command.Allow && answer.Verb != command.Retry && onlyAName.MatchString(value) {
				answer = command.ParseLine(line + " " + local.NoReason)
			}
			if answer.Problem != "" {
				return nil, fmt.Errorf("--%s %q cannot be read\n  %s", flag.verb, value, answer.Problem)
			}
			answers = append(answers, answer)
		}
	}
	return answers, nil
}

var (
	onlyAName = regexp.MustCompile(`^\s*(\S+|"[^"]+")\s*$`)
	// A lane's id has no slash, and no letters after a dot.
	looksLikePath = regexp.MustCompile(`[/\\]|\.\pL+$`)
)

var errNoPlan = errors.New("there is no plan to run\n  name one, or have one written with `planlane plan GOAL`")

// planToRun takes the first argument for the plan if it could be one, and all others for lanes.
func planToRun(repository *worktree.Worktree, cfg *config.Config, args []string) (_ *plan.Report, lanes []string, _ error) {
	var paths []string
	lanes = args
	if len(args) > 0 {
		if _, err := os.Stat(args[0]); err == nil || looksLikePath.MatchString(args[0]) {
			paths = args[:1]
			lanes = args[1:]
		}
	}
	reports, err := plansToWorkOn(repository, cfg, paths)
	if err != nil {
		return nil, nil, err
	}
	if len(reports) > 1 {
		unfinished := slices.DeleteFunc(slices.Clone(reports), func(r *plan.Report) bool { return r.Status == plan.Ready && len(r.Waves) == 0 })
		if len(unfinished) > 0 {
			reports = unfinished
		}
	}
	switch {
	case len(reports) == 0:
		return nil, nil, errNoPlan
	case len(reports) > 1:
		return nil, nil, fmt.Errorf("there are %d plans\n  name one, as in `planlane run %s`", len(reports), reports[0].Plan.Path)
	case reports[0].Status == plan.NotAPlan:
		return nil, nil, fmt.Errorf("%s has no lanes\n  `planlane check %[1]s` says why", reports[0].Plan.Path)
	}
	return reports[0], lanes, refuseOversized(reports)
}

// showUnready shows what `planlane check` would of a plan that cannot run.
func showUnready(out io.Writer, format string, report *plan.Report, tree *plan.Tree, cfg *config.Config) error {
	reports := []*plan.Report{report}
	if err := checks.WriteText(os.Stderr, tree, checks.WithRepairs(tree, reports, cfg), false); err != nil {
		return err
	}
	reason := "Nothing was run, as the plan is " + string(report.Status) + "."
	if format == "json" {
		return errors.Join(errFailed, checks.WriteObject(out, local.NotStarted(report.Plan.Path, reason)))
	}
	fmt.Fprintln(out, reason)
	return errFailed
}
