// Package cli holds the commands of the planlane program.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"planlane/engine/escape"
	"planlane/internal/release"
)

// errFailed ends a command that ran, and has already shown why its verdict is no.
var errFailed = errors.New("failed")

// Main runs the program and returns its exit code: 0 for success, 1 for a
// verdict of no, and 2 when the command could not do its work.
func Main() int {
	err := newRootCommand().Execute()
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFailed):
		return 1
	}
	fmt.Fprintln(os.Stderr, "planlane:", escape.Plain(err.Error()))
	return 2
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "planlane",
		Short:         "Check, review and run implementation plans",
		Version:       release.Version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\n  see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		newInitCommand(),
		newDoctorCommand(),
		newCheckCommand(),
		newFixCommand(),
		newPlanCommand(),
		newReviewCommand(),
		newRunCommand(),
		newPreflightCommand(),
		newActionCommand(),
	)
	return root
}

// interruptible lets Ctrl-C stop the harnesses, which are outside the terminal's process group.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}
