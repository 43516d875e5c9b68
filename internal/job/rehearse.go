package job

import (
	"context"
	"fmt"
	"slices"
	"time"

	"planlane/engine/plan"
	"planlane/engine/rules"
	"planlane/internal/job/workspace"
)

// Rehearsal runs the set-up and verify commands as a job would, with no model and no order.
type Rehearsal struct {
	job *job
	// limit is the time that the set-up, or one command, may take.
	limit    time.Duration
	baseline *workspace.Baseline
	// rewritten are the repository's files that commands have changed so far.
	rewritten []string
}

// Attempt is how the set-up, or one command, fared in a rehearsal.
type Attempt struct {
	// Problem is empty if it passed. Otherwise Command is the one that failed, and Output the end of what that printed.
	Problem, Command, Output string
	// LacksTool is set if it needs a program that is not there, and TimedOut if it did not end.
	LacksTool, TimedOut bool
	// Refusals each say what the jail turned away for the first time, and what to add to the config.
	Refusals []string
	// Hints say what else the config may lack, going by Output.
	Hints []string
	// Rewrote are the files of the repository that it was the first to change.
	Rewrote []string
}

// Rehearse starts the jail around a checkout that is the caller's to throw away. Of the spec
// it reads Config, Dir, Getenv and Log. Call Close when done.
func Rehearse(ctx context.Context, spec Spec, limit time.Duration) (_ *Rehearsal, err error) {
	spec.Kind = Verify
	spec.Local = true
	j := &job{Spec: spec, secrets: findSecrets(spec.Config, spec.Getenv)}
	j.log = &logger{out: spec.Log, secrets: j.secrets}
	j.report = &plan.Report{Plan: &plan.Plan{}}
	if j.workspace, err = workspace.Open(ctx, spec.Dir); err != nil {
		return nil, err
	}
	if j.runner, err = newRunner(ctx, j); err != nil {
		return nil, err
	}
	return &Rehearsal{job: j, limit: limit}, nil
}

// Close ends the services, and removes the jail's home.
func (r *Rehearsal) Close() { r.job.runner.close() }

// SetUp runs `setup:`. No command can be verified unless it passed.
func (r *Rehearsal) SetUp(ctx context.Context) Attempt {
	return r.attempt(ctx, func(ctx context.Context) (err error) {
		if err := r.job.setUp(ctx); err != nil {
			return err
		}
		r.baseline, err = r.job.workspace.Baseline(r.job.discards)
		return err
	})
}

// Verify runs one command. The label says in the log whose it is.
func (r *Rehearsal) Verify(ctx context.Context, label, command string) (Attempt, error) {
	attempt := r.attempt(ctx, func(ctx context.Context) error {
		if err := r.job.runner.refuseDocker([]string{command}); err != nil {
			return err
		}
		failed := r.job.runner.shell(ctx, label, command)
		if failed == nil {
			return nil
		}
		// A command that fails early, as one does before its lane's work, never asks for its later programs.
		if missing, _ := r.job.runner.missingPrograms(ctx, rules.Programs([]string{command})); len(missing) > 0 {
			return r.job.runner.lacksProgram(label, command, missing[0])
		}
		return failed
	})
	rewritten, err := r.baseline.Rewritten()
	attempt.Rewrote = slices.DeleteFunc(pathsOf(rewritten), func(path string) bool { return slices.Contains(r.rewritten, path) })
	r.rewritten = pathsOf(rewritten)
	return attempt, err
}

func (r *Rehearsal) attempt(ctx context.Context, do func(context.Context) error) Attempt {
	ctx, cancel := context.WithTimeoutCause(ctx, r.limit, fmt.Errorf("it did not end within %s", r.limit))
	defer cancel()
	earlier := len(r.job.runner.refusals.all())
	err := do(ctx)
	attempt := Attempt{Refusals: r.job.runner.refusals.all()[earlier:]}
	if err != nil {
		f := explain(ctx, err)
		attempt.Problem = r.job.publicLine(f.problem)
		attempt.Command = f.command
		attempt.Output = f.output
		attempt.Hints = serviceHints(f.output)
		attempt.LacksTool = f.lacksTool
		attempt.TimedOut = f.stopped
	}
	return attempt
}
