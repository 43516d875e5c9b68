// Package workspace finds out what changed in a checkout, and applies changes
// to one. It consults the checkout's git folder only at the start, before any
// untrusted code has run. After that it reads only the files themselves and the
// commit's objects, so no git config, hook or attribute that a lane writes has
// any effect.
package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"planlane/engine/ledger"
	"planlane/engine/plan"
)

// Workspace is a checkout of one commit.
type Workspace struct {
	// Dir is the real, absolute path of the checkout.
	Dir    string
	Commit string
	// Tree is the commit's.
	Tree *plan.Tree

	// index and shallow are the files of those names in the git folder, and indexTime is when the index was written.
	index, shallow []byte
	indexTime      time.Time
	committed
	// untouched is set by AssumeUntouched, and blobSizes too if attributes may have converted a file.
	untouched bool
	blobSizes map[string]int64
	// tracked holds the paths that Track added.
	tracked map[string]bool

	// lastScan is the latest scan, less the folders that the workspace itself has written in since.
	// outdated is set once a program may have written anywhere, and expectsNotice if each one is told of.
	lastScan      listing
	outdated      atomic.Bool
	expectsNotice bool
}

// committed is what a commit holds. Workspaces share it, so it is never changed.
type committed struct {
	kinds map[string]plan.Kind
	// blobs holds the mode and object id of each path, and attributes those of the .gitattributes files.
	blobs, attributes map[string]blob
}

type blob struct{ mode, id string }

func newWorkspace(dir, commit string, files committed) *Workspace {
	tree := &plan.Tree{Kinds: files.kinds, Content: map[string][]byte{}}
	return &Workspace{Dir: dir, Commit: commit, Tree: tree, committed: files, tracked: map[string]bool{}}
}

// Open reads the checkout whose root is dir.
func Open(ctx context.Context, dir string) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Lstat(filepath.Join(dir, ".git")); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s has no .git folder; check the order's commit out there with actions/checkout", dir)
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	head, err := repository(dir).git(ctx, "", "rev-parse", "--verify", "HEAD")
	if err != nil {
		return nil, err
	}
	commit := strings.TrimSpace(head)
	files, err := repository(dir).readCommit(ctx, commit)
	if err != nil {
		return nil, err
	}
	w := newWorkspace(dir, commit, files)
	// A checkout may lack this file, and the index too.
	w.shallow, _ = os.ReadFile(w.path(".git/shallow"))
	w.readIndex()
	return w, nil
}

func (w *Workspace) readIndex() {
	w.index, _ = os.ReadFile(w.path(".git/index"))
	if info, err := os.Stat(w.path(".git/index")); err == nil {
		w.indexTime = info.ModTime()
	}
}

func (r repository) readCommit(ctx context.Context, commit string) (committed, error) {
	entries, err := r.git(ctx, "", "ls-tree", "-r", "-z", commit)
	count := strings.Count(entries, "\x00")
	files := committed{kinds: make(map[string]plan.Kind, count), blobs: make(map[string]blob, count), attributes: map[string]blob{}}
	for entry := range strings.FieldsFuncSeq(entries, isNUL) {
		details, name, _ := strings.Cut(entry, "\t")
		mode, _, _ := strings.Cut(details, " ")
		files.blobs[name] = blob{mode: mode, id: details[strings.LastIndexByte(details, ' ')+1:]}
		if isAttributes(name) {
			files.attributes[name] = files.blobs[name]
		}
		switch mode {
		case ledger.ModeSymlink:
			files.kinds[name] = plan.Symlink
		case "160000":
			files.kinds[name] = plan.Submodule
		default:
			files.kinds[name] = plan.File
		}
	}
	return files, err
}

func (c committed) hasAttributes() bool { return len(c.attributes) > 0 }

// known returns the kind of a path of the commit, or of one that Track added. It is 0 for any other.
func (w *Workspace) known(name string) plan.Kind {
	if w.tracked[name] {
		return plan.File
	}
	return w.kinds[name]
}

// Fetch puts the commit's bytes for these paths in Tree.Content. They are what
// GitHub serves, whatever .gitattributes made of them on disk. Call it only
// before untrusted code has run.
func (w *Workspace) Fetch(ctx context.Context, paths []string) error {
	ids := make([]string, len(paths))
	for i, name := range paths {
		ids[i] = w.blobs[name].id
	}
	contents, err := repository(w.Dir).catFiles(ctx, ids)
	for i, content := range contents {
		w.Tree.Content[paths[i]] = content[:min(len(content), plan.MaxFileBytes+1)]
	}
	return err
}

func (w *Workspace) path(name string) string { return filepath.Join(w.Dir, filepath.FromSlash(name)) }
