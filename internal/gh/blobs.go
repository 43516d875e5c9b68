package gh

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"planlane/engine/ledger"
	"planlane/engine/plan"
)

const (
	blobsPerQuery = 50
	// MaxTextBytes bounds the files that are read of one commit. Anyone can open a pull request, and a server has many to serve.
	MaxTextBytes = 64 << 20
)

// ErrTooMuchText means that the files to read are over MaxTextBytes.
var ErrTooMuchText = plan.LimitError(fmt.Sprintf("its plans and their inputs are over %d MiB together", MaxTextBytes>>20))

type blobNode struct {
	OID      string
	ByteSize int
	Text     string
}

// content returns a blob's exact bytes, or nil if there is no blob. One over the
// limit is not fetched: blanks one byte past the limit stand for it, which its reader refuses.
func (c *Client) content(ctx context.Context, blob *blobNode, limit int) ([]byte, error) {
	switch {
	case blob == nil || blob.OID == "":
		return nil, nil
	case blob.ByteSize > limit:
		return make([]byte, limit+1), nil
	case ledger.ObjectID("blob", []byte(blob.Text)) == blob.OID:
		return []byte(blob.Text), nil
	}
	// GraphQL cuts long text, recodes other encodings and leaves out binary files.
	raw, _, err := c.rest.Git.GetBlobRaw(ctx, c.owner, c.name, blob.OID)
	if err != nil {
		return nil, err
	}
	return raw, nil
}

// Blobs returns the content of each blob, by id.
func (c *Client) Blobs(ctx context.Context, ids []string, limit int) (map[string][]byte, error) {
	selectors := make([]string, len(ids))
	for i, id := range ids {
		selectors[i] = byID(id)
	}
	contents, err := c.blobs(ctx, selectors, limit)
	for _, id := range ids {
		if err == nil && contents[id] == nil {
			err = fmt.Errorf("GitHub did not return blob %s", id)
		}
	}
	return contents, err
}

// BlobsAt returns, by blob id, the content of those paths that are files in the commit. It needs no listing.
func (c *Client) BlobsAt(ctx context.Context, commit string, paths []string, limit int) (map[string][]byte, error) {
	selectors := make([]string, len(paths))
	for i, path := range paths {
		selectors[i] = byPath(commit, path)
	}
	return c.blobs(ctx, selectors, limit)
}

func (c *Client) blobs(ctx context.Context, selectors []string, limit int) (map[string][]byte, error) {
	var mu sync.Mutex
	var size atomic.Int64
	contents := make(map[string][]byte, len(selectors))
	group, ctx := newGroup(ctx)
	for batch := range slices.Chunk(selectors, blobsPerQuery) {
		group.Go(func() error {
			blobs, err := queryObjects[*blobNode](ctx, c, "Blobs", "Text", batch)
			if err != nil {
				return err
			}
			for _, blob := range blobs {
				if blob != nil && size.Add(int64(min(blob.ByteSize, limit))) > MaxTextBytes {
					return ErrTooMuchText
				}
			}
			for _, blob := range blobs {
				if content, err := c.content(ctx, blob, limit); err != nil {
					return err
				} else if content != nil {
					mu.Lock()
					contents[blob.OID] = content
					mu.Unlock()
				}
			}
			return nil
		})
	}
	return contents, group.Wait()
}
