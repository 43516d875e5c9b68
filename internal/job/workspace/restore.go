package workspace

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"planlane/engine/ledger"
	"planlane/internal/folder"
)

// Versions returns each of the paths as the commit would have it after these changes. One that would not exist is Deleted.
func (w *Workspace) Versions(ctx context.Context, changes []ledger.Change, paths []string) ([]ledger.Change, error) {
	changed := make(map[string]ledger.Change, len(changes))
	for _, change := range changes {
		changed[change.Path] = change
	}
	versions := make([]ledger.Change, len(paths))
	var unchanged []*ledger.Change
	var ids []string
	for i, name := range paths {
		change, isChanged := changed[name]
		committed, exists := w.blobs[name]
		switch {
		case isChanged:
			versions[i] = change
		case exists:
			versions[i] = ledger.Change{Path: name, Mode: committed.mode}
			unchanged = append(unchanged, &versions[i])
			ids = append(ids, committed.id)
		default:
			versions[i] = ledger.Change{Path: name, Deleted: true}
		}
	}
	if len(ids) == 0 {
		return versions, nil
	}

	r, err := w.scratch(nil)
	if err != nil {
		return nil, err
	}
	defer r.remove()
	contents, err := r.catFiles(ctx, ids)
	for i, content := range contents {
		unchanged[i].Content = content
	}
	return versions, err
}

// Restore puts the paths back as the commit would have them after these changes.
func (w *Workspace) Restore(ctx context.Context, changes []ledger.Change, paths []string) error {
	versions, err := w.Versions(ctx, changes, paths)
	if err != nil {
		return err
	}
	_, err = w.CheckOut(ctx, versions)
	return err
}

// Snapshot is a checkout before a job has done anything in it.
type Snapshot struct {
	workspace *Workspace
	stamps    map[string]stamp
	isFolder  map[string]bool
}

// Snapshot notes what the workspace holds, which must be the commit and whatever the workflow added to it.
func (w *Workspace) Snapshot() (*Snapshot, error) {
	s := &scanner{Snapshot: &Snapshot{workspace: w, stamps: make(map[string]stamp, len(w.Tree.Kinds)), isFolder: map[string]bool{}}}
	s.group.SetLimit(runtime.GOMAXPROCS(0))
	s.group.Go(func() error { return s.scanFolder("") })
	return s.Snapshot, s.group.Wait()
}

// Reset removes all that has been made since the snapshot, puts the commit's files back, and checks these changes out.
func (s *Snapshot) Reset(ctx context.Context, changes []ledger.Change) error {
	w := s.workspace
	if err := w.walk(s.removeIfNew); err != nil {
		return err
	}
	now, err := w.scan()
	if err != nil {
		return err
	}
	var written []string
	for name, before := range s.stamps {
		_, committed := w.blobs[name]
		if committed && now[name] != before {
			written = append(written, name)
		}
	}
	if err := w.Restore(ctx, nil, written); err != nil {
		return err
	}
	_, err = w.CheckOut(ctx, changes)
	return err
}

func (s *Snapshot) removeIfNew(name string, entry fs.DirEntry) error {
	_, wasFile := s.stamps[name]
	switch {
	case !entry.IsDir() && !wasFile:
		return os.Remove(s.workspace.path(name))
	case entry.IsDir() && !s.isFolder[name]:
		if err := folder.Remove(s.workspace.path(name)); err != nil {
			return err
		}
		return filepath.SkipDir
	}
	return nil
}
