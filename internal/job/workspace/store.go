package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// Store reads, checks out and adds to the commits of a person's own repository. It has only that
// repository's objects, so none of its hooks, filters or config has any effect, and its refs and index stay as they are.
type Store struct {
	// objects is the repository's folder of them.
	objects string
	dir     string
	// borrower is a repository of no files that borrows the objects. Its own packs are those that checkouts get.
	borrower repository
	pool     *pool

	// mu guards the borrower's packs, and all below.
	mu sync.Mutex
	// packed lists the commits that those packs hold.
	packed []string
	// lastRead is the commit that was asked for last, and lastFiles what it holds. The host and an order's jobs all ask for the same one.
	lastRead  string
	lastFiles committed
}

// NewStore opens a repository's folder of objects. It keeps all that it makes in the folder dir, for the caller to remove.
func NewStore(objects, dir string) (*Store, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{objects: objects, dir: dir, borrower: repository(filepath.Join(dir, "store")), pool: newPool()}
	files := map[string][]byte{"HEAD": []byte("ref: refs/heads/none\n"), "objects/info/alternates": []byte(objects + "\n")}
	return s, errors.Join(os.MkdirAll(s.borrower.path(".git/refs"), 0o755), writeFiles(s.borrower.path(".git"), files))
}

// Commit is the files of one commit, with no checkout.
type Commit struct {
	Tree *plan.Tree
	w    *Workspace
}

// Read lists the files of the commit with this id.
func (s *Store) Read(ctx context.Context, id string) (*Commit, error) {
	files, err := s.filesOf(ctx, id)
	w := newWorkspace(string(s.borrower), id, files)
	return &Commit{Tree: w.Tree, w: w}, err
}

func (s *Store) filesOf(ctx context.Context, commit string) (committed, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lastRead != commit {
		files, err := s.borrower.readCommit(ctx, commit)
		if err != nil {
			return committed{}, err
		}
		s.lastRead = commit
		s.lastFiles = files
	}
	return s.lastFiles, nil
}

// Fetch puts the bytes of these paths in Tree.Content.
func (c *Commit) Fetch(ctx context.Context, paths []string) error { return c.w.Fetch(ctx, paths) }

// Mode returns the git mode of a path, or "" if the commit lacks it.
func (c *Commit) Mode(path string) string { return c.w.blobs[path].mode }

// Changed lists the paths that differ between two commits.
func (s *Store) Changed(ctx context.Context, from, to string) ([]string, error) {
	return (&History{s.borrower}).Changed(ctx, from, to)
}

// Commit adds a commit of the changes, byte for byte, and returns its id. No branch leads to it yet.
// The committer is "NAME <EMAIL>", or "" if none is known.
func (s *Store) Commit(ctx context.Context, parent, committer, message string, changes []ledger.Change) (string, error) {
	input := importStream(parent, cmp.Or(committer, anonymous), message, changes) + "\nget-mark :1\n"
	env := []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_OBJECT_DIRECTORY=" + s.objects}
	id, err := s.borrower.gitWithEnv(ctx, env, input, "-c", "core.fsync=objects", "fast-import", "--quiet", "--force", "--date-format=now")
	return strings.TrimSpace(id), err
}
