package gh

import (
	"context"
	"encoding/json"
	"fmt"

	"planlane/engine/ledger"

	"github.com/google/go-github/v66/github"
)

const (
	// maxCommitPages bounds how many of a pull request's commits are read, a hundred to a page.
	maxCommitPages = 10
	// maxRecordsBytes bounds the records of other pull requests that are read for one.
	maxRecordsBytes = 32 << 20
)

// folderObject is a folder of the ledger, with the text of its files.
type folderObject struct {
	folderNode `graphql:"... on Tree"`
}

type folderNode struct {
	Entries []struct {
		Name   string
		Object blobObject
	}
}

// debts reads the ledger's folder of outstanding debts. It reads a damaged ledger's too, as a debt can only hold a pull request back.
func (c *Client) debts(ctx context.Context, folder folderObject, state Ledger) (map[int]ledger.Debt, error) {
	debts := map[int]ledger.Debt{}
	for _, file := range folder.Entries {
		data, err := c.content(ctx, file.Object, maxReplyBytes)
		if err != nil {
			return nil, err
		}
		var debt ledger.Debt
		err = json.Unmarshal(data, &debt)
		if err == nil {
			debts[debt.Pull] = debt
		} else if state.Damage == "" {
			return nil, fmt.Errorf("%s/%s in the ledger cannot be read: %w", ledger.DebtsFolder, file.Name, err)
		}
	}
	return debts, nil
}

// Trailers are the orders that some commits name.
type Trailers struct {
	Orders []string
	// CutShort is set if there were more commits than were read.
	CutShort bool
}

// TrailersBetween reads the commits which head has and base lacks.
func (c *Client) TrailersBetween(ctx context.Context, base, head string) (found Trailers, err error) {
	found.Orders, err = Pages(func(page *github.ListOptions) ([]string, *github.Response, error) {
		reply, response, err := c.rest.Repositories.CompareCommits(ctx, c.owner, c.name, base, head, page)
		if err != nil {
			return nil, nil, err
		}
		if page.Page == maxCommitPages {
			found.CutShort = response.NextPage != 0
			response.NextPage = 0
		}
		var orders []string
		for _, commit := range reply.Commits {
			orders = append(orders, ledger.OrdersIn(commit.GetCommit().GetMessage())...)
		}
		return orders, response, nil
	})
	return found, err
}

// RecordsOf returns the records that a trusted ledger holds of these pull requests.
func (c *Client) RecordsOf(ctx context.Context, state Ledger, pulls []int) (map[int]*ledger.Record, error) {
	records := map[int]*ledger.Record{}
	if state.Head == "" || state.Damage != "" {
		return records, nil
	}
	paths := make([]string, len(pulls))
	for i, pull := range pulls {
		paths[i] = ledger.RecordPath(pull)
	}
	files, err := c.blobs(ctx, byPaths(state.Head, paths), maxRecordsBytes, maxRecordsBytes)
	if err != nil {
		return nil, err
	}
	for _, data := range files {
		var owner struct {
			Pull int `json:"pull_request"`
		}
		// Decode reports what is wrong with it.
		_ = json.Unmarshal(data, &owner)
		records[owner.Pull], err = ledger.Decode(owner.Pull, data)
		if err != nil {
			return nil, err
		}
	}
	return records, nil
}

// BlobIDs returns the id of each of the paths that is a file in the commit.
func (c *Client) BlobIDs(ctx context.Context, commit string, paths []string) (map[string]string, error) {
	blobs, err := queryManyObjects[sizeObject](ctx, c, "BlobSizes", byPaths(commit, paths))
	ids := make(map[string]string, len(paths))
	for i, path := range paths {
		ids[path] = blobs[i].OID
	}
	return ids, err
}
