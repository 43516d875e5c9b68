package gh

import (
	"context"

	"github.com/google/go-github/v66/github"
)

// ComparedFiles is the most files that a comparison lists.
const ComparedFiles = 300

// Comparison is how a head differs from its merge base with a base.
type Comparison struct {
	// Base is the commit that the base named.
	Base, MergeBase string
	// Paths maps each path that differs to whether it is new. It is nil unless GitHub listed them all.
	Paths map[string]bool
}

// Compare compares two commits.
func (c *Client) Compare(ctx context.Context, base, head string) (*Comparison, error) {
	reply, _, err := c.rest.Repositories.CompareCommits(ctx, c.owner, c.name, base, head, &github.ListOptions{PerPage: 1})
	if err != nil {
		return nil, err
	}
	comparison := &Comparison{Base: reply.GetBaseCommit().GetSHA(), MergeBase: reply.GetMergeBaseCommit().GetSHA()}
	if reply.Files == nil || len(reply.Files) >= ComparedFiles {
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
