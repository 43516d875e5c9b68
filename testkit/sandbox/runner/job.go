package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"planlane/testkit/fakegithub"
)

// outputGrace is how long a process that outlives act may keep its output open.
const outputGrace = 2 * time.Second

// playJob runs one job, with all its matrix legs. The run's context ends when it is cancelled.
func (r *run) playJob(ctx context.Context, name string, needed []outcome) outcome {
	j := r.flow.Jobs[name]
	runCancelled := ctx.Err() != nil
	condition, possible := j.condition(needed, runCancelled)
	if !possible || r.runner.ctx.Err() != nil {
		return skipped
	}
	if runCancelled || strings.Contains(j.If, "always()") {
		ctx = r.runner.ctx
	}
	result, output, err := r.act(ctx, name, condition)
	if err != nil {
		r.runner.Log.Error("a job could not run", "run", r.Title, "job", name, "error", err, "output", output)
		return failed
	}
	if result != skipped {
		fmt.Fprintf(r.runner.Output, "-- %s / %s: %s\n%s", r.Title, name, result, output)
	}
	return result
}

func (r *run) act(ctx context.Context, name, condition string) (_ outcome, output string, _ error) {
	g := r.runner.GitHub
	permissions := r.flow.permissions(name)
	if r.Fork != "" {
		permissions = permissions.ReadOnly()
	}
	token := g.JobToken(permissions)
	defer g.Revoke(token)

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	door, err := openDoor(ctx, cancel, &r.runner.groups)
	if err != nil {
		return failed, "", err
	}
	defer door.close()
	cmd, err := r.command(ctx, name, condition, token, door.port())
	if err != nil {
		return failed, "", err
	}
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &log, &log
	err = cmd.Run()

	r.runner.jobs.Add(door.knocks.Load())
	if r.flow.Jobs[name].Environment.deploys {
		r.runner.deployments.Add(door.knocks.Load())
	}
	switch started := door.knocks.Load() > 0; {
	case ctx.Err() != nil:
		return cancelled, log.String(), nil
	case !started:
		return skipped, log.String(), err
	case err != nil:
		return failed, log.String(), r.attachArtifacts()
	}
	return succeeded, log.String(), r.attachArtifacts()
}

// command prepares act in a folder of the job's own, which is also its home.
func (r *run) command(ctx context.Context, name, condition, token string, port int) (*exec.Cmd, error) {
	text, err := r.flow.only(name, condition)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(r.dir, "job-")
	if err != nil {
		return nil, err
	}
	flow, event, tmp := filepath.Join(dir, filepath.Base(r.Path)), filepath.Join(dir, "event.json"), filepath.Join(dir, "tmp")
	if err := errors.Join(os.WriteFile(flow, text, 0o600), os.WriteFile(event, r.event, 0o600), os.Mkdir(tmp, 0o700)); err != nil {
		return nil, err
	}

	g := r.runner.GitHub
	args := []string{
		r.Event, "--workflows", flow, "--eventpath", event, "--actor", r.Actor, "--defaultbranch", fakegithub.DefaultBranch,
		"--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-",
		"--action-offline-mode", "--no-cache-server", "--no-skip-checkout", "--secret", "GITHUB_TOKEN=" + token,
	}
	for uses, source := range r.runner.Actions {
		args = append(args, "--local-repository", uses+"="+source)
	}
	for _, secret := range r.runner.Secrets {
		if r.Fork == "" {
			args = append(args, "--secret", secret)
		}
	}
	for _, variable := range []string{
		"GITHUB_SERVER_URL=" + g.URL(), "GITHUB_API_URL=" + g.URL(), "GITHUB_GRAPHQL_URL=" + g.URL() + "/graphql",
		"GITHUB_REPOSITORY=" + fakegithub.Repo, "GITHUB_REF=" + r.ref, "SHA_REF=" + r.Commit,
		"GITHUB_RUN_ID=" + strconv.FormatInt(r.ID, 10), "GITHUB_RUN_ATTEMPT=" + strconv.Itoa(r.Attempt),
	} {
		args = append(args, "--env", variable)
	}

	cmd := exec.CommandContext(ctx, r.runner.Act, args...)
	cmd.Dir, cmd.WaitDelay = dir, outputGrace
	cmd.Env = slices.Concat(r.runner.Env, []string{
		"HOME=" + dir, "TMPDIR=" + tmp, "ACT_DISABLE_VERSION_CHECK=1",
		"SANDBOX_GIT_URL=" + g.GitURL(), "SANDBOX_ARTIFACTS=" + r.artifactsDir(), "SANDBOX_RUNNER_PORT=" + strconv.Itoa(port),
	})
	killTreeOnCancel(cmd)
	return cmd, nil
}

// attachArtifacts hands GitHub what the upload stand-in has kept since the last job.
func (r *run) attachArtifacts() error {
	g := r.runner.GitHub
	folders, err := os.ReadDir(r.artifactsDir())
	if err != nil {
		return err
	}
	attached := map[string]bool{}
	for _, artifact := range g.Artifacts(r.ID) {
		attached[artifact.Name] = true
	}
	for _, kept := range folders {
		if attached[kept.Name()] {
			continue
		}
		files, err := ReadFolder(filepath.Join(r.artifactsDir(), kept.Name()))
		if err != nil {
			return err
		}
		g.Attach(r.ID, kept.Name(), files)
	}
	return nil
}
