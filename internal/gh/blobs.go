package gh

import (
	"context"
	"fmt"
	"sync"

	"planlane/engine/ledger"
	"planlane/engine/plan"
)

const (
	blobsPerQuery = 50
	// MaxTextBytes bounds the files that are read of one commit. Anyone can open a pull request, and a server has many to serve.
	MaxTextBytes = plan.MaxLoadedBytes
	// maxUnsizedBlobs is how many files are read without first asking for their sizes. GraphQL cuts each at 512 KB.
	maxUnsizedBlobs = 8
)

// ErrTooMuchText means that the files to read are over MaxTextBytes.
var ErrTooMuchText = plan.LimitError(fmt.Sprintf("its plans and their inputs are over %d MiB together", MaxTextBytes>>20))

type blobSize struct {
	OID      string
	ByteSize int
}

type blobText struct {
	blobSize
	Text string
}

// sizeObject and blobObject are zero for an object that is missing, or is no blob.
type (
	sizeObject struct {
		blobSize `graphql:"... on Blob"`
	}
	blobObject struct {
		blobText `graphql:"... on Blob"`
	}
)

func (b blobSize) size() int { return b.ByteSize }

// content returns a blob's exact bytes, or nil if there is no blob. One over the
// limit is not fetched: blanks one byte past the limit stand for it, which its reader refuses.
func (c *Client) content(ctx context.Context, blob blobObject, limit int) ([]byte, error) {
	switch {
	case blob.OID == "":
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
	contents, err := c.blobs(ctx, selectors, limit, MaxTextBytes)
	for _, id := range ids {
		if err == nil && contents[id] == nil {
			err = fmt.Errorf("GitHub did not return blob %s", id)
		}
	}
	return contents, err
}

// BlobsAt returns, by blob id, the content of those paths that are files in the commit. It needs no listing.
func (c *Client) BlobsAt(ctx context.Context, commit string, paths []string, limit int) (map[string][]byte, error) {
	return c.blobs(ctx, byPaths(commit, paths), limit, MaxTextBytes)
}

func byPaths(commit string, paths []string) []string {
	selectors := make([]string, len(paths))
	for i, path := range paths {
		selectors[i] = byPath(commit, path)
	}
	return selectors
}

// blobs reads files of up to limit bytes each, unless they are over total together.
func (c *Client) blobs(ctx context.Context, selectors []string, limit, total int) (map[string][]byte, error) {
	if len(selectors) > maxUnsizedBlobs {
		if _, err := queryBlobs[sizeObject](ctx, c, "BlobSizes", selectors, limit, total); err != nil {
			return nil, err
		}
	}
	nodes, err := queryBlobs[blobObject](ctx, c, "Blobs", selectors, limit, total)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	contents := make(map[string][]byte, len(nodes))
	group, ctx := newGroup(ctx)
	for _, blob := range nodes {
		group.Go(func() error {
			content, err := c.content(ctx, blob, limit)
			if content != nil {
				mu.Lock()
				defer mu.Unlock()
				contents[blob.OID] = content
			}
			return err
		})
	}
	return contents, group.Wait()
}

// queryBlobs reads T of each blob, and fails if they are over total together.
func queryBlobs[T interface{ size() int }](ctx context.Context, c *Client, name string, selectors []string, limit, total int) ([]T, error) {
	nodes, err := queryManyObjects[T](ctx, c, name, selectors)
	size := 0
	for _, blob := range nodes {
		size += min(blob.size(), limit)
	}
	if err == nil && size > total {
		return nil, ErrTooMuchText
	}
	return nodes, err
}

// queryManyObjects is queryObjects in as many requests as it takes.
func queryManyObjects[T any](ctx context.Context, c *Client, name string, selectors []string) ([]T, error) {
	objects := make([]T, len(selectors))
	group, ctx := newGroup(ctx)
	for start := 0; start < len(selectors); start += blobsPerQuery {
		group.Go(func() error {
			batch, err := queryObjects[T](ctx, c, name, selectors[start:min(start+blobsPerQuery, len(selectors))])
			copy(objects[start:], batch)
			return err
		})
	}
	return objects, group.Wait()
}
