package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// addFormatFlag adds --format, and refuses any value but these. The first is the default.
func addFormatFlag(command *cobra.Command, value *string, formats ...string) {
	choices := strings.Join(formats, ", ")
	command.Flags().StringVar(value, "format", formats[0], "one of "+choices)
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	command.PreRunE = func(*cobra.Command, []string) error {
		if !slices.Contains(formats, *value) {
			return fmt.Errorf("unknown format %q; choose one of %s", *value, choices)
		}
		return nil
	}
}
