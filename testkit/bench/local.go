package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"time"

	"planlane/testkit/fakemodel"
)

// runShape is a plan for `planlane run`.
type runShape struct {
	name string
	// The plan has so many waves, each of so many lanes.
	waves, width int
}

// measureRun times `planlane run` from its start to its exit, with the jail and two reviewers, around models that answer at once.
func measureRun(ctx context.Context, env *Env, out *report) error {
	program, err := env.Binary(ctx, "planlane")
	if err != nil {
		return err
	}
	agent, err := env.build(ctx, "planlane/testkit/fakemodel/cmd/scripted-agent")
	if err != nil {
		return err
	}
	provider := httptest.NewServer(fakemodel.New())
	defer provider.Close()
	configFile := filepath.Join(env.Dir, "run.yml")
	if err := os.WriteFile(configFile, []byte(fakemodel.Config(provider.URL, agent)), 0o644); err != nil {
		return err
	}

	shapes := pick(env, []runShape{{"ten lanes in a chain", 10, 1}, {"two waves of five lanes", 2, 5}}, []runShape{{"one lane", 1, 1}})
	targets := [2]time.Duration{time.Second, 3 * time.Second}
	for i, s := range sizes(env) {
		c, err := env.checkout(ctx, s)
		if err != nil {
			return err
		}
		for _, shape := range shapes {
			wall, processor, err := timeRun(ctx, c.dir, program, configFile, shape)
			if err != nil {
				return err
			}
			out.costs = append(out.costs, Row{
				Name:     fmt.Sprintf("`planlane run`: %s, %d files", shape.name, s.files),
				Target:   milliseconds(targets[i]) + " a lane",
				Measured: fmt.Sprintf("%s, and %s of processor time", milliseconds(wall), milliseconds(processor)),
				Met:      wall < targets[i],
			})
		}
	}
	return nil
}

// timeRun returns the times for each lane. It leaves the checkout with its own plan alone, and no run to resume.
func timeRun(ctx context.Context, dir, program, configFile string, shape runShape) (wall, processor time.Duration, err error) {
	planFile := filepath.Join(dir, "timed.md")
	plan := planInWaves(slices.Repeat([]int{shape.width}, shape.waves)...)
	if err := os.WriteFile(planFile, []byte(plan), 0o644); err != nil {
		return 0, 0, err
	}
	cmd := command(ctx, dir, []string{fakemodel.KeyEnv + "=" + fakemodel.Key}, program, "run", "--yes", "--config", configFile, planFile)
	began := time.Now()
	printed, err := cmd.CombinedOutput()
	wall = time.Since(began)
	if err != nil {
		return 0, 0, fmt.Errorf("%s: %w\n%s", cmd, err, printed)
	}
	processor = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	lanes := time.Duration(shape.waves * shape.width)
	_, err = git(ctx, dir, "branch", "-D", "planlane/timed")
	return wall / lanes, processor / lanes, errors.Join(err, os.Remove(planFile))
}
