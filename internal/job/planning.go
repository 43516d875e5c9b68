package job

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"planlane/catalog"
	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/engine/planning"
	"planlane/internal/agent/harness"
	"planlane/internal/agent/planner"
	"planlane/internal/agent/planner/native"
	"planlane/internal/job/workspace"
)

// writePlan is the one lane of a plan order. It runs none of the pull request's code, not even `setup:`.
func (j *job) writePlan(ctx context.Context) error {
	j.result.Lanes = []ledger.LaneRecord{{ID: ledger.PlanLane}}
	record := &j.result.Lanes[0]
	start := time.Now()
	err := j.timed(ctx, "planning", func(ctx context.Context) error {
		if err := j.open(ctx); err != nil {
			return err
		}
		outcome, err := planner.Run(ctx, j.planRequest(ctx))
		record.Usage = outcome.Usage
		if err != nil {
			return err
		}
		for _, change := range outcome.Changes {
			if name := j.secrets.heldIn(change); name != "" {
				return fmt.Errorf("the plan holds the value of %s, so it was dropped; revoke that key", name)
			}
		}
		j.result.Changes = outcome.Changes
		record.Summary = fmt.Sprintf("route: %s (%s); repairs: %d", outcome.Route.Decision, outcome.Route.Reason, outcome.Repairs)
		j.log.printf("%s is %s.", outcome.Report.Plan.Path, outcome.Report.Status)
		return nil
	})
	record.Seconds = int(time.Since(start).Seconds())
	if err != nil {
		explain(ctx, err).record(record)
	}
	return nil
}

func (j *job) planRequest(ctx context.Context) planner.Request {
	w := j.workspace
	prepare := func(ctx context.Context, model catalog.Model) (harness.Task, error) {
		return j.prepareHarnesses(ctx, []catalog.Model{model})
	}
	return planner.Request{
		Assignment: planning.Resume(j.Order.Planning(), j.report),
		Config:     j.Config, Host: native.Host{Dir: w.Dir, Getenv: j.Getenv}, Budget: j.Order.Budget,
		Tree: w.Tree, Commit: w.Commit, Log: j.log.printf, Prepare: prepare,
		Fetch: func(paths []string) error { return w.Fetch(ctx, paths) },
		ChangedSince: func(commit string) ([]string, bool) {
			// A document can name any commit, so one that is not there is not worth a retry.
			history, err := w.History(ctx, j.Remote.Origin, commit)
			if err != nil {
				return nil, false
			}
			defer history.Close()
			changed, err := history.Changed(ctx, commit, w.Commit)
			return changed, err == nil
		},
		Confine: func(ctx context.Context, model catalog.Model) (*native.Sandbox, error) {
			task, err := prepare(ctx, model)
			if err != nil {
				return nil, err
			}
			return j.sandbox(task)
		},
	}
}

func (j *job) sandbox(task harness.Task) (*native.Sandbox, error) {
	baseline, err := j.workspace.Baseline(func(string) bool { return false })
	return &native.Sandbox{Task: task, Written: func(ctx context.Context) ([]string, error) {
		changes, err := baseline.Changes(ctx, nil)
		return pathsOf(changes), err
	}}, err
}

// Confine gives a model on a person's machine what it has in a job of this kind: a
// jail around a copy of these files of the repository. Call release when done, even after an error.
func Confine(ctx context.Context, kind Kind, cfg *config.Config, root string, names []string, log io.Writer) (_ *native.Sandbox, release func(), err error) {
	j := &job{Spec: Spec{Kind: kind, Config: cfg, WorkTree: root, Getenv: os.Getenv}, secrets: findSecrets(cfg, os.Getenv)}
	j.log = &logger{out: log, secrets: j.secrets}
	var remove func()
	release = func() {
		j.runner.close()
		remove()
	}
	if j.workspace, remove, err = workspace.Copy(ctx, root, names); err != nil {
		return nil, release, err
	}
	if j.runner, err = newRunner(ctx, j); err != nil {
		return nil, release, err
	}
	sandbox, err := j.sandbox(j.runner.task(os.Getenv))
	return sandbox, release, err
}
