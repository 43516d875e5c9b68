package gh

import (
	"context"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

const blobsPerQuery = 50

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
	case gitID("blob", []byte(blob.Text)) == blob.OID:
		return []byte(blob.Text), nil
	}
	// GraphQL cuts long text, recodes other encodings and leaves out binary files.
	raw, _, err := c.rest.Git.GetBlobRaw(ctx, c.owner, c.name, blob.OID)
	if err != nil {
		return nil, err
	}
	return raw, nil
}

func gitID(kind string, content []byte) string {
	hash := sha1.New()
	_, _ = fmt.Fprintf(hash, "%s %d\x00%s", kind, len(content), content)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Blobs returns the content of each blob, by id.
func (c *Client) Blobs(ctx context.Context, ids []string, limit int) (map[string][]byte, error) {
	contents, err := c.blobs(ctx, "oid", ids, limit)
	for _, id := range ids {
		if err == nil && contents[id] == nil {
			err = fmt.Errorf("GitHub did not return blob %s", id)
		}
	}
	return contents, err
}

// BlobsAt returns, by blob id, the content of those paths that are files in the commit. It needs no listing.
func (c *Client) BlobsAt(ctx context.Context, commit string, paths []string, limit int) (map[string][]byte, error) {
	expressions := make([]string, len(paths))
	for i, path := range paths {
		expressions[i] = commit + ":" + path
	}
	return c.blobs(ctx, "expression", expressions, limit)
}

func (c *Client) blobs(ctx context.Context, argument string, names []string, limit int) (map[string][]byte, error) {
	var mu sync.Mutex
	contents := make(map[string][]byte, len(names))
	group, ctx := newGroup(ctx)
	for batch := range slices.Chunk(names, blobsPerQuery) {
		group.Go(func() error {
			blobs, err := c.queryBlobs(ctx, argument, batch)
			if err != nil {
				return err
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

func (c *Client) queryBlobs(ctx context.Context, argument string, names []string) (map[string]*blobNode, error) {
	var fields strings.Builder
	for i, name := range names {
		fmt.Fprintf(&fields, "b%d: object(%s: %s) { ...Text } ", i, argument, quote(name))
	}
	text := "query Blobs($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { " + fields.String() + "} }\n" + documents()["Text"]
	blobs, _, err := queryText[map[string]*blobNode](ctx, c, "Blobs", text, variables{})
	return blobs, err
}

// quote writes a GraphQL string, whose escapes are JSON's.
func quote(text string) []byte {
	quoted, _ := json.Marshal(text)
	return quoted
}

func newGroup(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentRequests)
	return group, ctx
}
