package cli

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"planlane/checks"
	"planlane/internal/release"
)

type checkOptions struct {
	paths  []string
	format string
	strict bool
}

func newCheckCommand() *cobra.Command {
	var options checkOptions
	command := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Find a plan's faults and show what can run in parallel",
		Long: `Check plans, with no network and no token. PATH is a plan file or a folder.
With none, every plan in the repository is checked.

Exit codes: 0 no errors; 1 an invalid plan; 2 wrong usage, a bad config, or a
file that is unreadable or too big.`,
		Example: "  planlane check\n  planlane check --format markdown docs/plans/coupons.md",
		RunE: func(command *cobra.Command, args []string) error {
			options.paths = args
			return runCheck(command.OutOrStdout(), options)
		},
	}
	addFormatFlag(command, &options.format, "text", "json", "markdown", "github", "sarif")
	command.Flags().BoolVar(&options.strict, "strict", false, "exit 1 for a blocked plan too")
	return command
}

func runCheck(out io.Writer, options checkOptions) error {
	repository, cfg, reports, err := checkPlans(options.paths)
	if err != nil {
		return err
	}

	tree := repository.Tree()
	switch options.format {
	case "json":
		err = checks.WriteJSON(out, reports)
	case "sarif":
		err = checks.WriteSARIF(out, reports, release.Version())
	case "github":
		err = checks.WriteWorkflowCommands(out, reports)
	case "markdown":
		err = checks.WriteMarkdown(out, tree, checks.WithRepairs(tree, reports, cfg))
	default:
		colour := isCapableTerminal(out) && os.Getenv("NO_COLOR") == ""
		err = checks.WriteText(out, tree, checks.WithRepairs(tree, reports, cfg), colour)
	}
	if err != nil {
		return err
	}
	if err := refuseOversized(reports); err != nil {
		return err
	}
	if _, passes := checks.Worst(reports, options.strict); !passes {
		return errFailed
	}
	return nil
}
