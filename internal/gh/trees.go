package gh

import (
	"context"
	"fmt"

	"github.com/google/go-github/v66/github"
)

// compareFiles is the most files that a comparison lists.
const compareFiles = 300

// Entry is a file, symlink or submodule in a commit.
type Entry struct{ Mode, SHA string }

// Listing holds every entry of a commit, by path.
type Listing map[string]Entry

// List returns a commit's or a tree's entries, walking into it where it is too large for one reply.
func (c *Client) List(ctx context.Context, sha string) (Listing, error) {
	tree, _, err := c.rest.Git.GetTree(ctx, c.owner, c.name, sha, true)
	whole := !tree.GetTruncated()
	if !whole {
		tree, _, err = c.rest.Git.GetTree(ctx, c.owner, c.name, sha, false)
	}
	if err != nil {
		return nil, err
	} else if tree.GetTruncated() {
		return nil, fmt.Errorf("a directory in %s has more entries than GitHub will list", sha)
	}
	listing, below := make(Listing, len(tree.Entries)), make([]Listing, len(tree.Entries))
	group, ctx := newGroup(ctx)
	for i, entry := range tree.Entries {
		if entry.GetType() != "tree" {
			listing[entry.GetPath()] = Entry{entry.GetMode(), entry.GetSHA()}
		} else if !whole {
			group.Go(func() (err error) {
				below[i], err = c.List(ctx, entry.GetSHA())
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, subtree := range below {
		for path, entry := range subtree {
			listing[tree.Entries[i].GetPath()+"/"+path] = entry
		}
	}
	return listing, nil
}

// Comparison is how a head differs from its merge base with a base.
type Comparison struct {
	MergeBase string
	// Paths maps each path that differs to whether it is new. It is nil if there are too many for GitHub to list.
	Paths map[string]bool
}

// Compare compares two commits.
func (c *Client) Compare(ctx context.Context, base, head string) (*Comparison, error) {
	reply, _, err := c.rest.Repositories.CompareCommits(ctx, c.owner, c.name, base, head, &github.ListOptions{PerPage: 1})
	if err != nil {
		return nil, err
	}
	comparison := &Comparison{MergeBase: reply.GetMergeBaseCommit().GetSHA()}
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
