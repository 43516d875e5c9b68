package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"planlane/checks"
	"planlane/cmd/planlane/internal/doctor"
	"planlane/cmd/planlane/internal/install"
	"planlane/engine/escape"
	"planlane/internal/gh"
	"planlane/internal/worktree"
)

type doctorOptions struct {
	remote         remoteOptions
	local, restore bool
	live, yes      bool
	wait           time.Duration
	format         string
}

func newDoctorCommand() *cobra.Command {
	var options doctorOptions
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check how Planlane is set up, and say how to fix it",
		Long: `Check the config and the workflows, and on GitHub the labels, the names of the
secrets, the required status, the ledger and its ruleset, and the App.
Nothing is changed without --live or --restore-ledger.

--live then tries the installed workflows or App on a throwaway pull request,
which it closes again. No model is paid, and the report holds no secret.

The token comes from GH_TOKEN, GITHUB_TOKEN or the gh command. An admin's sees most.

Exit codes: 0 nothing failed; 1 a check failed; 2 wrong usage, or GitHub could
not be asked.`,
		Example: "  planlane doctor\n  planlane doctor --local\n  planlane doctor --live\n  planlane doctor --restore-ledger",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !options.live && (command.Flags().Changed("yes") || command.Flags().Changed("wait")) {
				return errors.New("--yes and --wait are for --live\n  add that, or leave them out")
			}
			if options.wait <= 0 {
				return errors.New("--wait must be more than zero\n  give a time such as 5m")
			}
			// An interrupted restore still has a ruleset to put back, and a trial a pull request to close.
			ctx, stop := interruptible(command.Context())
			defer stop()
			return runDoctor(ctx, command.OutOrStdout(), options)
		},
	}
	options.remote.addFlags(command)
	addFormatFlag(command, &options.format, "text", "json")
	command.Flags().BoolVar(&options.local, "local", false, "check only the files here, without asking GitHub")
	command.Flags().BoolVar(&options.restore, "restore-ledger", false, "put a damaged ledger back as Planlane last wrote it; needs an admin")
	command.Flags().BoolVar(&options.live, "live", false, "also try Planlane on a throwaway pull request")
	command.Flags().BoolVar(&options.yes, "yes", false, "with --live, go ahead without asking")
	command.Flags().DurationVar(&options.wait, "wait", 2*time.Minute, "with --live, the `time` to wait for each of Planlane's answers")
	command.MarkFlagsMutuallyExclusive("local", "live", "restore-ledger")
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
	if options.live && !options.yes {
		if err := askToTry(ctx, root, options.remote); err != nil {
			return err
		}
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
		var more []doctor.Finding
		more, unasked = checkOnGitHub(ctx, root, files, options)
		findings = append(findings, more...)
	}
	if options.format == "json" {
		err = checks.WriteObject(out, findings)
	} else {
		writeFindings(out, findings)
	}
	if err = errors.Join(err, unasked, context.Cause(ctx)); err == nil && doctor.Failed(findings) {
		return errFailed
	}
	return err
}

func askToTry(ctx context.Context, root install.Folder, options remoteOptions) error {
	remote, err := options.locate(ctx, root)
	if err != nil {
		return err
	}
	proposal := "--live opens a draft pull request in " + remote.repository + " in your name, pushes a plan to it and comments.\n" +
		"That starts a few of Planlane's jobs, and your own CI. Planlane calls no model.\n" +
		"It then closes the pull request and deletes its branch. Its record stays in the ledger.\n"
	prompt := newRunPrompter(ctx)
	if !prompt.present() {
		return errors.New(proposal + "  to agree, add --yes")
	}
	if agreed, _ := prompt.confirm(proposal + "Go ahead?"); !agreed {
		return errors.New("nothing was tried\n  to check without a pull request, leave out --live")
	}
	return nil
}

func checkOnGitHub(ctx context.Context, root install.Folder, files install.Files, options doctorOptions) ([]doctor.Finding, error) {
	done := showProgress(os.Stderr, "Asking GitHub")
	repository, err := openOnGitHub(ctx, root, files, options.remote)
	if err != nil {
		done()
		return nil, fmt.Errorf("GitHub was not checked: %w\n  or check only the files, with --local", err)
	}
	findings := repository.Check(ctx)
	done()
	if !options.live {
		return findings, nil
	}
	progress := func(step string) func() { return showProgress(os.Stderr, "On a throwaway pull request: "+step) }
	return append(findings, repository.Live(ctx, doctor.LiveOptions{Patience: options.wait, Sleep: gh.Sleep, Progress: progress})...), nil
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
