package cli

import (
	"os"

	"github.com/spf13/cobra"

	"planlane/action"
)

func newActionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "action",
		Short: "Run as a step of a GitHub workflow",
		Long:  "Run as a step of a GitHub workflow. action.yml calls this, and passes its inputs in the environment.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			if action.Run(ctx, action.Host{Getenv: os.Getenv, Log: cmd.OutOrStdout()}) != nil {
				return errFailed
			}
			return nil
		},
	}
}
