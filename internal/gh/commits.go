package gh

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"planlane/engine/ledger"

	"github.com/google/go-github/v66/github"
	"github.com/shurcooL/githubv4"
)

// maxInlineBytes is how much text goes into the tree's own request. The rest goes as blobs.
const maxInlineBytes = 4 << 20

// MadeCommit is a new commit, and its tree.
type MadeCommit struct{ ID, Tree string }

// Commit makes a commit on top of a pull request's head, on no branch. GitHub signs it as Planlane's bot.
func (c *Client) Commit(ctx context.Context, pull *Pull, message string, changes []ledger.Change) (MadeCommit, error) {
	if pull.headTree == "" {
		// GitHub would take that for an empty tree, and drop every other file.
		return MadeCommit{}, fmt.Errorf("GitHub did not name the tree of commit %s", pull.Head)
	}
	return c.commit(ctx, pull.headTree, []*github.Commit{{SHA: &pull.Head}}, message, changes)
}

func (c *Client) commit(ctx context.Context, baseTree string, parents []*github.Commit, message string, changes []ledger.Change) (MadeCommit, error) {
	entries, err := c.treeEntries(ctx, changes)
	if err != nil {
		return MadeCommit{}, err
	}
	tree, _, err := c.rest.Git.CreateTree(ctx, c.owner, c.name, baseTree, entries)
	if err != nil {
		return MadeCommit{}, err
	}
	commit, _, err := c.rest.Git.CreateCommit(ctx, c.owner, c.name, &github.Commit{Message: &message, Tree: tree, Parents: parents}, nil)
	return MadeCommit{commit.GetSHA(), tree.GetSHA()}, err
}

func (c *Client) treeEntries(ctx context.Context, changes []ledger.Change) ([]*github.TreeEntry, error) {
	var deletions, writes []*github.TreeEntry
	inline := 0
	group, ctx := newGroup(ctx)
	for _, change := range changes {
		entry := &github.TreeEntry{Path: &change.Path, Mode: &change.Mode, Type: github.String("blob")}
		if change.Deleted {
			// An entry with neither SHA nor content deletes.
			deletions = append(deletions, entry)
			continue
		}
		writes = append(writes, entry)
		plainText := len(change.Content) > 0 && utf8.Valid(change.Content) && !bytes.ContainsAny(change.Content, "\x00\r")
		if plainText && inline+len(change.Content) <= maxInlineBytes {
			entry.Content = github.String(string(change.Content))
			inline += len(change.Content)
			continue
		}
		group.Go(func() error {
			encoded := &github.Blob{Content: github.String(base64.StdEncoding.EncodeToString(change.Content)), Encoding: github.String("base64")}
			blob, _, err := c.rest.Git.CreateBlob(ctx, c.owner, c.name, encoded)
			entry.SHA = github.String(blob.GetSHA())
			return err
		})
	}
	// Deletions go first, for a file may give way to a directory.
	return append(deletions, writes...), group.Wait()
}

// MoveBranch moves a branch only if it is still at from. REST's update is no
// compare-and-swap: it also passes after the branch was rewound.
func (c *Client) MoveBranch(ctx context.Context, repo *Repository, branch, from, to string) error {
	return c.updateBranch(ctx, repo, branch, from, to, nil)
}

func (c *Client) updateBranch(ctx context.Context, repo *Repository, branch, from, to string, force *githubv4.Boolean) error {
	type reply struct {
		UpdateRefs struct{ ClientMutationID string } `graphql:"updateRefs(input: $input)"`
	}
	update := githubv4.RefUpdate{
		Name: githubv4.GitRefname("refs/heads/" + branch), Force: force,
		BeforeOid: new(githubv4.GitObjectID(from)), AfterOid: githubv4.GitObjectID(to),
	}
	_, err := mutate[reply](ctx, c, "MoveBranch", githubv4.UpdateRefsInput{RepositoryID: repo.nodeID, RefUpdates: []githubv4.RefUpdate{update}})
	return err
}
