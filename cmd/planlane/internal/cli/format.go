package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// formats are the values that a command's --format takes. The first is the default.
type formats []string

func (f formats) addFlag(command *cobra.Command, value *string) {
	command.Flags().StringVar(value, "format", f[0], "one of "+strings.Join(f, ", "))
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(f, cobra.ShellCompDirectiveNoFileComp))
}

func (f formats) check(value string) error {
	if !slices.Contains(f, value) {
		return fmt.Errorf("unknown format %q; choose one of %s", value, strings.Join(f, ", "))
	}
	return nil
}
