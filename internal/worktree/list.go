package worktree

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"planlane/engine/plan"
)

// gitRoot returns the nearest directory at or above dir that has a .git.
func gitRoot(dir string) (string, bool) {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}

// listGit lists what a commit of everything would hold: no ignored files.
func (w *Worktree) listGit() error {
	// A file-system monitor is a program that the repository's own config names.
	git := exec.Command("git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	git.Dir = w.Root
	var stderr bytes.Buffer
	git.Stderr = &stderr
	listing, err := git.Output()
	if err != nil {
		return fmt.Errorf("git ls-files: %w\n%s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	for name := range strings.FieldsFuncSeq(string(listing), func(r rune) bool { return r == 0 }) {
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
