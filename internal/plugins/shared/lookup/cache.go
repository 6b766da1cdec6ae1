package lookup

import (
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Cache keeps the most recently used answers for a time. It is safe for concurrent use, and a nil
// Cache keeps nothing.
type Cache[A any] struct {
	entries *lru.Cache[string, entry[A]]
	ttl     time.Duration
}

type entry[A any] struct {
	answer A
	stored time.Time
}

// NewCache returns a cache, or nil if size or ttl leaves no room for one.
func NewCache[A any](size int, ttl time.Duration) *Cache[A] {
	entries, err := lru.New[string, entry[A]](size)
	if err != nil || ttl <= 0 {
		return nil
	}
	return &Cache[A]{entries, ttl}
}

// Get returns the answer under key, unless it has expired by now.
func (c *Cache[A]) Get(key string, now time.Time) (answer A, ok bool) {
	if c != nil {
		if e, ok := c.entries.Get(key); ok && now.Sub(e.stored) < c.ttl {
			return e.answer, true
		}
	}
	return answer, false
}

// Put stores an answer, which must keep no batch alive, under a copy of key.
func (c *Cache[A]) Put(key string, answer A, now time.Time) {
	if c != nil {
		c.entries.Add(strings.Clone(key), entry[A]{answer, now})
	}
}
