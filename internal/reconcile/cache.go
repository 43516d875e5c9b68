package reconcile

import (
	"crypto/sha256"
	"fmt"
	"math"
	"sync"

	"planlane/internal/gh"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// What the cache may hold, and what it reckons a path and a byte of a plan to take up once read.
const (
	cacheBytes   = 32 << 20
	pathBytes    = 250
	planOverhead = 10
)

// Cache keeps what was read from pull requests' commits. Its keys are made of
// SHAs, so nothing in it can go stale. The zero Cache is ready for use.
type Cache struct {
	mu       sync.Mutex
	contents *simplelru.LRU[cacheKey, *content]
	bytes    int
}

type cacheKey [sha256.Size]byte

func keyOf(pull *gh.Pull) cacheKey {
	repo := pull.Repository
	return sha256.Sum256(fmt.Appendf(nil, "%q %s %s %t %q %q", repo.URL, pull.BaseHead, pull.Head, repo.Config == nil, repo.Config, repo.ThunderkitConfig))
}

func (c *Cache) get(key cacheKey) (*content, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.contents == nil {
		return nil, false
	}
	return c.contents.Get(key)
}

// add keeps the newest content however large, as the next pass will want it.
func (c *Cache) add(key cacheKey, added *content) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.contents == nil {
		c.contents, _ = simplelru.NewLRU(math.MaxInt, func(_ cacheKey, evicted *content) { c.bytes -= evicted.size() })
	}
	c.contents.Remove(key)
	c.contents.Add(key, added)
	for c.bytes += added.size(); c.bytes > cacheBytes && c.contents.Len() > 1; {
		c.contents.RemoveOldest()
	}
}

func (c *content) size() int {
	size := pathBytes * len(c.listing)
	for _, file := range c.tree.Content {
		size += planOverhead * len(file)
	}
	return size
}
