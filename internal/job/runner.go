package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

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
	jail *jail.Jail
	bash string
	env  environment
	// local is set on a person's own machine, where there is no workflow to change.
	local bool

	refusals refusals
	services []*service
}

func newRunner(ctx context.Context, j *job) (_ *runner, err error) {
	r := &runner{log: j.log, dir: j.workspace.Dir, gitFolder: filepath.Join(j.workspace.Dir, ".git"), local: j.Local}
	r.refusals.log = j.log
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
	r.env, err = newEnvironment(j, home, r.jail != nil)
	return r, err
}

func (r *runner) startJail(ctx context.Context, j *job, home string) (err error) {
	r.gitFolder = filepath.Join(r.scratch, "git")
	options := jail.Options{Workspace: r.dir, GitStandIn: r.gitFolder, Scratch: r.scratch, Getenv: j.Getenv, Network: jail.Network{Refused: r.refusals.note}}
	options.Private = j.WorkTree
	options.MayWrite = j.noticeOfWrites()
	// Reviewers share nothing, and have no need of a registry.
	if j.Kind != Review {
		options.Home = home
		options.Network, err = j.network(r.refusals.note)
	}
	if err := errors.Join(err, makeHome(home, jail.Toolchains(j.Getenv)["RUSTUP_HOME"])); err != nil {
		return err
	}
	if options.Shown, err = j.workspace.WriteGitStandIn(ctx, r.gitFolder, j.Remote.Origin.URL); err != nil {
		return err
	}
	r.jail, err = jail.New(ctx, options)
	return err
}

// launcher is nil under `jail: none`, and then starts plain children.
func (r *runner) launcher() harness.Launcher {
	if r.jail == nil {
		return nil
	}
	return r.jail.Command
}

func (r *runner) close() {
	if r != nil {
		r.stopServices()
		_ = folder.Remove(r.scratch)
	}
}

// missingTool matches what bash and sh say of a name that is not on PATH, or of an absolute path with no program at it.
var missingTool = regexp.MustCompile(`(?m): ([^\s/:]+|/[^:\n]+): (?:(?:command )?not found|No such file or directory)$`)

// missingScript matches what `bash check.sh` says with the same exit code, though a lane can write that file.
var missingScript = regexp.MustCompile(`(?m)^bash: [^\s/:]+: No such file or directory$`)

const exitNotFound = 127

// missingProgram names the program for want of which a script ended with this error and output, or returns "".
func missingProgram(err error, output string) string {
	exit, exited := errors.AsType[*exec.ExitError](err)
	if match := missingTool.FindStringSubmatch(missingScript.ReplaceAllString(output, "")); match != nil && exited && exit.ExitCode() == exitNotFound {
		return match[1]
	}
	return ""
}

// process is bash, running a script from the root of the checkout.
func (r *runner) process(script string) harness.Process {
	argv := []string{r.bash, "--noprofile", "--norc", "-e", "-o", "pipefail", "-c", script}
	return harness.Process{Argv: argv, Env: append(slices.Clip(r.env.shared), "HOME="+r.env.home), Dir: r.dir}
}

func runProcess(ctx context.Context, launch harness.Launcher, p harness.Process, output io.Writer) error {
	cmd, release, err := launch.Command(ctx, p)
	if err != nil {
		return err
	}
	defer release()
	cmd.Stderr = output
	return harness.RunGroup(ctx, cmd)
}

// shell runs a script. The purpose, such as "verify", is for messages. Its error is a *failure.
func (r *runner) shell(ctx context.Context, purpose, script string) error {
	r.log.report(activity.Event{Kind: activity.Ran, Tool: purpose, Text: script})
	output := &commandOutput{log: r.log}
	err := runProcess(ctx, r.launcher(), r.process(script), output)

	f := &failure{command: script, output: output.end()}
	exit, exited := errors.AsType[*exec.ExitError](err)
	program := missingProgram(err, f.output)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		f.problem = fmt.Sprintf("the %s command was stopped", purpose)
	case !exited:
		f.cause = ledger.Environment
		f.problem = fmt.Sprintf("the %s command could not run: %v", purpose, err)
	case r.endedService() != nil:
		return r.endedService()
	case program != "":
		f = r.lacksProgram(purpose, script, program)
		f.output = output.end()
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

// setUp provides all that the config says that commands need.
func (j *job) setUp(ctx context.Context) error {
	if err := j.requireTokens(); err != nil {
		return err
	}
	if err := j.runner.startServices(ctx, j.Config.Services); err != nil {
		return err
	}
	return j.runner.withMissing(j.runner.shellEach(ctx, "setup", j.Config.Setup))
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
	return harness.Task{Dir: r.dir, Getenv: getenv, Env: r.env.shared, Home: r.env.home, Launch: r.launcher(), Watch: r.log.report}
}
