package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"planlane/checks"
	"planlane/cmd/planlane/internal/doctor"
	"planlane/cmd/planlane/internal/install"
	"planlane/engine/escape"
	"planlane/internal/worktree"
)

type doctorOptions struct {
	remote         remoteOptions
	local, restore bool
	format         string
}

func newDoctorCommand() *cobra.Command {
	var options doctorOptions
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check how Planlane is set up, and say how to mend it",
		Long: `Check the config and the workflows, and on GitHub the labels, the names of the
secrets, the required status, the ledger and its ruleset, and the App.
Nothing is changed without --restore-ledger.

The token comes from GH_TOKEN, GITHUB_TOKEN or the gh command. An admin's sees most.

Exit codes: 0 nothing failed; 1 a check failed; 2 wrong usage, or GitHub could
not be asked.`,
		Example: "  planlane doctor\n  planlane doctor --local\n  planlane doctor --restore-ledger",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			// An interrupted restore still has a ruleset to put back.
			ctx, stop := interruptible(command.Context())
			defer stop()
			return runDoctor(ctx, command.OutOrStdout(), options)
		},
	}
	options.remote.addFlags(command)
	addFormatFlag(command, &options.format, "text", "json")
	command.Flags().BoolVar(&options.local, "local", false, "check only the files here, without asking GitHub")
	command.Flags().BoolVar(&options.restore, "restore-ledger", false, "put a damaged ledger back as Planlane last wrote it; needs an admin")
	command.MarkFlagsMutuallyExclusive("local", "restore-ledger")
	command.MarkFlagsMutuallyExclusive("format", "restore-ledger")
	return command
}

func runDoctor(ctx context.Context, out io.Writer, options doctorOptions) error {
	root, files, err := openInstallation()
	if err != nil {
		return err
	}
	if options.restore {
		return restoreLedger(ctx, out, root, files, options.remote)
	}
	repository, err := worktree.Open(string(root))
	if err != nil {
		return err
	}
	findings := append(doctor.Files(files), doctor.FrozenPaths(files, repository.Tree())...)
	programs, err := checkPrograms(repository, files)
	if err != nil {
		return err
	}
	findings = append(findings, programs...)
	var unasked error
	if !options.local {
		done := showProgress(os.Stderr, "Asking GitHub")
		if remote, err := openOnGitHub(ctx, root, files, options.remote); err != nil {
			unasked = fmt.Errorf("GitHub was not checked: %w\n  or check only the files, with --local", err)
		} else {
			findings = append(findings, remote.Check(ctx)...)
		}
		done()
	}
	if options.format == "json" {
		err = checks.WriteObject(out, findings)
	} else {
		writeFindings(out, findings)
	}
	if err = errors.Join(err, unasked, ctx.Err()); err == nil && doctor.Failed(findings) {
		return errFailed
	}
	return err
}

func checkPrograms(repository *worktree.Worktree, files install.Files) ([]doctor.Finding, error) {
	// A config that does not load has its finding already.
	cfg, _ := files.Config()
	if cfg == nil || len(cfg.Classes.Executors) == 0 {
		return nil, nil
	}
	plans, err := plansToWorkOn(repository, cfg, nil)
	if err != nil {
		cause, next, _ := strings.Cut(err.Error(), "\n")
		return []doctor.Finding{{Check: "programs", Level: doctor.Unknown, Message: "not checked: " + cause, Next: strings.TrimSpace(next)}}, nil
	}
	found, err := detectStack(repository)
	return doctor.Programs(files, cfg, plans, found.Projects), err
}

func openOnGitHub(ctx context.Context, root install.Folder, files install.Files, options remoteOptions) (*doctor.Repository, error) {
	remote, err := options.connect(ctx, root)
	if err != nil {
		return nil, err
	}
	return doctor.Open(ctx, remote.Options, remote.repository, files, options.appID)
}

func restoreLedger(ctx context.Context, out io.Writer, root install.Folder, files install.Files, options remoteOptions) error {
	repository, err := openOnGitHub(ctx, root, files, options)
	if err != nil {
		return err
	}
	done := showProgress(os.Stderr, "Reading the ledger's history")
	steps, err := repository.RestoreLedger(ctx)
	done()
	for _, step := range steps {
		fmt.Fprintln(out, step)
	}
	return err
}

func writeFindings(out io.Writer, findings []doctor.Finding) {
	count := map[doctor.Level]int{}
	for _, f := range findings {
		count[f.Level]++
		fmt.Fprintf(out, "%-8s %s: %s\n", f.Level, f.Check, escape.LogLine(f.Message))
		if f.Next != "" {
			fmt.Fprintf(out, "%-10s %s\n", "", escape.LogLine(f.Next))
		}
	}
	fmt.Fprintf(out, "\n%d ok, %d warn, %d fail, %d unknown\n", count[doctor.OK], count[doctor.Warn], count[doctor.Fail], count[doctor.Unknown])
}
