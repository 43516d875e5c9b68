package worktree

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"

	"planlane/engine/ledger"
)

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
