package workspace

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"planlane/engine/ledger"
)

// workBranch is the branch that commands find checked out.
const workBranch = "refs/heads/planlane-work"

// ShowUncommitted puts a git folder's HEAD and index back as the checkout began, so that git shows all later work as changes.
func (w *Workspace) ShowUncommitted(gitFolder string) error {
	files := map[string][]byte{"HEAD": []byte("ref: " + workBranch + "\n"), workBranch: []byte(w.Commit + "\n"), "index": w.index}
	if err := writeFiles(gitFolder, files); err != nil {
		return err
	}
	// Git trusts the size and time of a file only if the index is the newer.
	return os.Chtimes(filepath.Join(gitFolder, "index"), w.indexTime, w.indexTime)
}

// ShowCommitted makes a git folder look as it will once these changes, which the workspace holds, have landed.
// Git itself runs in a scratch repository, since untrusted code may have written that folder's config and hooks.
func (w *Workspace) ShowCommitted(ctx context.Context, gitFolder string, changes []ledger.Change) error {
	r, err := w.scratch(nil)
	if err != nil {
		return err
	}
	defer r.remove()
	// From the checkout's own index, git need read only the files that have changed.
	if err := w.ShowUncommitted(r.path(".git")); err != nil {
		return err
	}
	if len(changes) > 0 {
		if err := r.commit(ctx, w.Commit, changes); err != nil {
			return err
		}
	}
	if _, err := r.git(ctx, "", "--work-tree="+w.Dir, "reset"); err != nil {
		return err
	}
	made := os.DirFS(r.path(".git"))
	packs, _ := fs.Glob(made, "objects/pack/*")
	files := map[string][]byte{}
	for _, name := range append(packs, "HEAD", workBranch, "index") {
		if files[name], err = fs.ReadFile(made, name); err != nil {
			return err
		}
	}
	return writeFiles(gitFolder, files)
}
