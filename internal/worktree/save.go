package worktree

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"planlane/engine/ledger"
)

// Include lists a folder's files, even if git ignores them. It passes over one that is missing or behind a symlink.
func (w *Worktree) Include(folder string) error {
	resolved, _ := filepath.EvalSymlinks(w.abs(folder))
	if info, err := os.Stat(resolved); err == nil && info.IsDir() && resolved == w.abs(folder) {
		return w.listChildren(folder)
	}
	return nil
}

// Name turns a path that a user gave into one relative to the root. Unlike Rel,
// it adds nothing to the listing, and does not follow the path's last part if that is a symlink.
func (w *Worktree) Name(given string) (string, error) {
	folder, err := filepath.Abs(filepath.Dir(given))
	if err != nil {
		return "", err
	}
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	name, err := filepath.Rel(w.Root, filepath.Join(folder, filepath.Base(given)))
	return filepath.ToSlash(name), err
}

// Holds reports whether anything is on disk at a path, listed or not.
func (w *Worktree) Holds(name string) bool {
	_, err := os.Lstat(w.abs(name))
	return err == nil
}

// Save writes a planner's files inside the repository. It writes over no file but one that is as it was loaded.
func (w *Worktree) Save(changes []ledger.Change) error {
	root, err := os.OpenRoot(w.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, change := range changes {
		loaded, wasLoaded := w.tree.Content[change.Path]
		if now, _ := root.ReadFile(change.Path); wasLoaded != w.Holds(change.Path) || !bytes.Equal(now, loaded) {
			return fmt.Errorf("%s changed while the planner worked, so nothing was written\n  plan again", change.Path)
		}
	}
	for _, change := range changes {
		if err := errors.Join(root.MkdirAll(path.Dir(change.Path), 0o755), root.WriteFile(change.Path, change.Content, 0o644)); err != nil {
			return err
		}
		w.tree.Content[change.Path] = change.Content
	}
	return nil
}
