package workspace

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"planlane/engine/ledger"
)

// Apply writes changes into the workspace, and never through a symlink.
// Whether a lane may change those paths is for the caller to decide.
func (w *Workspace) Apply(changes []ledger.Change) error {
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return err
	}
	defer root.Close()

	// Deletions go first, because a file may take the place of a folder, or a folder that of a file.
	for _, deletions := range []bool{true, false} {
		for _, change := range changes {
			if change.Deleted != deletions {
				continue
			}
			w.forget(change.Path)
			if err := apply(root, change); err != nil {
				return fmt.Errorf("cannot apply %q: %w", change.Path, err)
			}
		}
	}
	w.Track(changes)
	return nil
}

// Track counts the changes' files with the commit's from now on, so that no ignore rule hides them.
func (w *Workspace) Track(changes []ledger.Change) {
	for _, change := range changes {
		if !change.Deleted {
			w.tracked[change.Path] = true
		}
	}
}

func apply(root *os.Root, change ledger.Change) error {
	if !fs.ValidPath(change.Path) {
		return errors.New("it is not a clean path inside the repository")
	}
	parent := path.Dir(change.Path)
	for dir := parent; dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			return fmt.Errorf("%q is not a folder", dir)
		}
	}
	if err := root.Remove(change.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if change.Deleted {
		// A fresh checkout has no empty folders.
		for parent != "." && root.Remove(parent) == nil {
			parent = path.Dir(parent)
		}
		return nil
	}

	if err := root.MkdirAll(parent, 0o755); err != nil {
		return err
	}
	switch change.Mode {
	case ledger.ModeSymlink:
		return root.Symlink(string(change.Content), change.Path)
	case ledger.ModeExecutable:
		return root.WriteFile(change.Path, change.Content, 0o755)
	default:
		return root.WriteFile(change.Path, change.Content, 0o644)
	}
}

// Combine returns what two sets of changes, one made after the other, come to against the commit.
func (w *Workspace) Combine(first, second []ledger.Change) []ledger.Change {
	byPath := map[string]ledger.Change{}
	for _, change := range slices.Concat(first, second) {
		byPath[change.Path] = change
		if w.isCommitted(change) {
			delete(byPath, change.Path)
		}
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b ledger.Change) int { return strings.Compare(a.Path, b.Path) })
}

// isCommitted reports whether the change leaves its path as the commit has it.
func (w *Workspace) isCommitted(change ledger.Change) bool {
	file, exists := w.blobs[change.Path]
	if change.Deleted {
		return !exists
	}
	return file.mode == change.Mode && file.id == blobID(change.Content)
}

func blobID(content []byte) string {
	hash := sha1.New()
	_, _ = fmt.Fprintf(hash, "blob %d\x00", len(content))
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil))
}
