package gh

import (
	"context"
	"encoding/hex"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/google/go-github/v66/github"
)

// compareFiles is the most files that a comparison lists.
const compareFiles = 300

// Entry is a file, symlink or submodule in a commit.
type Entry struct{ Mode, SHA string }

// Listing holds every entry of a commit, by path.
type Listing map[string]Entry

// List returns a commit's or a tree's entries. Where they are too many for one
// reply, it keeps the directories that came whole and asks for the others.
func (c *Client) List(ctx context.Context, sha string) (Listing, error) {
	tree, _, err := c.rest.Git.GetTree(ctx, c.owner, c.name, sha, true)
	if err != nil {
		return nil, err
	}
	listing := make(Listing, len(tree.Entries))
	for _, entry := range tree.Entries {
		listing.add(entry)
	}
	if !tree.GetTruncated() {
		return listing, nil
	}
	top, _, err := c.rest.Git.GetTree(ctx, c.owner, c.name, sha, false)
	if err != nil {
		return nil, err
	} else if top.GetTruncated() {
		return nil, fmt.Errorf("a directory in %s has more entries than GitHub will list", sha)
	}
	for _, entry := range top.Entries {
		listing.add(entry)
	}
	var mu sync.Mutex
	group, ctx := newGroup(ctx)
	for _, dir := range cutShort(top.Entries, byDirectory(tree.Entries)) {
		group.Go(func() error {
			below, err := c.List(ctx, dir.GetSHA())
			mu.Lock()
			defer mu.Unlock()
			for name, entry := range below {
				listing[dir.GetPath()+"/"+name] = entry
			}
			return err
		})
	}
	return listing, group.Wait()
}

func (l Listing) add(entry *github.TreeEntry) {
	if entry.GetType() != "tree" {
		l[entry.GetPath()] = Entry{entry.GetMode(), entry.GetSHA()}
	}
}

func byDirectory(entries []*github.TreeEntry) map[string][]*github.TreeEntry {
	children := map[string][]*github.TreeEntry{}
	for _, entry := range entries {
		dir := path.Dir(entry.GetPath())
		children[dir] = append(children[dir], entry)
	}
	return children
}

// cutShort returns the topmost directories at or below entries whose children were not all
// listed. GitHub does not say where it cut, but a directory's id is the hash of its children.
func cutShort(entries []*github.TreeEntry, children map[string][]*github.TreeEntry) (dirs []*github.TreeEntry) {
	for _, entry := range entries {
		if entry.GetType() != "tree" {
			continue
		}
		var object []byte
		for _, child := range children[entry.GetPath()] {
			id, _ := hex.DecodeString(child.GetSHA())
			object = fmt.Appendf(object, "%s %s\x00%s", strings.TrimPrefix(child.GetMode(), "0"), path.Base(child.GetPath()), id)
		}
		if gitID("tree", object) == entry.GetSHA() {
			dirs = append(dirs, cutShort(children[entry.GetPath()], children)...)
		} else {
			dirs = append(dirs, entry)
		}
	}
	return dirs
}

// Comparison is how a head differs from its merge base with a base.
type Comparison struct {
	// Base is the commit that the base named.
	Base, MergeBase string
	// Paths maps each path that differs to whether it is new. It is nil if there are too many for GitHub to list.
	Paths map[string]bool
}

// Compare compares two commits.
func (c *Client) Compare(ctx context.Context, base, head string) (*Comparison, error) {
	reply, _, err := c.rest.Repositories.CompareCommits(ctx, c.owner, c.name, base, head, &github.ListOptions{PerPage: 1})
	if err != nil {
		return nil, err
	}
	comparison := &Comparison{Base: reply.GetBaseCommit().GetSHA(), MergeBase: reply.GetMergeBaseCommit().GetSHA()}
	if len(reply.Files) >= compareFiles {
		return comparison, nil
	}
	comparison.Paths = map[string]bool{}
	for _, file := range reply.Files {
		comparison.Paths[file.GetFilename()] = file.GetStatus() == "added"
		if file.GetStatus() == "renamed" {
			comparison.Paths[file.GetPreviousFilename()] = false
		}
	}
	return comparison, nil
}
