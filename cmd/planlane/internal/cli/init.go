package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"planlane/action"
	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/cmd/planlane/internal/install"
	"planlane/cmd/planlane/internal/stack"
	"planlane/engine/escape"
	"planlane/internal/release"
	"planlane/internal/worktree"
)

type initOptions struct {
	workflow               action.WorkflowOptions
	models                 install.Models
	remote                 remoteOptions
	github, force, noInput bool
	// given reports whether a flag was given.
	given func(flag string) bool
}

func newInitCommand() *cobra.Command {
	var options initOptions
	command := &cobra.Command{
		Use:   "init",
		Short: "Set up this repository",
		Long: `Write a config for this repository's projects, and the workflows. On a terminal it asks
for models; with none, Planlane only checks plans. With --github it also creates
the labels, two rulesets and an environment for the model keys.

It replaces no file without asking, and a second run changes nothing. A choice
that is not given again stays as it was, and so do your own steps and settings.

Exit codes: 0 done; 1 a flag needs a file replaced that was kept, or GitHub
refused a setting; 2 wrong usage or a bad config.`,
		Example: "  planlane init\n  planlane init --executors opus --reviewers opus,gpt --github\n  planlane init --provider openrouter\n  planlane init --app my-planlane --github",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options.given = command.Flags().Changed
			return runInit(command.Context(), command.OutOrStdout(), options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.workflow.Uses, "action", "", "Planlane's action, as `OWNER/REPO@REF` (default: this release's own)")
	flags.StringVar(&options.workflow.AppSlug, "app", "", "the `slug` of your GitHub App; without one, Planlane runs as an Action, with no server")
	flags.StringVar(&options.workflow.RunsOn, "runs-on", "", "the runner's `label` (default ubuntu-latest)")
	flags.StringVar(&options.workflow.Binary, "binary", "", "the absolute `path` of planlane on your own runners")
	flags.StringVar(&options.workflow.Environment, "environment", install.DefaultEnvironment, "the environment for the model keys; \"\" for plain repository secrets")
	flags.BoolVar(&options.workflow.LandingApp, "landing-app", false, "without the App: land waves with an App's token, so that they start your CI")
	flags.StringVar(&options.models.Planner, "planner", "", "the `model` that writes plans")
	flags.StringSliceVar(&options.models.Executors, "executors", nil, "the `models` that run lanes, the strongest first")
	flags.StringSliceVar(&options.models.Reviewers, "reviewers", nil, "the `models` that review, of at least two families")
	flags.StringVar(&options.models.Provider, "provider", "", "get every model from one `provider`: openrouter, with one key, or copilot, with none")
	flags.BoolVar(&options.github, "github", false, "create the labels, rulesets and environment, with the token from GH_TOKEN or the gh command")
	flags.BoolVar(&options.force, "force", false, "replace files that differ, without asking")
	flags.BoolVar(&options.noInput, "no-input", false, "ask nothing, even on a terminal")
	options.remote.addFlags(command)
	for _, class := range []string{"planner", "executors", "reviewers"} {
		// This fails only for a flag that does not exist.
		_ = command.RegisterFlagCompletionFunc(class, cobra.FixedCompletions(catalog.Builtin().Keys(), cobra.ShellCompDirectiveNoFileComp))
	}
	return command
}

// initRun is one run of init. Nothing is written until every question about the files has its answer.
type initRun struct {
	initOptions
	prompter
	root  install.Folder
	stack stack.Stack
	// found are the files as they were, and files as they will be.
	found, files install.Files
	// outcomes says what becomes of each file.
	outcomes map[string]string
}

func runInit(ctx context.Context, out io.Writer, options initOptions) (err error) {
	r := &initRun{initOptions: options, prompter: prompter{out: out}, outcomes: map[string]string{}}
	if !options.noInput && isTerminal(os.Stdin) && isTerminal(out) {
		r.in = bufio.NewReader(os.Stdin)
	}
	repository, err := worktree.Open(".")
	if err != nil {
		return err
	}
	r.root = install.Folder(repository.Root)
	if r.found, err = install.ReadFiles(r.root.Read); err != nil {
		return err
	}
	r.files = maps.Clone(r.found)
	if r.stack, err = detectStack(repository); err != nil {
		return err
	}
	if err := r.resolveWorkflowOptions(); err != nil {
		return err
	}
	if options.github {
		// A missing token or remote is better heard of before any file is written.
		if _, err := options.remote.connect(ctx, r.root); err != nil {
			return err
		}
	}
	if err := r.proposeConfig(); err != nil {
		return err
	}
	cfg, err := r.files.Config()
	if err != nil {
		return err
	}
	if err := r.proposeWorkflows(cfg); err != nil {
		return err
	}
	r.showStack(cfg)
	if err := r.write(); err != nil {
		return err
	}
	// The settings follow the workflows as they are, also where the user kept their own.
	inForce := r.files.Options()
	if r.unmet(cfg, inForce) {
		fmt.Fprintln(out, "\nThe flags were not carried out, as a file was kept. To replace it, add --force.")
		return errFailed
	}
	settings := install.Settings{Config: cfg, App: inForce.AppSlug, AppID: options.remote.appID, Environment: inForce.Environment}
	err = r.setUpGitHub(ctx, settings)
	r.showNextSteps(settings)
	return err
}

// unmet reports whether a flag asked for something that the files do not have.
func (r *initRun) unmet(cfg *config.Config, has action.WorkflowOptions) bool {
	wants := r.workflow
	for flag, met := range map[string]bool{
		"action": has.Uses == wants.Uses, "app": has.AppSlug == wants.AppSlug, "runs-on": has.RunsOn == wants.RunsOn || wants.RunsOn == "",
		"binary": has.Binary == wants.Binary, "environment": has.Environment == wants.Environment, "landing-app": has.LandingApp == wants.LandingApp,
	} {
		if r.given(flag) && !met {
			return true
		}
	}
	return !r.models.In(cfg)
}

// resolveWorkflowOptions takes each choice from its flag, else from the workflows that are there.
func (r *initRun) resolveWorkflowOptions() error {
	before := r.found.Options()
	now := &r.workflow
	keepUnless := func(flag string, value *string, old string) {
		if !r.given(flag) {
			*value = old
		}
	}
	keepUnless("action", &now.Uses, cmp.Or(before.Uses, release.Action()))
	keepUnless("app", &now.AppSlug, before.AppSlug)
	keepUnless("runs-on", &now.RunsOn, before.RunsOn)
	keepUnless("binary", &now.Binary, before.Binary)
	if before.Environment != "" || len(before.Secrets) > 0 || r.found.SignsInToCloud() {
		keepUnless("environment", &now.Environment, before.Environment)
	}
	if !r.given("landing-app") {
		now.LandingApp = before.LandingApp && now.AppSlug == ""
	}
	now.SeparateReviews = before.SeparateReviews
	now.Setup = r.stack.Steps()
	// A release downloads its binary. Whoever deleted the build workflow does not get it back.
	newlyFromSource := before.Uses != now.Uses && now.Uses != release.Action()
	now.Cache = now.Binary == "" && (r.found[action.BuildWorkflowPath] != nil || newlyFromSource)

	switch {
	case strings.HasPrefix(now.AppSlug, "-"):
		return errors.New("--app needs the App's slug\n  `planlane-app setup` creates the App, and prints this command in full")
	case install.IsPlaceholder(now.Uses):
		return fmt.Errorf("%s is a placeholder\n  give --action with the GitHub account that hosts Planlane for OWNER, and a branch, tag or commit for REF", now.Uses)
	case r.isConfigOnly():
		return nil
	case now.Uses == "":
		return errors.New("this is not a release build, so it does not know where Planlane's action is hosted\n  give --action OWNER/REPO@REF: a repository with Planlane's source, and a branch, tag or commit in it")
	}
	_, err := action.Workflows(*now)
	return err
}

// isConfigOnly reports whether there can be no workflows, as nothing says where their action is, and nobody has asked for any.
// A local run needs none.
func (r *initRun) isConfigOnly() bool {
	forGitHub := []string{"action", "app", "binary", "environment", "github", "landing-app", "runs-on"}
	return r.workflow.Uses == "" && r.found[action.WorkWorkflowPath] == nil && !slices.ContainsFunc(forGitHub, r.given)
}

func (r *initRun) proposeConfig() error {
	cfg, err := r.found.Config()
	if err != nil {
		return err
	}
	var text []byte
	switch path := r.found.ConfigPath(); {
	case path == "" && r.models.None() && r.present():
		text, err = r.askForModels()
	case path == "":
		text, err = install.NewConfig(r.models, r.stack)
	case r.models.In(cfg):
		r.outcomes[path] = "unchanged"
		return nil
	case path == config.ThunderkitPath:
		err = errors.New(path + " selects other models, and Planlane never rewrites it\n  change them there, and run this again without model flags")
	default:
		text, err = install.WithModels(r.found[path], r.models)
	}
	if err != nil {
		return err
	}
	return r.propose(cmp.Or(r.found.ConfigPath(), config.Path), text)
}

// askForModels asks until the answers make a config.
func (r *initRun) askForModels() (_ []byte, err error) {
	fmt.Fprintln(r.out, "Which models should Planlane use? You can choose later: press Enter twice.\nOn GitHub, running a plan needs both reviewers and executors.")
	builtin := catalog.Builtin()
	for _, key := range builtin.Keys() {
		fmt.Fprintf(r.out, "  %-8s %-30s needs %s\n", key, builtin[key].ID, builtin[key].KeyEnv)
	}
	for {
		var models install.Models
		if models.Reviewers, err = r.list("Reviewers, from two vendors (Enter for none):"); err != nil {
			return nil, err
		}
		if models.Executors, err = r.list("Executors, which write the code, strongest first (Enter for none):"); err != nil {
			return nil, err
		}
		text, err := install.NewConfig(models, r.stack)
		if err == nil {
			return text, nil
		}
		fmt.Fprintln(r.out, escape.Plain(err.Error()))
	}
}

func (r *initRun) proposeWorkflows(cfg *config.Config) error {
	if r.isConfigOnly() {
		return nil
	}
	r.workflow.Secrets = cfg.KeyEnvs()
	r.workflow.RegistrySecrets = cfg.RegistryTokens()
	r.workflow.SignIns = cfg.SignIns()
	// A cloud tells these jobs from a branch's by their environment.
	if len(r.workflow.Secrets) == 0 && !r.workflow.SignsInToCloud() {
		r.workflow.Environment = ""
	}
	workflows, err := action.Workflows(r.workflow)
	if err != nil {
		return err
	}
	before := r.earlierWorkflows()
	for _, path := range slices.Sorted(maps.Keys(workflows)) {
		content, err := r.found.WithOwnEdits(path, before[path], workflows[path], r.workflow.Setup)
		if err != nil {
			return err
		}
		if err := r.propose(path, content); err != nil {
			return err
		}
	}
	return nil
}

// earlierWorkflows are what init would write from the choices that the files show. Whatever else those hold is the user's.
func (r *initRun) earlierWorkflows() map[string][]byte {
	earlier := r.found.Options()
	earlier.Uses = r.workflow.Uses
	earlier.Cache = true
	if earlier.RunsOn == "" && r.given("runs-on") {
		// The flag is to replace a list of labels too.
		earlier.RunsOn = "several"
	}
	// The config may no longer say where the jobs signed in. With no such step, `id-token` is the user's own.
	earlier.SignIns = []string{"copilot"}
	if bytes.Contains(r.found[action.WorkWorkflowPath], []byte("id: planlane-")) {
		earlier.SignIns = slices.Collect(maps.Keys(catalog.Providers))
	}
	// proposeConfig has seen that it loads.
	cfg, _ := r.found.Config()
	modelKeys := cfg.KeyEnvs()
	for _, provider := range catalog.Providers {
		modelKeys = append(modelKeys, provider.KeyEnv)
	}
	earlier.Secrets = slices.DeleteFunc(earlier.Secrets, func(name string) bool { return !slices.Contains(modelKeys, name) })
	// With choices that init would not take, nothing counts as its own.
	workflows, _ := action.Workflows(earlier)
	return workflows
}

// propose decides whether a file gets this content.
func (r *initRun) propose(path string, content []byte) (err error) {
	switch {
	case r.found.Same(path, content):
		r.outcomes[path] = "unchanged"
		return nil
	case r.found[path] == nil:
		r.outcomes[path] = "created"
		r.files[path] = content
		return nil
	}
	replace := r.force
	if !replace && r.present() {
		replace, err = r.confirm(r.found.Diff(path, content) + "Replace " + path + "?")
	}
	r.outcomes[path] = "kept"
	if replace {
		r.outcomes[path] = "replaced"
		r.files[path] = content
	}
	return err
}

func (r *initRun) write() error {
	for _, path := range slices.Sorted(maps.Keys(r.outcomes)) {
		if !r.found.Same(path, r.files[path]) {
			if err := r.root.Write(path, r.files[path]); err != nil {
				return fmt.Errorf("%s could not be written in %s: %w\n  fix that, and run this again", path, r.root, err)
			}
		}
		if r.outcomes[path] == "kept" {
			r.say("kept", path+", which differs from what init would write; --force replaces it")
		} else {
			r.say(r.outcomes[path], path)
		}
	}
	return nil
}

func (r *initRun) say(outcome, what string) {
	fmt.Fprintf(r.out, "%-9s %s\n", outcome, escape.LogLine(what))
}
