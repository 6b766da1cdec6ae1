package lookup

import (
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// entryBytes is what an entry takes besides its key and its answer.
const entryBytes = 192

// Cache keeps the most recently used answers for a time. It is safe for concurrent use, and a nil
// Cache keeps nothing.
type Cache[A any] struct {
	mu        sync.Mutex
	entries   *simplelru.LRU[string, entry[A]]
	ttl       time.Duration
	allowance *Allowance
	bytesOf   func(A) int
}

type entry[A any] struct {
	answer A
	stored time.Time
	bytes  int
}

// NewCache returns a cache, or nil if size or ttl leaves no room for one.
func NewCache[A any](size int, ttl time.Duration) *Cache[A] {
	c := &Cache[A]{ttl: ttl, bytesOf: func(A) int { return 0 }}
	var err error
	c.entries, err = simplelru.NewLRU(size, func(_ string, e entry[A]) { c.allowance.Take(-e.bytes) })
	if err != nil || ttl <= 0 {
		return nil
	}
	return c
}

// Within bounds a new cache in bytes too, and returns it. bytesOf estimates an answer's memory.
func (c *Cache[A]) Within(a *Allowance, bytesOf func(A) int) *Cache[A] {
	if c != nil {
		c.allowance, c.bytesOf = a, bytesOf
	}
	return c
}

// Get returns the answer under key, unless it has expired by now.
func (c *Cache[A]) Get(key string, now time.Time) (answer A, ok bool) {
	if c == nil {
		return answer, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.entries.Get(key); ok && now.Sub(e.stored) < c.ttl {
		return e.answer, true
	}
	return answer, false
}

// Put stores an answer, which must keep no batch alive, under a copy of key. The least recently
// used make room for it, unless it would take more than a quarter of the allowance.
func (c *Cache[A]) Put(key string, answer A, now time.Time) {
	if c == nil {
		return
	}
	bytes := entryBytes + len(key) + c.bytesOf(answer)
	if c.allowance != nil && bytes > c.allowance.Limit()/4 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	for !c.allowance.Take(bytes) {
		if _, _, removed := c.entries.RemoveOldest(); !removed {
			return
		}
	}
	c.entries.Add(strings.Clone(key), entry[A]{answer, now, bytes})
}
