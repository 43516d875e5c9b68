// Package runner is GitHub Actions for the stand-in. act runs the steps; the
// runner does what act leaves out: triggers, a token with each job's own
// permissions, concurrency groups, artifacts and cancellation.
package runner

import (
	"context"
	"embed"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"planlane/internal/folder"
	"planlane/testkit/fakegithub"
)

const cancelPoll = 100 * time.Millisecond

//go:embed standins
var standIns embed.FS

// Options configure a runner.
type Options struct {
	GitHub *fakegithub.GitHub
	// Workflows are the paths of the files whose triggers count.
	Workflows []string
	// Act is the program, and Dir an empty folder to work in.
	Act, Dir string
	// Actions maps a `uses:` value to the folder with its action.yml.
	Actions map[string]string
	// Env is the steps' whole environment, but for HOME and TMPDIR. It and Secrets hold NAME=VALUE.
	Env, Secrets []string
	// Log hears of what keeps a job from running. Output gets what each job printed, once it has ended.
	Log    *slog.Logger
	Output io.Writer
}

// Runner runs workflows as the stand-in's events trigger them.
type Runner struct {
	Options
	ctx         context.Context
	stop        context.CancelFunc
	groups      groups
	jobs        atomic.Int64
	deployments atomic.Int64

	mu     sync.Mutex
	active int
	ended  sync.WaitGroup
}

type outcome string

const (
	succeeded outcome = "success"
	failed    outcome = "failure"
	cancelled outcome = "cancelled"
	skipped   outcome = "skipped"
)

// Start subscribes a runner to the stand-in's events.
func Start(options Options) (*Runner, error) {
	if err := os.CopyFS(options.Dir, standIns); err != nil {
		return nil, err
	}
	folders, err := standIns.ReadDir("standins")
	if err != nil {
		return nil, err
	}
	actions := map[string]string{}
	for _, action := range folders {
		actions["actions/"+action.Name()] = filepath.Join(options.Dir, "standins", action.Name())
	}
	maps.Copy(actions, options.Actions)
	options.Actions = actions

	r := &Runner{Options: options, groups: groups{held: map[string][]chan error{}}}
	r.ctx, r.stop = context.WithCancel(context.Background())
	r.GitHub.Subscribe(r.triggered)
	return r, nil
}

// Idle reports whether no run is queued or in progress.
func (r *Runner) Idle() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.active == 0
}

// Jobs counts the jobs that have had a runner and ended, as GitHub bills them.
func (r *Runner) Jobs() int { return int(r.jobs.Load()) }

// Deployments counts those that GitHub would have recorded for jobs with an environment.
func (r *Runner) Deployments() int { return int(r.deployments.Load()) }

// Close kills what is running, and waits for it to end.
func (r *Runner) Close() {
	r.mu.Lock()
	r.stop()
	r.mu.Unlock()
	r.ended.Wait()
}

// run is one workflow run being played.
type run struct {
	fakegithub.Run
	runner *Runner
	flow   *workflow
	ref    string
	event  []byte
	dir    string
}

func (r *Runner) start(id int64, ref string, event []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() != nil {
		return
	}
	r.active++
	r.ended.Go(func() {
		run := &run{Run: r.GitHub.Run(id), runner: r, ref: ref, event: event, dir: filepath.Join(r.Dir, strconv.FormatInt(id, 10))}
		conclusion, err := run.play()
		if err != nil {
			r.Log.Error("a workflow could not run", "workflow", run.Path, "error", err)
		}
		r.GitHub.FinishRun(id, string(conclusion))
		_ = folder.Remove(run.dir)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.active--
	})
}

func (r *run) play() (_ outcome, err error) {
	g := r.runner.GitHub
	source := fakegithub.DefaultBranch
	if r.Event == "workflow_dispatch" {
		source = r.Commit
	}
	if r.flow, err = parseWorkflow(g.File(source, r.Path)); err != nil {
		return failed, err
	}
	if err := os.MkdirAll(r.artifactsDir(), 0o700); err != nil {
		return failed, err
	}
	if g.StartRun(r.ID); g.Run(r.ID).Status == "completed" {
		return cancelled, nil
	}
	ctx, cancel := context.WithCancel(r.runner.ctx)
	defer cancel()
	go r.watchForCancel(ctx, cancel)

	// Asking for a job's outcome runs it, once, after those it needs.
	jobs := map[string]func() outcome{}
	for name, j := range r.flow.Jobs {
		jobs[name] = sync.OnceValue(func() outcome { return r.playJob(ctx, name, await(jobs, j.Needs)) })
	}
	outcomes := await(jobs, slices.Collect(maps.Keys(jobs)))
	if ctx.Err() != nil {
		return cancelled, nil
	}
	for _, worst := range []outcome{failed, cancelled, succeeded} {
		if slices.Contains(outcomes, worst) {
			return worst, nil
		}
	}
	return skipped, nil
}

func await(jobs map[string]func() outcome, names []string) []outcome {
	outcomes := make([]outcome, len(names))
	var all sync.WaitGroup
	for i, name := range names {
		all.Go(func() { outcomes[i] = jobs[name]() })
	}
	all.Wait()
	return outcomes
}

func (r *run) watchForCancel(ctx context.Context, cancel context.CancelFunc) {
	defer cancel()
	for !r.runner.GitHub.Run(r.ID).CancelRequested {
		select {
		case <-time.After(cancelPoll):
		case <-ctx.Done():
			return
		}
	}
}

func (r *run) artifactsDir() string { return filepath.Join(r.dir, "artifacts") }
