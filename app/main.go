package app

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"planlane/app/setup"
	"planlane/internal/release"

	"github.com/spf13/cobra"
)

// Main runs the planlane-app program and returns its exit code.
func Main() int {
	root := &cobra.Command{Use: "planlane-app", Short: "Run Planlane as a GitHub App", Version: release.Version(), SilenceUsage: true, SilenceErrors: true}
	root.AddCommand(newServeCommand(), setup.NewCommand())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "planlane-app:", err)
		return 2
	}
	return 0
}
