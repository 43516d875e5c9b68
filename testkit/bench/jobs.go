package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"planlane/catalog/config"
	"planlane/engine/ledger"
	"planlane/internal/job"
	"planlane/internal/job/workspace"
	"planlane/internal/worktree"
	"planlane/testkit/fakemodel"
)

// measureCLI times the real program in a checkout, from its start to its exit.
func measureCLI(ctx context.Context, env *Env, out *report) error {
	program, err := env.Binary(ctx, "planlane")
	if err != nil {
		return err
	}
	return out.time(env, "`planlane check`", func(s size) (time.Duration, error) {
		c, err := env.checkout(ctx, s)
		if err != nil {
			return 0, err
		}
		return timed(s.rounds, func() error {
			printed, err := output(ctx, c.dir, nil, program, "check")
			if err == nil && !strings.Contains(printed, fmt.Sprint(s.lanes, " lane")) {
				err = fmt.Errorf("planlane check did not read the plan:\n%.2000s", printed)
			}
			return err
		})
	})
}

// measureLane times all that a lane job does, in its jail, around a model that answers at once.
func measureLane(ctx context.Context, env *Env, out *report) error {
	agent, err := env.build(ctx, "planlane/testkit/fakemodel/cmd/scripted-agent")
	if err != nil {
		return err
	}
	provider := httptest.NewServer(fakemodel.New())
	defer provider.Close()
	cfg, err := config.Load([]byte(fakemodel.Config(provider.URL, agent)+"pack: 1\n"), nil)
	if err != nil {
		return err
	}
	return out.time(env, "A lane job's own work", func(s size) (time.Duration, error) {
		c, err := env.checkout(ctx, s)
		if err != nil {
			return 0, err
		}
		spec, err := laneSpec(env, c, cfg)
		if err != nil {
			return 0, err
		}
		times := make([]time.Duration, min(s.rounds, 3))
		for i := range times {
			times[i], err = timed(1, func() error { return job.Run(ctx, spec) })
			_, unrestored := git(ctx, c.dir, "checkout", "-q", "--", ".")
			if err := errors.Join(err, unrestored, os.RemoveAll(filepath.Join(c.dir, "new"))); err != nil {
				return 0, err
			}
		}
		return median(times), nil
	})
}

// laneSpec orders the plan's first lane.
func laneSpec(env *Env, c checkout, cfg *config.Config) (job.Spec, error) {
	tree, err := worktree.Open(c.dir)
	if err != nil {
		return job.Spec{}, err
	}
	report, err := tree.Check(planPath, cfg)
	if err != nil {
		return job.Spec{}, err
	}
	order := &ledger.Order{
		ID: "1-1-bench", Commit: c.commit, Plan: planPath, Digest: report.Plan.Digest, Policy: cfg.Policy(),
		Work: ledger.Wave{Jobs: [][]string{{"1"}}, Checks: ledger.Checks{Verify: []string{"1"}}}, Budget: ledger.Budget{Seconds: 120},
	}
	scratch, err := os.MkdirTemp(env.Dir, "job")
	environment := map[string]string{"PATH": os.Getenv("PATH"), "HOME": scratch, "RUNNER_TEMP": scratch, fakemodel.KeyEnv: fakemodel.Key}
	return job.Spec{
		Kind: job.Lane, Order: order, Record: &ledger.Record{Orders: []ledger.Order{*order}}, Config: cfg,
		Remote: job.Remote{
			Origin: workspace.Origin{URL: "file://" + c.dir}, DefaultHead: c.commit,
			Retry: func(_ context.Context, try func() error) error { return try() },
		},
		Dir: c.dir, ResultOut: filepath.Join(scratch, ledger.ResultFile), Getenv: func(name string) string { return environment[name] }, Log: io.Discard,
	}, err
}
