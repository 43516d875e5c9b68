package cli

import (
	"os"
	"slices"

	"planlane/catalog/config"
	"planlane/cmd/planlane/internal/install"
	"planlane/cmd/planlane/internal/stack"
	"planlane/engine/wording"
	"planlane/internal/worktree"
)

func detectStack(repository *worktree.Worktree) (stack.Stack, error) {
	// No link leads a read out of the repository.
	root, err := os.OpenRoot(repository.Root)
	if err != nil {
		return stack.Stack{}, err
	}
	defer root.Close()
	return stack.Detect(root.FS(), repository.Tree()), nil
}

// showStack says what init found, and what it has no commands for.
func (r *initRun) showStack(cfg *config.Config) {
	for _, project := range r.stack.Projects {
		if len(project.Verify) == 0 {
			r.say("detected", project.Name()+", with no tests that init can find")
		} else {
			r.say("detected", project.Name())
		}
	}
	if len(r.stack.PassedOver) > 0 {
		r.say("skipped", wording.List(r.stack.PassedOver)+": taken for tests, examples or other people's code")
	}
	if len(r.stack.Unknown) > 0 {
		r.say("unknown", wording.List(r.stack.Unknown)+": add their commands to `setup:` and `verify:` yourself")
	} else if len(r.stack.Projects) == 0 && len(cfg.Verify) == 0 {
		r.say("detected", "no project file, such as go.mod or package.json. Put your own commands under `setup:` and `verify:` in the config")
	}

	hasNoCommands := len(slices.Concat(cfg.Setup, cfg.Verify)) == 0 && r.files.ConfigPath() != config.ThunderkitPath
	if hasNoCommands && len(slices.Concat(r.stack.Setup(), r.stack.Verify())) > 0 {
		r.say("suggested", "your config has no commands; to use these, add them to it:")
		for _, line := range install.StackLines(r.stack) {
			r.say("", line)
		}
	}
}
