package worktree

import (
	"errors"
	"fmt"
	"io/fs"

	"planlane/catalog/config"
)

// Config reads the work tree's config, or returns the defaults if it has none.
func (w *Worktree) Config() (*config.Config, error) {
	files, err := w.configFiles()
	if err != nil {
		return nil, err
	}
	return config.LoadFiles(files)
}

func (w *Worktree) configFiles() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, name := range config.Paths {
		content, err := ReadFile(w.abs(name), config.MaxBytes)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		files[name] = content
	}
	return files, nil
}

// TrustedConfig is Config for a command that runs programs and sends keys. The
// work tree may be someone else's branch, or a download of one, so if its config names a
// program or a host that the default branch's does not, the default branch's is used.
func (w *Worktree) TrustedConfig() (*config.Config, error) {
	files, err := w.configFiles()
	if err != nil {
		return nil, err
	}
	local, err := config.LoadFiles(files)
	if err != nil || local.Unvouched(config.Default()) == "" {
		return local, err
	}
	committed, err := w.defaultBranchConfigFiles()
	if err != nil {
		return nil, err
	}
	next := "if the file is your own, add `--config " + w.abs(config.PathIn(files)) + "`, or merge it into the default branch"
	trusted, err := config.LoadFiles(committed)
	if err != nil {
		return nil, fmt.Errorf("on the default branch, %w\n  %s", err, next)
	}
	setting := local.Unvouched(trusted)
	if setting == "" {
		return local, nil
	}
	cause := fmt.Sprintf("%s in %s says what to run or where keys go, and the default branch does not say the same", setting, config.PathIn(files))
	if config.PathIn(committed) == "" {
		return nil, fmt.Errorf("%s\n  %s", cause, next)
	}
	trusted.Warnings = append(trusted.Warnings, fmt.Sprintf("%s, so the default branch's config is used\n  %s", cause, next))
	return trusted, nil
}

func (w *Worktree) defaultBranchConfigFiles() (map[string][]byte, error) {
	files := map[string][]byte{}
	commit := w.DefaultBranch()
	if commit == "" {
		return files, nil
	}
	for _, name := range config.Paths {
		content, err := w.FileAt(commit, name)
		if err != nil {
			return nil, fmt.Errorf("the default branch's %s cannot be read: %w", name, err)
		}
		if content != "" {
			files[name] = []byte(content)
		}
	}
	return files, nil
}
