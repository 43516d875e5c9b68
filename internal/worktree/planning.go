package worktree

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"planlane/engine/ledger"
)

// Load puts the content of these listed paths in the tree.
func (w *Worktree) Load(names []string) error { return w.fetch(names) }

// Head returns the commit that is checked out, or "" if there is none.
func (w *Worktree) Head() string {
	head, err := git(w.Root, nil, "rev-parse", "--verify", "--quiet", "HEAD")
	if err != nil {
		return ""
	}
	return strings.TrimSpace(head)
}

// ChangedSince lists the tracked files that differ from a commit. It is false if git does not have that commit.
func (w *Worktree) ChangedSince(commit string) ([]string, bool) {
	listing, err := git(w.Root, nil, "diff", "--name-only", "-z", "--no-ext-diff", "--no-renames", "--end-of-options", commit+"^{commit}", "--")
	return strings.FieldsFunc(listing, func(r rune) bool { return r == 0 }), err == nil
}

// Save writes a planner's files inside the repository. It refuses to write over an edit that was made since one was loaded.
func (w *Worktree) Save(changes []ledger.Change) error {
	root, err := os.OpenRoot(w.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, change := range changes {
		loaded, wasLoaded := w.tree.Content[change.Path]
		if now, _ := root.ReadFile(change.Path); wasLoaded && !bytes.Equal(now, loaded) {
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
