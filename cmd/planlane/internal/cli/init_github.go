package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"planlane/action"
	"planlane/catalog"
	"planlane/cmd/planlane/internal/install"
	"planlane/engine/escape"
	"planlane/internal/gh/admin"
)

func (r *initRun) setUpGitHub(ctx context.Context, settings install.Settings) (err error) {
	if err := r.askAboutGitHub(ctx, settings); err != nil || !r.github {
		return err
	}
	remote, err := r.remote.connect(ctx, r.root)
	if err != nil {
		return err
	}
	github, err := admin.Open(ctx, remote.Options, remote.repository)
	if err != nil {
		return err
	}
	var verdict error
	for _, setting := range settings.List() {
		switch created, err := setting.Ensure(ctx, github); {
		case err != nil:
			r.say("failed", setting.Name+": "+admin.Reason(err))
			r.say("", remedy(err, github, settings))
			verdict = errFailed
		case created:
			r.say("created", setting.Name)
		default:
			r.say("unchanged", setting.Name)
		}
	}
	return verdict
}

// askAboutGitHub asks only about a repository that it can name, and before any token is looked for.
func (r *initRun) askAboutGitHub(ctx context.Context, settings install.Settings) (err error) {
	if r.given("github") || !r.present() || r.isConfigOnly() {
		return nil
	}
	if remote, unknown := r.remote.locate(ctx, r.root); unknown == nil {
		question := "\nOn GitHub, " + remote.repository + " should have:\n"
		for _, setting := range settings.List() {
			question += "  " + setting.Name + "\n    " + setting.Effect + "\n"
		}
		r.github, err = r.confirm(question + "Create those that it lacks, with your token?")
	}
	return err
}

func remedy(err error, github *admin.Client, settings install.Settings) string {
	switch reason := strings.ToLower(admin.Reason(err)); {
	case errors.Is(err, install.ErrNoAppID):
		return "check the slug " + settings.Bot() + "; for a private App, give its id with --app-id"
	case admin.NeedsPaidPlan(err) && strings.Contains(reason, "environment"):
		return "a private repository needs a paid plan for this; or use plain secrets: planlane init --environment \"\" --force"
	case admin.NeedsPaidPlan(err):
		return "a private repository needs a paid plan for this; Planlane works without it, but nothing enforces its status"
	case strings.Contains(reason, "integration"):
		return "install the App on the repository, check --app-id, and run this again"
	case !github.Admin:
		return "ask an admin of the repository to run `planlane init --github`"
	}
	return "run this again; the token needs the scope repo, or write access to Administration and Issues"
}

func (r *initRun) showNextSteps(settings install.Settings) {
	var steps []string
	if _, err := os.Lstat(filepath.Join(string(r.root), ".git")); err != nil {
		steps = append(steps, "git init  # this folder is in no git repository; or move .github to the root of one")
	}
	if len(settings.Config.Setup)+len(settings.Config.Verify) > 0 {
		steps = append(steps, "planlane run --rehearse  # try the config's commands in the jail")
	}
	if r.isConfigOnly() {
		steps = append(steps, "planlane init --action OWNER/planlane@REF  # to use Planlane on GitHub too: this adds the workflows")
	} else {
		steps = append(steps, r.stepsOnGitHub(settings)...)
	}
	fmt.Fprintln(r.out, "\nNext:")
	for _, step := range steps {
		fmt.Fprintln(r.out, "  "+escape.LogLine(step))
	}
}

func (r *initRun) stepsOnGitHub(settings install.Settings) (steps []string) {
	if settings.App != "" && r.files.RunsLoop() {
		steps = append(steps, "git rm "+action.LoopWorkflowPath+"  # the App does this workflow's job")
	}
	if settings.App != "" && r.files[action.SweepWorkflowPath] != nil {
		steps = append(steps, "git rm "+action.SweepWorkflowPath+"  # the App sweeps")
	}
	changed := false
	for path, content := range r.files {
		changed = changed || !r.found.Same(path, content)
	}
	if changed {
		const push = `git add .github && git commit -m "Set up Planlane" && git push`
		if r.github {
			steps = append(steps, push+"  # as an admin, since the default branch is now protected")
		} else {
			steps = append(steps, push, "planlane init --github  # the labels, rulesets and environment")
		}
	}
	if changed || r.github {
		for _, key := range settings.Config.KeyEnvs() {
			steps = append(steps, install.SecretCommand(key, settings.Environment))
		}
		for _, provider := range settings.Config.SignIns() {
			for _, name := range catalog.Providers[provider].Variables {
				steps = append(steps, "gh variable set "+name)
			}
		}
		if r.files.Options().LandingApp {
			steps = append(steps, "gh variable set "+install.LandingAppID, install.SecretCommand(install.LandingAppKey, "")+" < private-key.pem")
		}
	}
	return append(steps, "planlane doctor")
}
