// Package worktree loads plans and the config from a repository on disk.
package worktree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"planlane/engine/plan"
)

// Worktree is a repository's files as they were when it was opened.
type Worktree struct {
	// Root is absolute, and has no symlinks in it.
	Root string
	tree *plan.Tree
}

// Open lists the git work tree around dir, or dir itself if there is none.
func Open(dir string) (*Worktree, error) {
	dir, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	w := &Worktree{Root: dir, tree: &plan.Tree{Kinds: map[string]plan.Kind{}, Content: map[string][]byte{}}}
	root, err := gitRoot(dir)
	if err != nil {
		return nil, err
	}
	list := w.listDirectory
	if root != "" {
		w.Root = root
		list = w.listGit
	}
	if err := list(); err != nil {
		return nil, fmt.Errorf("listing %s: %w", w.Root, err)
	}
	return w, nil
}

// Tree returns the listing, with the content that has been loaded so far.
func (w *Worktree) Tree() *plan.Tree { return w.tree }

// Rel turns a path that a user gave into one relative to the root. A path that
// git ignores, or that is outside the repository, joins the listing with the
// files beside it, which can be part of the same plan.
func (w *Worktree) Rel(given string) (string, error) {
	absolute, err := realPath(given)
	if err != nil {
		return "", err
	}
	relative, err := filepath.Rel(w.Root, absolute)
	if err != nil {
		return "", err
	}
	name := filepath.ToSlash(relative)
	info, err := os.Stat(absolute)
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		return name, w.listChildren(name)
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file; save the plan to one", given)
	case w.tree.Kinds[name] == 0:
		return name, w.listChildren(path.Dir(name))
	}
	return name, nil
}

// Write replaces the content of files that exist, and keeps their modes.
func (w *Worktree) Write(files map[string][]byte) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := os.WriteFile(w.abs(name), files[name], 0o644); err != nil {
			return err
		}
		w.tree.Content[name] = files[name]
	}
	return nil
}

// Load puts the content of these listed paths in the tree.
func (w *Worktree) Load(names []string) error {
	for _, name := range names {
		content, err := w.content(name)
		if err != nil {
			return err
		}
		w.tree.Content[name] = content
	}
	return nil
}

func (w *Worktree) content(name string) ([]byte, error) {
	switch w.tree.Kinds[name] {
	case plan.File:
		return ReadFile(w.abs(name), plan.MaxFileBytes)
	case plan.Symlink:
		target, err := os.Readlink(w.abs(name))
		return []byte(filepath.ToSlash(target)), err
	}
	return nil, fmt.Errorf("%s is not a file of the repository", name)
}

// ReadFile stops one byte past limit, which is enough to tell that a file is too big.
func ReadFile(name string, limit int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit+1))
}

func (w *Worktree) abs(name string) string { return filepath.Join(w.Root, filepath.FromSlash(name)) }

func realPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist", name)
	}
	return resolved, err
}
