// Package workspace finds out what changed in a checkout, and applies changes
// to one. It consults the checkout's git folder only at the start, before any
// untrusted code has run. After that it reads only the files themselves and the
// commit's objects, so no git config, hook or attribute that a lane writes has
// any effect.
package workspace

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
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
	// blobs holds the mode and object id of each path of the commit.
	blobs map[string]blob
	// hasAttributes is set when the commit has a .gitattributes file.
	hasAttributes bool
	// untouched is set by AssumeUntouched, and blobSizes too if attributes may have converted a file.
	untouched bool
	blobSizes map[string]int64
	// known holds the paths of the commit, and those that Track added.
	known map[string]plan.Kind
}

type blob struct{ mode, id string }

// Open reads the checkout whose root is dir.
func Open(ctx context.Context, dir string) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	w := &Workspace{}
	if info, err := os.Lstat(filepath.Join(dir, ".git")); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s has no .git folder; check the order's commit out there with actions/checkout", dir)
	}
	if w.Dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	// A checkout may lack this file, and the index too.
	w.shallow, _ = os.ReadFile(w.path(".git/shallow"))
	w.readIndex()
	head, err := repository(w.Dir).git(ctx, "", "rev-parse", "--verify", "HEAD")
	if err != nil {
		return nil, err
	}
	w.Commit = strings.TrimSpace(head)
	return w, w.readTree(ctx)
}

func (w *Workspace) readIndex() {
	w.index, _ = os.ReadFile(w.path(".git/index"))
	if info, err := os.Stat(w.path(".git/index")); err == nil {
		w.indexTime = info.ModTime()
	}
}

func (w *Workspace) readTree(ctx context.Context) error {
	listing, err := repository(w.Dir).git(ctx, "", "ls-tree", "-r", "-z", w.Commit)
	if err != nil {
		return err
	}
	count := strings.Count(listing, "\x00")
	w.Tree = &plan.Tree{Kinds: make(map[string]plan.Kind, count), Content: map[string][]byte{}}
	w.blobs = make(map[string]blob, count)
	for entry := range strings.FieldsFuncSeq(listing, isNUL) {
		details, name, _ := strings.Cut(entry, "\t")
		mode, _, _ := strings.Cut(details, " ")
		w.blobs[name] = blob{mode: mode, id: details[strings.LastIndexByte(details, ' ')+1:]}
		w.hasAttributes = w.hasAttributes || isAttributes(name)
		switch mode {
		case ledger.ModeSymlink:
			w.Tree.Kinds[name] = plan.Symlink
		case "160000":
			w.Tree.Kinds[name] = plan.Submodule
		default:
			w.Tree.Kinds[name] = plan.File
		}
	}
	w.known = maps.Clone(w.Tree.Kinds)
	return nil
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
