package gh

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"strconv"

	"planlane/engine/ledger"

	"github.com/google/go-github/v66/github"
	"github.com/shurcooL/githubv4"
)

// A restore backs up what it takes off the state branch under refs that are no branches, and so start no workflow.
const (
	commitBackups = "refs/planlane/commits/"
	recordBackups = "refs/planlane/records/"
)

// NoCommit is how git and GitHub write the head of a branch that does not exist.
const NoCommit = "0000000000000000000000000000000000000000"

// CommitBackupRef is where a restore keeps a commit that is no longer on the state branch.
func CommitBackupRef(commit string) string { return commitBackups + commit }

// RecordBackupRef is where a restore leaves the commit with a pull request's latest record, if the state branch lacks it.
func RecordBackupRef(pull int) string { return recordBackups + strconv.Itoa(pull) }

// LedgerAt reads a commit as if it were the head of the state branch. Head is empty if GitHub does not have it.
func (c *Client) LedgerAt(ctx context.Context, repo *Repository, commit string, pull int) (Ledger, error) {
	type reply struct {
		Object ledgerObject `graphql:"object(expression: $commit)"`
	}
	data, _, err := query[reply](ctx, c, "LedgerAt", variables{"commit": githubv4.String(commit), "record": recordPath(pull)})
	if err != nil {
		return Ledger{}, err
	}
	return c.ledger(ctx, repo.id, data.Object.ledgerCommit, pull)
}

// ledgerFiles returns the blob of each file in a ledger commit, by path.
func (c *Client) ledgerFiles(ctx context.Context, commit string) (map[string]string, error) {
	tree, _, err := c.rest.Git.GetTree(ctx, c.owner, c.name, commit, true)
	if err != nil {
		return nil, err
	} else if tree.GetTruncated() {
		return nil, fmt.Errorf("the ledger at %.7s has more files than GitHub will list", commit)
	}
	files := map[string]string{}
	for _, entry := range tree.Entries {
		if entry.GetType() == "blob" {
			files[entry.GetPath()] = entry.GetSHA()
		}
	}
	return files, nil
}

// Records returns the blob of each pull request's record in a ledger commit.
func (c *Client) Records(ctx context.Context, commit string) (map[int]string, error) {
	files, err := c.ledgerFiles(ctx, commit)
	records := map[int]string{}
	for name, blob := range files {
		if pull, _ := strconv.Atoi(path.Base(path.Dir(name))); name == ledger.RecordPath(pull) {
			records[pull] = blob
		}
	}
	return records, err
}

// FilesBeside returns a pull request's files other than its record, as the ledger commit from
// has them. A file that only the commit to has is nil, which deletes it.
func (c *Client) FilesBeside(ctx context.Context, from, to string, pull int) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, commit := range []string{to, from} {
		blobs, err := c.ledgerFiles(ctx, commit)
		if err != nil {
			return nil, err
		}
		for name, blob := range blobs {
			record := ledger.RecordPath(pull)
			ofPull := path.Dir(name) == path.Dir(record) || name == ledger.ClaimPath(pull) || name == ledger.DebtPath(pull)
			if name == record || !ofPull {
				continue
			}
			files[name] = nil
			if commit == from {
				content, _, err := c.rest.Git.GetBlobRaw(ctx, c.owner, c.name, blob)
				if err != nil {
					return nil, err
				}
				files[name] = append([]byte{}, content...)
			}
		}
	}
	return files, nil
}

// Ref returns the commit of a full ref, or "" if there is no such ref.
func (c *Client) Ref(ctx context.Context, name string) (string, error) {
	ref, _, err := c.rest.Git.GetRef(ctx, c.owner, c.name, name)
	return ref.GetObject().GetSHA(), IgnoreNotFound(err)
}

// SetRef points a full ref at a commit, wherever it was.
func (c *Client) SetRef(ctx context.Context, name, commit string) error {
	ref := &github.Reference{Ref: &name, Object: &github.GitObject{SHA: &commit}}
	_, _, err := c.rest.Git.CreateRef(ctx, c.owner, c.name, ref)
	if hasStatus(err, http.StatusUnprocessableEntity) {
		_, _, err = c.rest.Git.UpdateRef(ctx, c.owner, c.name, ref, true)
	}
	return err
}

// ResetLedger forces the state branch to a commit, only if it is still as repo has it.
func (c *Client) ResetLedger(ctx context.Context, repo *Repository, commit string) error {
	return c.updateBranch(ctx, repo, ledger.Branch, cmp.Or(repo.Ledger.Head, NoCommit), commit, new(githubv4.Boolean(true)))
}
