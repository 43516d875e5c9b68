package workspace

import (
	"context"

	"planlane/engine/ledger"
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
		file, exists := w.blobs[name]
		switch {
		case isChanged:
			versions[i] = change
		case exists:
			versions[i] = ledger.Change{Path: name, Mode: file.mode}
			unchanged = append(unchanged, &versions[i])
			ids = append(ids, file.id)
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
