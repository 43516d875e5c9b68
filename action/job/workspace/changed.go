package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Changed lists the paths that differ between two commits.
func (h *History) Changed(ctx context.Context, from, to string) ([]string, error) {
	listing, err := h.workspace.runGit(ctx, h.dir, "", "diff-tree", "-r", "-z", "--name-only", from, to)
	return strings.FieldsFunc(listing, isNUL), err
}

// Copy makes a repository of one commit in dir, from these files of another folder, and opens it.
func Copy(ctx context.Context, from string, names []string, dir string) (*Workspace, error) {
	for _, name := range names {
		if err := copyFile(filepath.Join(from, name), filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	w := &Workspace{git: git}
	for _, args := range [][]string{
		{"init", "--quiet", "--template="},
		{"add", "--all", "--force"},
		{"-c", "user.name=planlane", "-c", "user.email=planlane@localhost", "commit", "--quiet", "--allow-empty", "--message=Copy"},
	} {
		if _, err := w.runGit(ctx, dir, "", args...); err != nil {
			return nil, err
		}
	}
	return Open(ctx, dir)
}

// copyFile passes over all that is neither a file nor a symlink, such as a submodule.
func copyFile(from, to string) error {
	info, err := os.Lstat(from)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o755)); err != nil {
		return err
	}
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		return errors.Join(err, os.Symlink(target, to))
	case info.Mode().IsRegular():
		content, err := os.ReadFile(from)
		return errors.Join(err, os.WriteFile(to, content, info.Mode().Perm()|0o600))
	}
	return nil
}
