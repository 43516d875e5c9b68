package workspace

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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
// Call it after Changes, Baseline, Snapshot or Reset, and before another program runs: it goes by their scan.
// Git itself runs in a scratch repository, since untrusted code may have written that folder's config and hooks.
func (w *Workspace) ShowCommitted(ctx context.Context, gitFolder string, changes []ledger.Change) error {
	r, err := w.scratch(nil)
	if err != nil {
		return err
	}
	defer r.remove()
	// From the checkout's own index, git need read only the files that were written since.
	if err := w.ShowUncommitted(r.path(".git")); err != nil {
		return err
	}
	if len(changes) > 0 {
		if err := r.commit(ctx, w.Commit, changes); err != nil {
			return err
		}
	}
	if err := w.resetIndex(ctx, r, changes); err != nil {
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

// resetIndex does what `git reset` would in the scratch repository, but spares git a look at every file.
func (w *Workspace) resetIndex(ctx context.Context, r repository, changes []ledger.Change) error {
	files, err := w.updateScan(nil, false)
	if err != nil {
		return err
	}
	isChanged := map[string]bool{}
	for _, change := range changes {
		isChanged[change.Path] = true
	}
	// Commands such as `git diff-index` take a file for changed unless the index has its time.
	var written strings.Builder
	for name, s := range files.files() {
		if isChanged[name] || !s.predates(w.indexTime) && w.kinds[name] != 0 {
			written.WriteString(name + "\x00")
		}
	}
	if _, err := r.git(ctx, written.String(), "--work-tree="+w.Dir, "update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin"); err != nil {
		return err
	}
	if _, differs := r.git(ctx, "", "diff-index", "--cached", "--quiet", "HEAD"); differs == nil {
		return nil
	}
	// The index still has the deleted files, or has taken in edits that will not land.
	_, err = r.git(ctx, "", "read-tree", "--reset", "HEAD")
	return err
}
