package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Copy makes a temporary repository of one commit from these files of a folder. Call remove when done, even after an error.
func Copy(ctx context.Context, from string, names []string) (w *Workspace, remove func(), err error) {
	dir, err := os.MkdirTemp("", "planlane-copy-")
	if err == nil {
		w, err = copyInto(ctx, dir, from, names)
	}
	if err != nil {
		err = fmt.Errorf("the repository cannot be copied for the models: %w", err)
	}
	return w, func() { _ = os.RemoveAll(dir) }, err
}

func copyInto(ctx context.Context, dir, from string, names []string) (*Workspace, error) {
	for _, name := range names {
		if err := copyFile(filepath.Join(from, name), filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--template="},
		{"add", "--all", "--force"},
		{"-c", "user.name=planlane", "-c", "user.email=planlane@localhost", "commit", "--quiet", "--allow-empty", "--message=Copy"},
	} {
		if _, err := repository(dir).git(ctx, "", args...); err != nil {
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
