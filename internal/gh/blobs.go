package gh

import (
	"context"
	"crypto/sha1"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

const blobsPerQuery = 50

var objectID = regexp.MustCompile(`^[0-9a-f]{40}$`)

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
	var mu sync.Mutex
	contents := make(map[string][]byte, len(ids))
	group, ctx := newGroup(ctx)
	for batch := range slices.Chunk(ids, blobsPerQuery) {
		group.Go(func() error {
			blobs, err := c.queryBlobs(ctx, batch)
			if err != nil {
				return err
			}
			for i, id := range batch {
				content, err := c.content(ctx, blobs[fmt.Sprint("b", i)], limit)
				if err != nil {
					return err
				} else if content == nil {
					return fmt.Errorf("GitHub did not return blob %s", id)
				}
				mu.Lock()
				contents[id] = content
				mu.Unlock()
			}
			return nil
		})
	}
	return contents, group.Wait()
}

func (c *Client) queryBlobs(ctx context.Context, ids []string) (map[string]*blobNode, error) {
	var fields strings.Builder
	for i, id := range ids {
		if !objectID.MatchString(id) {
			return nil, fmt.Errorf("%q is not a blob's id", id)
		}
		fmt.Fprintf(&fields, "b%d: object(oid: %q) { ...Text } ", i, id)
	}
	text := "query Blobs($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { " + fields.String() + "} }\n" + documents()["Text"]
	blobs, _, err := queryText[map[string]*blobNode](ctx, c, "Blobs", text, variables{})
	return blobs, err
}

func newGroup(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentRequests)
	return group, ctx
}
