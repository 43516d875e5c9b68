package cli

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine/escape"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/internal/worktree"
)

type fixOptions struct {
	paths []string
	write bool
	// out gets only the diff, so that it can be piped to git apply.
	out, messages io.Writer
}

func newFixCommand() *cobra.Command {
	var options fixOptions
	command := &cobra.Command{
		Use:   "fix [PATH]",
		Short: "Separate lanes that are declared parallel but write the same path",
		Long: `Separate lanes that overlap: move one to a later wave, or remove its [P] mark.
Print the diff. Nothing is changed without --write.

Exit codes: 0 no errors remain after the repair; 1 there is no safe repair, or
other errors remain; 2 wrong usage, a bad config, or a file that is unreadable
or too big.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			options.paths = args
			options.out = command.OutOrStdout()
			options.messages = command.ErrOrStderr()
			return runFix(options)
		},
	}
	command.Flags().BoolVar(&options.write, "write", false, "apply the diff")
	return command
}

func runFix(options fixOptions) error {
	repository, cfg, reports, err := checkPlans(options.paths)
	if err != nil {
		return err
	}
	if err := refuseOversized(reports); err != nil {
		return err
	}
	if len(reports) == 0 {
		fmt.Fprintln(options.messages, checks.NoPlans)
	}
	var verdict error
	for _, report := range reports {
		valid, err := fixPlan(repository, cfg, report, options)
		if err != nil {
			return err
		}
		if !valid {
			verdict = errFailed
		}
	}
	return verdict
}

// fixPlan reports whether the repair, if one is needed, leaves no errors.
func fixPlan(repository *worktree.Worktree, cfg *config.Config, report *plan.Report, options fixOptions) (bool, error) {
	say := func(message string) { fmt.Fprintln(options.messages, escape.LogLine(report.Plan.Path+": "+message)) }
	repair, obstacle := rules.Fix(repository.Tree(), report, cfg)
	status := report.Status
	switch {
	case obstacle != nil:
		say("not repaired: " + obstacle.Error())
	case status == plan.NotAPlan:
		say("not a plan")
	case repair == nil:
		say("no lanes to move")
	default:
		status = repair.Status
		diff := checks.Diff(repository.Tree(), repair.Files)
		// A pipe may end at a terminal too.
		unsafe := strings.ContainsFunc(strings.ReplaceAll(diff, "\r\n", "\n"), actsOnTerminal)
		if unsafe || isTerminal(options.out) {
			diff = escape.Plain(diff)
		}
		if unsafe {
			say("control characters are replaced in this diff, so only --write can apply it")
		}
		if _, err := io.WriteString(options.out, diff); err != nil {
			return false, err
		}
		for _, step := range repair.Steps {
			say(step)
		}
		if !options.write {
			say("run again with --write to apply this")
		} else if err := repository.Write(repair.Files); err != nil {
			return false, err
		}
	}
	if status == plan.Invalid {
		say("errors remain; `planlane check` lists them")
	}
	return obstacle == nil && status != plan.Invalid, nil
}

func actsOnTerminal(r rune) bool {
	return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
}
