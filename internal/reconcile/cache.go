package reconcile

import (
	"math"
	"sync"

	"planlane/internal/gh"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// What the cache may hold, and what it reckons things to take up.
const (
	cacheBytes = 32 << 20
	entryBytes = 350
	pathBytes  = 100
	// planOverhead is what a byte of a plan takes once it is read.
	planOverhead = 10
	// maxRemembered bounds the pull requests and the repositories, whose entries are too small to weigh.
	maxRemembered = 2048
)

// Cache is what a process keeps between reconciles. What it holds of commits has SHAs for keys, so
// cannot go stale. What it remembers of pull requests only starts reads early. The zero Cache is ready for use.
type Cache struct {
	mu      sync.Mutex
	objects *simplelru.LRU[objectKey, sized]
	bytes   int
	pulls   *simplelru.LRU[pullKey, passSummary]
	writers *simplelru.LRU[string, *gh.LedgerWriter]
}

// objectKey names the repository too, as knowing a SHA gives no right to read it.
type objectKey struct{ repository, kind, id string }

type pullKey struct {
	repository string
	number     int
}

type sized struct {
	value any
	bytes int
}

func (c *Cache) lock() (unlock func()) {
	c.mu.Lock()
	if c.objects == nil {
		// These fail only for a size below one.
		c.objects, _ = simplelru.NewLRU(math.MaxInt, func(_ objectKey, evicted sized) { c.bytes -= evicted.bytes })
		c.pulls, _ = simplelru.NewLRU[pullKey, passSummary](maxRemembered, nil)
		c.writers, _ = simplelru.NewLRU[string, *gh.LedgerWriter](maxRemembered, nil)
	}
	return c.mu.Unlock
}

// cached returns what put was given. It is shared between reconciles, and so is never changed.
func cached[T any](c *Cache, key objectKey) (T, bool) {
	defer c.lock()()
	entry, _ := c.objects.Get(key)
	value, found := entry.value.(T)
	return value, found
}

// put keeps the newest value however large, as the next pass will want it.
func (c *Cache) put(key objectKey, value any, bytes int) {
	defer c.lock()()
	c.objects.Remove(key)
	c.objects.Add(key, sized{value, entryBytes + bytes})
	c.bytes += entryBytes + bytes
	for c.bytes > cacheBytes && c.objects.Len() > 1 {
		c.objects.RemoveOldest()
	}
}

func (c *Cache) lastPass(key pullKey) (passSummary, bool) {
	defer c.lock()()
	return c.pulls.Get(key)
}

func (c *Cache) setLastPass(key pullKey, last passSummary) {
	defer c.lock()()
	c.pulls.Add(key, last)
}

// writer returns the one writer of a repository's ledger.
func (c *Cache) writer(repository string) *gh.LedgerWriter {
	defer c.lock()()
	writer, found := c.writers.Get(repository)
	if !found {
		writer = &gh.LedgerWriter{}
		c.writers.Add(repository, writer)
	}
	return writer
}
