package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"planlane/engine/ledger"
	"planlane/internal/folder"
)

// checkout is a folder that one job after another works in. In a large repository,
// putting back what a job changed takes far less time than writing every file.
type checkout struct {
	dir string
	// last is how it was handed to its last job, or nil.
	last *Snapshot
}

// CheckOut returns a folder with a commit's files and no history, as a workflow's job would have it. It holds no
// object of the repository but those of the commits that were checked out. Call release once nothing works there.
func (s *Store) CheckOut(ctx context.Context, commit string) (dir string, release func(), err error) {
	c, err := s.prepare(ctx, commit)
	if err != nil {
		return "", nil, fmt.Errorf("commit %.7s cannot be checked out: %w", commit, err)
	}
	return c.dir, s.pool.lend(c), nil
}

func (s *Store) prepare(ctx context.Context, commit string) (*checkout, error) {
	files, err := s.filesOf(ctx, commit)
	if err != nil {
		return nil, err
	}
	packs, err := s.pack(ctx, commit)
	if err != nil {
		return nil, err
	}
	c, err := s.pool.take(ctx)
	if err != nil {
		return nil, err
	}
	if c == nil {
		defer s.pool.wroteSince(time.Now())
		c = &checkout{}
		if c.dir, err = os.MkdirTemp(s.dir, "checkout-"); err != nil {
			return nil, err
		}
	}
	wasUsed := c.last != nil
	err = c.reset(ctx, newWorkspace(c.dir, commit, files), packs)
	if err != nil && wasUsed {
		// Its last job left something that cannot be put back, such as a folder that may not be read.
		c.last = nil
		err = c.reset(ctx, newWorkspace(c.dir, commit, files), packs)
	}
	return c, err
}

// pack copies those objects of the commit that the one packed before it lacks. It returns the files of all the packs.
func (s *Store) pack(ctx context.Context, commit string) (packs []string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	dir := s.borrower.path(".git/objects/pack")
	if !slices.Contains(s.packed, commit) {
		revisions := fmt.Sprintf("--shallow %s\n%[1]s\n", commit)
		if len(s.packed) > 0 {
			revisions += "^" + s.packed[len(s.packed)-1] + "^{tree}\n"
		}
		// The pack is short-lived, so no time goes into making it small.
		if _, err := s.borrower.git(ctx, revisions, "pack-objects", "--quiet", "--revs", "--window=0", filepath.Join(dir, "pack")); err != nil {
			return nil, err
		}
		s.packed = append(s.packed, commit)
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		packs = append(packs, filepath.Join(dir, entry.Name()))
	}
	return packs, err
}

// reset makes the folder that of the workspace.
func (c *checkout) reset(ctx context.Context, w *Workspace, packs []string) error {
	missing, err := c.clear(w)
	if err != nil {
		return err
	}
	if err := c.replaceGitFolder(ctx, w, packs); err != nil {
		return err
	}
	if len(missing) > 0 {
		workers := fmt.Sprint("checkout.workers=", runtime.NumCPU())
		if _, err := repository(c.dir).git(ctx, joinNUL(missing), "-c", workers, "checkout-index", "--index", "--force", "-z", "--stdin"); err != nil {
			return err
		}
	}
	w.readIndex()
	for _, name := range missing {
		w.forget(name)
	}
	// Nothing else has written since the folder was cleared. Whether that stays so is for its next job to say.
	w.expectsNotice = true
	c.last, err = w.Snapshot()
	w.expectsNotice = false
	return err
}

// clear leaves only the files that the last job did not touch, and that the workspace's commit has too. It returns that commit's other paths.
func (c *checkout) clear(w *Workspace) (missing []string, err error) {
	// Other attributes may call for other bytes in any file.
	if c.last == nil || !maps.Equal(c.last.workspace.attributes, w.attributes) {
		c.last = nil
		return slices.Sorted(maps.Keys(w.blobs)), folder.Remove(c.dir)
	}
	old := c.last.workspace
	stale, err := c.last.sweep()
	if err != nil {
		return nil, err
	}
	for _, name := range stale {
		if old.kinds[name] == 0 {
			return nil, fmt.Errorf("the commit has %q under another name, as where case does not count", name)
		}
	}
	if old.Commit != w.Commit {
		stale = slices.Concat(stale, old.notIn(w.committed), w.notIn(old.committed))
	}
	slices.Sort(stale)
	var deletions []ledger.Change
	for _, name := range slices.Compact(stale) {
		if old.kinds[name] != 0 {
			deletions = append(deletions, ledger.Change{Path: name, Deleted: true})
		}
		if w.kinds[name] != 0 {
			missing = append(missing, name)
		}
	}
	err = old.Apply(deletions)
	w.lastScan = old.lastScan
	return missing, err
}

// notIn lists the paths that another commit lacks, or has with other content.
func (c committed) notIn(other committed) (names []string) {
	for name, file := range c.blobs {
		if other.blobs[name] != file {
			names = append(names, name)
		}
	}
	return names
}

// replaceGitFolder trusts nothing in the old one. The index is from the last job's workspace, where no program could reach it.
func (c *checkout) replaceGitFolder(ctx context.Context, w *Workspace, packs []string) error {
	w.shallow = []byte(w.Commit + "\n")
	gitFolder := w.path(".git")
	if err := errors.Join(folder.Remove(gitFolder), os.MkdirAll(w.path(".git/objects/pack"), 0o755), w.writeGitFolder(gitFolder, "")); err != nil {
		return err
	}
	for _, pack := range packs {
		if err := os.Link(pack, w.path(".git/objects/pack/"+filepath.Base(pack))); err != nil {
			return err
		}
	}
	if c.last != nil {
		old := c.last.workspace
		// Its new time spares git reading the files that were written in the same second as the old one.
		if err := writeFiles(gitFolder, map[string][]byte{"index": old.index}); err != nil || old.Commit == w.Commit {
			return err
		}
	}
	_, err := repository(c.dir).git(ctx, "", "read-tree", "--reset", w.Commit)
	return err
}
