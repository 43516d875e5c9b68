package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"planlane/checks"
	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/internal/release"
)

var checkFormats = []string{"text", "json", "markdown", "github", "sarif"}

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
	command.Flags().StringVar(&options.format, "format", "text", "one of "+strings.Join(checkFormats, ", "))
	command.Flags().BoolVar(&options.strict, "strict", false, "exit 1 for a blocked plan too")
	return command
}

func runCheck(out io.Writer, options checkOptions) error {
	if !slices.Contains(checkFormats, options.format) {
		return fmt.Errorf("unknown format %q; choose one of %s", options.format, strings.Join(checkFormats, ", "))
	}
	repository, cfg, err := openRepository()
	if err != nil {
		return err
	}
	reports, err := checkPlans(repository, cfg, options.paths)
	if err != nil {
		return err
	}

	tree := repository.Tree()
	withRepairs := func() []checks.CheckedPlan {
		checked := make([]checks.CheckedPlan, len(reports))
		for i, report := range reports {
			checked[i].Report = report
			checked[i].Repair, checked[i].NoRepair = rules.Fix(tree, report, cfg)
		}
		return checked
	}
	switch options.format {
	case "json":
		err = checks.WriteJSON(out, reports)
	case "sarif":
		err = checks.WriteSARIF(out, reports, release.Version())
	case "github":
		err = checks.WriteWorkflowCommands(out, reports)
	case "markdown":
		err = checks.WriteMarkdown(out, tree, withRepairs())
	default:
		colour := isTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		err = checks.WriteText(out, tree, withRepairs(), colour)
	}
	if err != nil {
		return err
	}
	if err := refuseOversized(reports); err != nil {
		return err
	}
	for _, report := range reports {
		if report.Status == plan.Invalid || options.strict && report.Status == plan.Blocked {
			return errFailed
		}
	}
	return nil
}
