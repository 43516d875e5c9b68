package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/internal/agent/activity"
	"planlane/internal/agent/harness"
	"planlane/internal/folder"
	"planlane/internal/job/jail"
)

// runner starts every program that a job does not trust, in the jail if there is one.
type runner struct {
	log     *logger
	dir     string
	scratch string
	// gitFolder is the one that the programs see as .git.
	gitFolder string
	// jail is nil under `jail: none`.
	jail harness.Launcher
	bash string
	env  environment

	refusedHosts sync.Map
}

func newRunner(ctx context.Context, j *job) (_ *runner, err error) {
	r := &runner{log: j.log, dir: j.workspace.Dir, gitFolder: filepath.Join(j.workspace.Dir, ".git")}
	if r.bash, err = exec.LookPath("bash"); err != nil {
		return nil, fmt.Errorf("%w; install bash on the runner", err)
	}
	if r.scratch, err = os.MkdirTemp(j.Getenv("RUNNER_TEMP"), "planlane-job-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			r.close()
		}
	}()

	home := j.Getenv("HOME")
	if j.Config.Jail == config.JailNone {
		j.log.printf("The config says `jail: none`: the pull request's code and the models can reach all that this job can.")
	} else {
		home = filepath.Join(r.scratch, "home")
		if err := r.startJail(ctx, j, home); err != nil {
			return nil, err
		}
	}
	r.env, err = newEnvironment(j.Getenv, j.secrets, home, r.jail != nil)
	return r, err
}

func (r *runner) startJail(ctx context.Context, j *job, home string) error {
	r.gitFolder = filepath.Join(r.scratch, "git")
	options := jail.Options{
		Workspace: r.dir, GitStandIn: r.gitFolder, Blank: filepath.Join(r.scratch, "blank"),
		Getenv: j.Getenv, Refused: r.noteRefusal,
	}
	// Reviewers share nothing, and have no need of a registry.
	if j.Kind != Review {
		options.Network = j.Config.Hosts()
		options.Writable = []string{home}
	}
	if err := errors.Join(os.Mkdir(home, 0o700), os.WriteFile(options.Blank, nil, 0o444), j.workspace.WriteGitStandIn(options.GitStandIn, jail.ObjectsPath)); err != nil {
		return err
	}
	started, err := jail.New(ctx, options)
	if err == nil {
		r.jail = started.Command
	}
	return err
}

func (r *runner) noteRefusal(address string) {
	if _, noted := r.refusedHosts.LoadOrStore(address, true); !noted {
		r.log.printf("The jail refused a connection to %.300q. If the work needs it, add the host to `network:` in %s.", address, config.Path)
	}
}

func (r *runner) close() {
	if r != nil {
		_ = folder.Remove(r.scratch)
	}
}

// missingTool matches what bash and sh say of a name that is not on PATH, or of an absolute path with no program at it.
var missingTool = regexp.MustCompile(`(?m): ([^\s/:]+|/[^:\n]+): (?:(?:command )?not found|No such file or directory)$`)

const exitNotFound = 127

// shell runs a script from the root of the checkout. The purpose, such as
// "verify", is for messages. An error that the script caused is a *failure.
func (r *runner) shell(ctx context.Context, purpose, script string) error {
	r.log.report(activity.Event{Kind: activity.Ran, Tool: purpose, Text: script})
	argv := []string{r.bash, "--noprofile", "--norc", "-e", "-o", "pipefail", "-c", script}
	cmd, release, err := r.jail.Command(ctx, harness.Process{Argv: argv, Env: append(slices.Clip(r.env.shared), "HOME="+r.env.home), Dir: r.dir})
	if err != nil {
		return err
	}
	defer release()
	output := &commandOutput{log: r.log}
	cmd.Stderr = output

	err = harness.RunGroup(ctx, cmd)
	f := &failure{command: script, output: output.end()}
	exit, exited := errors.AsType[*exec.ExitError](err)
	tool := missingTool.FindStringSubmatch(f.output)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		f.problem = fmt.Sprintf("the %s command was stopped", purpose)
	case !exited:
		f.cause = ledger.Environment
		f.problem = fmt.Sprintf("the %s command could not run: %v", purpose, err)
	case exit.ExitCode() == exitNotFound && tool != nil:
		f.cause = ledger.Environment
		f.lacksTool = true
		f.problem = fmt.Sprintf("the %s command needs %s, which is not installed; add it to the set-up steps of planlane-work.yml, or to `setup:` in %s",
			purpose, tool[1], config.Path)
	default:
		f.problem = fmt.Sprintf("the %s command failed (%s)", purpose, exit.ProcessState)
		f.repair = "A command failed. Find the cause and fix it."
	}
	return f
}

// shellEach runs the scripts in turn, until one fails.
func (r *runner) shellEach(ctx context.Context, purpose string, scripts []string) error {
	for _, script := range scripts {
		if err := r.shell(ctx, purpose, script); err != nil {
			return err
		}
	}
	return nil
}

// showCommitted has git show these changes as committed, as it will once they have landed.
// Otherwise a command such as `git diff --exit-code` would fail on the work itself.
func (j *job) showCommitted(ctx context.Context, changes []ledger.Change) error {
	return j.workspace.ShowCommitted(ctx, j.runner.gitFolder, changes)
}

func (j *job) setUp(ctx context.Context) error {
	return j.runner.shellEach(ctx, "setup", j.Config.Setup)
}

// toolsVariable names a folder in which a runner keeps the harnesses from one job to the next.
const toolsVariable = "PLANLANE_TOOLS"

// prepareHarnesses installs the models' harnesses, and returns what all their tasks share.
func (j *job) prepareHarnesses(ctx context.Context, models []catalog.Model) (harness.Task, error) {
	task := j.runner.task(j.Getenv)
	task.Budget = j.Order.Budget
	if j.Local {
		task.Local = true
		task.Login = true
		return task, nil
	}
	task.Tools = cmp.Or(j.Getenv(toolsVariable), filepath.Join(j.runner.scratch, "tools"))
	return task, harness.Install(ctx, task.Tools, j.Getenv, models...)
}

// task runs a harness where the runner's commands run: in the checkout, and in the jail if there is one.
func (r *runner) task(getenv func(string) string) harness.Task {
	return harness.Task{Dir: r.dir, Getenv: getenv, Env: r.env.shared, Launch: r.jail, Watch: r.log.report}
}
