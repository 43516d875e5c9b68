package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"planlane/engine/ledger"
)

// A file's bytes on disk and in git differ where .gitattributes says so, as with `eol=crlf`.
// Git itself converts them, in a scratch repository that has no config, and so runs no filter.

func isAttributes(name string) bool { return path.Base(name) == ".gitattributes" }

// converts reports whether attributes can bear on the change.
func converts(change ledger.Change) bool {
	return !change.Deleted && change.Mode != ledger.ModeSymlink && !isAttributes(change.Path)
}

// Stored returns files from the disk as `git add` would store them, by the commit's attributes. It refuses a path that is kept in LFS.
func (w *Workspace) Stored(ctx context.Context, changes []ledger.Change) ([]ledger.Change, error) {
	if !w.hasAttributes || !slices.ContainsFunc(changes, converts) {
		return changes, nil
	}
	dir, err := w.scratchRepository(ctx)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	files := map[string][]byte{}
	var names, objects []string
	for _, change := range changes {
		if converts(change) {
			files[change.Path] = change.Content
			names = append(names, change.Path)
			objects = append(objects, ":0:"+change.Path)
		}
	}
	if err := w.refuseLFS(ctx, dir, names); err != nil {
		return nil, err
	}
	if err := writeFiles(dir, files); err != nil {
		return nil, err
	}
	// With no .gitattributes among the files, git reads those of the index.
	if _, err := w.runGit(ctx, dir, joinNUL(names), "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
		return nil, err
	}
	contents, err := w.catFiles(ctx, dir, objects)
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		files[name] = contents[i]
	}
	return withContents(changes, files), nil
}

func (w *Workspace) refuseLFS(ctx context.Context, dir string, names []string) error {
	answer, err := w.runGit(ctx, dir, joinNUL(names), "check-attr", "--cached", "-z", "--stdin", "filter")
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
	changesAttributes := slices.ContainsFunc(changes, func(change ledger.Change) bool { return isAttributes(change.Path) })
	if (w.hasAttributes || changesAttributes) && slices.ContainsFunc(changes, converts) {
		files, err := w.checkedOut(ctx, changes)
		if err != nil {
			return nil, err
		}
		changes = withContents(changes, files)
	}
	return changes, w.Apply(changes)
}

func (w *Workspace) checkedOut(ctx context.Context, changes []ledger.Change) (map[string][]byte, error) {
	dir, err := w.scratchRepository(ctx)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := w.stage(ctx, dir, changes); err != nil {
		return nil, err
	}
	var names []string
	for _, change := range changes {
		if converts(change) {
			names = append(names, change.Path)
		}
	}
	if _, err := w.runGit(ctx, dir, joinNUL(names), "checkout-index", "-z", "--stdin"); err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, name := range names {
		if files[name], err = os.ReadFile(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// stage puts the changes in the index of the repository at dir, byte for byte.
func (w *Workspace) stage(ctx context.Context, dir string, changes []ledger.Change) error {
	contents := map[string][]byte{}
	var sources, entries strings.Builder
	for i, change := range changes {
		mode := change.Mode
		if change.Deleted {
			mode = "0"
		}
		source := fmt.Sprintf(".git/content/%d", i)
		contents[source] = change.Content
		sources.WriteString(source + "\n")
		fmt.Fprintf(&entries, "%s %s\t%s\x00", mode, blobID(change.Content), change.Path)
	}
	if err := writeFiles(dir, contents); err != nil {
		return err
	}
	if _, err := w.runGit(ctx, dir, sources.String(), "hash-object", "-w", "--no-filters", "--stdin-paths"); err != nil {
		return err
	}
	_, err := w.runGit(ctx, dir, entries.String(), "update-index", "-z", "--index-info")
	return err
}

// scratchRepository returns a new folder, for the caller to remove, that has the commit in its index and no files.
func (w *Workspace) scratchRepository(ctx context.Context) (string, error) {
	dir, err := os.MkdirTemp("", "planlane-index-")
	if err != nil {
		return "", err
	}
	err = w.borrow(filepath.Join(dir, ".git"), w.path(".git/objects"))
	if err == nil {
		_, err = w.runGit(ctx, dir, "", "read-tree", w.Commit)
	}
	if err != nil {
		_ = os.RemoveAll(dir)
	}
	return dir, err
}

func withContents(changes []ledger.Change, contents map[string][]byte) []ledger.Change {
	changes = slices.Clone(changes)
	for i, change := range changes {
		if converts(change) {
			changes[i].Content = contents[change.Path]
		}
	}
	return changes
}

func joinNUL(names []string) string { return strings.Join(names, "\x00") + "\x00" }
