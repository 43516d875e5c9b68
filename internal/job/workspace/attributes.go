package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"planlane/engine/ledger"
)

// A file's bytes on disk and in git differ where .gitattributes says so, as with `eol=crlf`.
// Git itself converts them, in a scratch repository that has no config, and so runs no filter.

func isAttributes(name string) bool { return path.Base(name) == ".gitattributes" }

// convertible returns the changes that attributes can bear on, and their paths. It points into the list.
func convertible(changes []ledger.Change) (files []*ledger.Change, paths []string) {
	for i, change := range changes {
		if !change.Deleted && change.Mode != ledger.ModeSymlink && !isAttributes(change.Path) {
			files = append(files, &changes[i])
			paths = append(paths, change.Path)
		}
	}
	return files, paths
}

// Stored returns files from the disk as `git add` would store them, by the commit's attributes. It refuses a path that is kept in LFS.
func (w *Workspace) Stored(ctx context.Context, changes []ledger.Change) ([]ledger.Change, error) {
	changes = slices.Clone(changes)
	files, paths := convertible(changes)
	if !w.hasAttributes() || len(files) == 0 {
		return changes, nil
	}
	onDisk := map[string][]byte{}
	var objects []string
	for _, file := range files {
		onDisk[file.Path] = file.Content
		objects = append(objects, ":0:"+file.Path)
	}
	r, err := w.scratch(onDisk)
	if err != nil {
		return nil, err
	}
	defer r.remove()
	if _, err := r.git(ctx, "", "read-tree", "HEAD"); err != nil {
		return nil, err
	}
	if err := r.refuseLFS(ctx, paths); err != nil {
		return nil, err
	}
	// With no .gitattributes among the files, git reads those of the index.
	if _, err := r.git(ctx, joinNUL(paths), "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
		return nil, err
	}
	contents, err := r.catFiles(ctx, objects)
	for i, content := range contents {
		files[i].Content = content
	}
	return changes, err
}

func (r repository) refuseLFS(ctx context.Context, paths []string) error {
	answer, err := r.git(ctx, joinNUL(paths), "check-attr", "--cached", "-z", "--stdin", "filter")
	// Each answer is a path, the attribute and its value.
	for fields := range slices.Chunk(strings.Split(answer, "\x00"), 3) {
		if len(fields) == 3 && fields[2] == "lfs" {
			return fmt.Errorf("%.200q is kept in Git LFS, which Planlane cannot upload to; a person must commit that file", fields[0])
		}
	}
	return err
}

// CheckOut writes changes into the workspace as a checkout of them would, and returns what it wrote.
func (w *Workspace) CheckOut(ctx context.Context, changes []ledger.Change) ([]ledger.Change, error) {
	changes = slices.Clone(changes)
	files, paths := convertible(changes)
	hasAttributes := w.hasAttributes() || slices.ContainsFunc(changes, func(change ledger.Change) bool { return isAttributes(change.Path) })
	if !hasAttributes || len(files) == 0 {
		return changes, w.Apply(changes)
	}
	r, err := w.scratch(nil)
	if err != nil {
		return nil, err
	}
	defer r.remove()
	if err := r.commit(ctx, w.Commit, changes); err != nil {
		return nil, err
	}
	if _, err := r.git(ctx, "", "read-tree", "HEAD"); err != nil {
		return nil, err
	}
	if _, err := r.git(ctx, joinNUL(paths), "checkout-index", "-z", "--stdin"); err != nil {
		return nil, err
	}
	for _, file := range files {
		if file.Content, err = os.ReadFile(r.path(file.Path)); err != nil {
			return nil, err
		}
	}
	return changes, w.Apply(changes)
}
