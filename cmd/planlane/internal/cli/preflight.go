package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"planlane/catalog/config"
	"planlane/checks"
	"planlane/engine/escape"
	"planlane/internal/agent/harness"
)

const maxProbeSeconds = 24 * 60 * 60

type preflightOptions struct {
	config  string
	timeout float64
	json    bool
}

func newPreflightCommand() *cobra.Command {
	var options preflightOptions
	command := &cobra.Command{
		Use:   "preflight",
		Short: "Check that each selected model answers, and is the one selected",
		Long: `Send each selected model a one-word prompt through its harness, side by side.
These are real calls, and cost a little.

Exit codes: 0 ready; 1 a required model failed, or too few reviewer families
were verified; 2 wrong usage or a bad config.`,
		Example: "  planlane preflight\n  planlane preflight --json --timeout 30",
		RunE: func(command *cobra.Command, args []string) error {
			return runPreflight(command.Context(), command.OutOrStdout(), options, args)
		},
	}
	command.Flags().StringVar(&options.config, "config", "", "config `file` to trust and use in place of the repository's")
	command.Flags().Float64Var(&options.timeout, "timeout", harness.ProbeTimeout.Seconds(), "`seconds` that each model may take")
	command.Flags().BoolVar(&options.json, "json", false, "print one JSON object")

	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		// Parsing stops at the bad flag, which may come before --json.
		options.json = options.json || slices.Contains(os.Args, "--json")
		return options.invalid(command.OutOrStdout(), "invalid_cli", command.Root().FlagErrorFunc()(command, err))
	})
	command.SetHelpFunc(func(command *cobra.Command, args []string) {
		if !options.json {
			command.Root().HelpFunc()(command, args)
			return
		}
		_ = checks.WriteObject(command.OutOrStdout(), map[string]string{"usage": command.UsageString()})
	})
	return command
}

func runPreflight(ctx context.Context, out io.Writer, options preflightOptions, args []string) error {
	if len(args) > 0 {
		return options.invalid(out, "invalid_cli", fmt.Errorf("preflight takes no arguments, and got %q; name a config with --config", args[0]))
	}
	if inRange := options.timeout > 0 && options.timeout <= maxProbeSeconds; !inRange {
		return options.invalid(out, "invalid_cli", fmt.Errorf("--timeout is %v; give seconds above 0, up to %d", options.timeout, maxProbeSeconds))
	}
	repository, cfg, err := openWithConfig(options.config)
	if err == nil && len(cfg.Classes.Selected()) == 0 {
		err = errors.New("no model is selected, and none is a default\n  set classes in " + config.Path)
	}
	if err != nil {
		return options.invalid(out, "invalid_config", err)
	}

	ctx, stop := interruptible(ctx)
	defer stop()
	task := harness.Task{Dir: repository.Root, Getenv: os.Getenv, Login: true}
	done := showProgress(os.Stderr, "Waiting for "+strings.Join(cfg.Classes.Selected(), ", "))
	report := harness.Preflight(ctx, cfg, task, time.Duration(options.timeout*float64(time.Second)))
	done()
	if options.json {
		err = checks.WriteObject(out, report)
		for _, key := range cfg.Classes.Selected() {
			if problem := report.Models[key].Problem; problem != "" {
				fmt.Fprintf(os.Stderr, "%s: %s\n", key, escape.LogLine(problem))
			}
		}
	} else {
		_, err = io.WriteString(out, preflightText(cfg, report))
	}
	if err == nil && !report.Passed() {
		return errFailed
	}
	return err
}

// invalid returns err, after printing the short report that --json promises.
func (o preflightOptions) invalid(out io.Writer, reason string, err error) error {
	if !o.json {
		return err
	}
	_, writeErr := fmt.Fprintf(out, `{"schema_version": 1, "status": "invalid", "reason_code": %q, "models": {}, "classes": {}, "reviewer_families": [], "reviewer_family_count": 0}`+"\n", reason)
	return errors.Join(err, writeErr)
}

func preflightText(cfg *config.Config, r *harness.Report) string {
	list := func(names []string) string { return cmp.Or(strings.Join(names, ", "), "none") }
	reviewers := list(cfg.Classes.Reviewers)
	if cfg.Classes.AllReviewers {
		reviewers = "all"
	}
	var b strings.Builder
	fmt.Fprintf(&b, "planner: %s\nexecutors: %s\nreviewers: %s\n", cmp.Or(cfg.Classes.Planner, "none"), list(cfg.Classes.Executors), reviewers)
	for _, key := range cfg.Classes.Selected() {
		m := r.Models[key]
		fmt.Fprintf(&b, "\n%s: %s (%s)\n  requested %s from %s, through %s\n", key, m.Status, m.ReasonCode, m.Requested.ModelID, *m.Requested.Provider, m.Harness)
		for _, observed := range m.Observed {
			fmt.Fprintf(&b, "  observed %s\n", escape.LogLine(observed.ModelID))
		}
		if m.Problem != "" {
			fmt.Fprintf(&b, "  %s\n", escape.LogLine(m.Problem))
		}
		if m.Resumable {
			fmt.Fprintf(&b, "  resume: %s\n", strings.Join(m.Resume, " "))
		}
	}
	b.WriteString("\n")
	if len(r.RequiredFailures) > 0 {
		fmt.Fprintf(&b, "required models that failed: %s\n", list(r.RequiredFailures))
	}
	if len(r.UnavailableCandidates) > 0 {
		fmt.Fprintf(&b, "optional reviewers that failed: %s\n", list(r.UnavailableCandidates))
	}
	fmt.Fprintf(&b, "reviewer families: %d (%s), %d needed\n%s: %s\n", r.ReviewerFamilyCount, list(r.ReviewerFamilies), r.ReviewFamiliesMin, r.Status, r.ReasonCode)
	return b.String()
}
