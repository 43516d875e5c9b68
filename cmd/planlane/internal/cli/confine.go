package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"planlane/catalog/config"
	"planlane/engine/escape"
	"planlane/internal/agent/harness"
	"planlane/internal/job"
	"planlane/internal/job/jail"
	"planlane/internal/job/workspace"
	"planlane/internal/worktree"
)

// localTask says where these models read the repository: in a copy in the jail, if one can start here.
// Call release when done, even after an error.
func localTask(ctx context.Context, repository *worktree.Worktree, cfg *config.Config, models []string, messages io.Writer) (_ harness.Task, release func(), _ error) {
	files := filesToCopy(repository.Tree())
	obstacle := "the config says `jail: none`"
	if cfg.Jail != config.JailNone {
		obstacle = jail.Obstacle()
	}
	if obstacle == "" {
		for _, key := range models {
			if model := cfg.Models[key]; !model.HasKey(os.Getenv) {
				fmt.Fprintf(messages, "planlane: warning: %s is not set, and a CLI that uses its own login runs outside the jail\n", model.KeyEnv)
			}
		}
		sandbox, release, err := job.Confine(ctx, job.Review, cfg, repository.Root, files, messages)
		if err != nil {
			return harness.Task{}, release, err
		}
		sandbox.Task.Login = true
		return sandbox.Task, release, nil
	}

	fmt.Fprintf(messages, "planlane: warning: the models run outside the jail: %s. Only each CLI's own sandbox confines them.\n", escape.LogLine(obstacle))
	task := harness.Task{Dir: repository.Root, Getenv: os.Getenv, Login: true}
	// Planlane has no setting that keeps the user's own program from writing.
	if !slices.ContainsFunc(models, func(key string) bool { return cfg.Models[key].Command != nil }) {
		return task, func() {}, nil
	}
	scratch, release, err := workspace.Copy(ctx, repository.Root, files)
	if err == nil {
		task.Dir = scratch.Dir
	}
	return task, release, err
}
