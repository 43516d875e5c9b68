package worktree

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"syscall"

	"planlane/engine/plan"
)

// gitRoot returns the root of the work tree around dir, or "" if there is none
// or git is not installed.
func gitRoot(dir string) (string, error) {
	root, err := git(dir, nil, "rev-parse", "--show-toplevel")
	switch {
	case err == nil:
		return realPath(strings.TrimSuffix(root, "\n"))
	case errors.Is(err, exec.ErrNotFound), strings.Contains(err.Error(), "not a git repository"):
		return "", nil
	}
	return "", err
}

func git(dir string, environment []string, args ...string) (string, error) {
	// A file-system monitor is a program that the repository's own config names.
	command := exec.Command("git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	command.Dir = dir
	command.Env = slices.Concat(os.Environ(), environment, []string{"LC_ALL=C"})
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("git %s: %s", args[0], bytes.TrimSpace(exit.Stderr))
	}
	return string(output), err
}

// listGit lists what a commit of everything would hold: no ignored files.
func (w *Worktree) listGit() error {
	listing, err := git(w.Root, nil, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	for name := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
		info, err := os.Lstat(w.abs(name))
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		case err != nil:
			return err
		case info.IsDir():
			w.tree.Kinds[path.Clean(name)] = plan.Submodule
		default:
			w.add(name, info.Mode())
		}
	}
	return nil
}

func (w *Worktree) listDirectory() error {
	return fs.WalkDir(os.DirFS(w.Root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		// Outside git, nothing says which directories are the project's own.
		case name != "." && errors.Is(err, fs.ErrPermission):
			return fs.SkipDir
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		}
		w.add(name, entry.Type())
		return nil
	})
}

func (w *Worktree) listChildren(dir string) error {
	entries, err := os.ReadDir(w.abs(dir))
	for _, entry := range entries {
		w.add(path.Join(dir, entry.Name()), entry.Type())
	}
	return err
}

func (w *Worktree) add(name string, mode fs.FileMode) {
	switch {
	case mode.IsRegular():
		w.tree.Kinds[name] = plan.File
	case mode&fs.ModeSymlink != 0:
		w.tree.Kinds[name] = plan.Symlink
	}
}
