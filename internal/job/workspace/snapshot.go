package workspace

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"planlane/engine/ledger"
	"planlane/internal/folder"
)

// Snapshot is a checkout before a job has done anything in it.
type Snapshot struct {
	workspace *Workspace
	stamps    listing
}

// Snapshot notes what the workspace holds, which must be the commit and whatever the workflow added to it.
func (w *Workspace) Snapshot() (*Snapshot, error) {
	stamps, err := w.scan(nil)
	time.Sleep(clockTick)
	return &Snapshot{workspace: w, stamps: stamps}, err
}

// Reset removes all that has been made since the snapshot, puts the commit's files back, and checks these changes out.
func (s *Snapshot) Reset(ctx context.Context, changes []ledger.Change) error {
	w := s.workspace
	written, err := s.sweep()
	if err != nil {
		return err
	}
	isWorkflows := func(name string) bool { return w.kinds[name] == 0 }
	if err := w.Restore(ctx, nil, slices.DeleteFunc(written, isWorkflows)); err != nil {
		return err
	}
	_, err = w.CheckOut(ctx, changes)
	return err
}

// sweep removes all that has been made since the snapshot, and puts its folders back.
// It returns those of its files that have been written or removed.
func (s *Snapshot) sweep() (written []string, err error) {
	w := s.workspace
	now, err := w.scan(s.stamps)
	if err != nil {
		return nil, err
	}
	var folders []string
	// A folder comes before what is in it.
	for _, name := range s.stamps.differences(now) {
		w.forget(name)
		before := s.stamps.stamp(name)
		after := now.stamp(name)
		switch {
		case before.isFile():
			written = append(written, name)
		case before.kind.IsDir():
			folders = append(folders, name)
			// What is in it may have to go, whatever the job made of its permissions.
			if after.kind.IsDir() {
				err = errors.Join(err, os.Chmod(w.path(name), before.kind))
			}
		}
		// Only what the scan found is removed: the way to any other path may lead through a link.
		isNew := !before.exists() || before.kind.Type() != after.kind.Type()
		if after.exists() && isNew {
			err = errors.Join(err, folder.Remove(w.path(name)))
		}
	}
	if err != nil {
		// A link may be left where a folder was.
		return nil, err
	}
	for _, name := range folders {
		if err := os.MkdirAll(w.path(name), s.stamps.stamp(name).kind); err != nil {
			return nil, err
		}
	}
	return written, nil
}
