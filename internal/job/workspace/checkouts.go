package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"planlane/engine/plan"
	"planlane/internal/folder"
)

// checkout is a folder that one job after another works in. In a large repository,
// putting back what a job changed takes far less time than writing every file.
type checkout struct {
	dir string
	// last is how it was handed to its last job, or nil.
	last *Workspace
}

// CheckOut returns a folder with a commit's files and no history, as a workflow's job would have it. It holds no
// object of the repository but those of the commits that were checked out. Call release once nothing works there.
func (s *Store) CheckOut(ctx context.Context, commit string) (dir string, release func(), err error) {
	c, packs, err := s.take(ctx, commit)
	if err == nil {
		err = c.reset(ctx, commit, packs)
	}
	if err != nil && c != nil && c.last != nil {
		// Its last job left something that cannot be put back, such as a folder that may not be written.
		c.last = nil
		err = errors.Join(folder.Remove(c.dir), c.reset(ctx, commit, packs))
	}
	if err != nil {
		return "", nil, fmt.Errorf("commit %.7s cannot be checked out: %w", commit, err)
	}
	return c.dir, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.idle = append(s.idle, c)
	}, nil
}

// take returns a checkout that no job has, and the files of the packs that hold the commit.
func (s *Store) take(ctx context.Context, commit string) (_ *checkout, packs []string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if packs, err = s.pack(ctx, commit); err != nil {
		return nil, nil, err
	}
	if last := len(s.idle) - 1; last >= 0 {
		c := s.idle[last]
		s.idle = s.idle[:last]
		return c, packs, nil
	}
	dir, err := os.MkdirTemp(s.dir, "checkout-")
	return &checkout{dir: dir}, packs, err
}

// pack copies those objects of the commit that the one packed before it lacks.
func (s *Store) pack(ctx context.Context, commit string) (packs []string, err error) {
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

// reset trusts nothing that is in the folder: the git folder is made anew, from an index that no job could reach.
func (c *checkout) reset(ctx context.Context, commit string, packs []string) error {
	w := &Workspace{Dir: c.dir, Commit: commit, shallow: []byte(commit + "\n")}
	gitFolder := w.path(".git")
	if err := errors.Join(folder.Remove(gitFolder), os.MkdirAll(w.path(".git/objects/pack"), 0o755), w.writeGitFolder(gitFolder, "")); err != nil {
		return err
	}
	for _, pack := range packs {
		if err := os.Link(pack, w.path(".git/objects/pack/"+filepath.Base(pack))); err != nil {
			return err
		}
	}
	if c.last != nil && c.last.Commit == commit {
		w = c.last
	} else if err := w.readTree(ctx); err != nil {
		return err
	}
	if err := w.removeUntracked(); err != nil {
		return err
	}
	// With no index, git writes every file again, as other attributes call for.
	if c.last != nil && maps.Equal(c.last.attributes(), w.attributes()) {
		w.index = c.last.index
		w.indexTime = c.last.indexTime
		if err := w.ShowUncommitted(gitFolder); err != nil {
			return err
		}
	}
	workers := fmt.Sprint("checkout.workers=", runtime.NumCPU())
	if _, err := repository(c.dir).git(ctx, "", "-c", workers, "read-tree", "-u", "--reset", commit); err != nil {
		return err
	}
	w.readIndex()
	c.last = w
	return nil
}

// attributes returns the commit's .gitattributes files.
func (w *Workspace) attributes() map[string]blob {
	found := map[string]blob{}
	for name, file := range w.blobs {
		if w.hasAttributes && isAttributes(name) {
			found[name] = file
		}
	}
	return found
}

// removeUntracked removes all that the commit has no path for. Unlike git clean, it spares no nested repository.
func (w *Workspace) removeUntracked() error {
	isFolder := map[string]bool{}
	for name := range w.blobs {
		for dir := path.Dir(name); !isFolder[dir]; dir = path.Dir(dir) {
			isFolder[dir] = true
		}
	}
	return w.walk(func(name string, entry fs.DirEntry) error {
		kind := w.Tree.Kinds[name]
		switch {
		case entry.IsDir() && isFolder[name]:
			return os.Chmod(w.path(name), 0o755)
		case entry.IsDir():
			if err := folder.Remove(w.path(name)); err != nil {
				return err
			}
			return fs.SkipDir
		case kind != plan.File && kind != plan.Symlink:
			return os.Remove(w.path(name))
		}
		return nil
	})
}
