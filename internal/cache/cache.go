// Package cache remembers what a plugin has worked out or looked up, within a number of entries
// and within the plugin's part of the memory budget.
package cache

import (
	"cmp"
	"hash/maphash"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// Cache is a bounded map that is safe for concurrent use. Get takes no lock, so workers do not
// contend on a hit; it may miss an entry while a Put is growing the table. When the cache is full,
// an entry that has not been used lately makes way.
type Cache[K comparable, V any] struct {
	seed      maphash.Seed
	table     atomic.Pointer[table[K, V]]
	size      int
	ttl       time.Duration // 0 if entries do not expire
	born      time.Time
	allowance *Allowance
	full      atomic.Bool // the latest Put found no free room

	mu      sync.Mutex // held by writers
	entries []*entry[K, V]
}

// table holds a chain of entries for each range of hashes. Its length is a power of two.
type table[K comparable, V any] []atomic.Pointer[entry[K, V]]

func (t table[K, V]) chain(hash uint32) *atomic.Pointer[entry[K, V]] { return &t[int(hash)&(len(t)-1)] }

func (t table[K, V]) link(e *entry[K, V]) {
	head := t.chain(e.hash)
	e.next.Store(head.Load())
	head.Store(e)
}

// The key and value of an entry never change, so a reader may go on using one that was removed.
type entry[K comparable, V any] struct {
	hash   uint32
	used   atomic.Bool
	next   atomic.Pointer[entry[K, V]]
	key    K
	value  V
	stored time.Duration // after the cache was born, if entries expire
	bytes  int
	place  int // in Cache.entries
}

const (
	// indexBytes is an entry's part of the table and of the list of entries.
	indexBytes = 48
	// candidates is how many entries are looked at to choose one that makes way.
	candidates = 4
)

// New returns a cache of at most size entries, which share the allowance with its other caches.
func New[K comparable, V any](size int, a *Allowance) *Cache[K, V] {
	c := &Cache[K, V]{seed: maphash.MakeSeed(), size: size, born: time.Now(), allowance: a}
	c.resize(8)
	return c
}

// NewExpiring returns a cache whose entries last for ttl. With a ttl of 0 it keeps nothing.
func NewExpiring[K comparable, V any](size int, ttl time.Duration, a *Allowance) *Cache[K, V] {
	if ttl <= 0 {
		size = 0
	}
	c := New[K, V](size, a)
	c.ttl = ttl
	return c
}

// Get returns the value under key.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	e := c.find(uint32(maphash.Comparable(c.seed, key)), key)
	if e == nil || c.expired(e) {
		return value, false
	}
	if !e.used.Load() { // a needless write would make the processors contend
		e.used.Store(true)
	}
	return e.value, true
}

func (c *Cache[K, V]) find(hash uint32, key K) *entry[K, V] {
	e := c.table.Load().chain(hash).Load()
	for e != nil && (e.hash != hash || e.key != key) {
		e = e.next.Load()
	}
	return e
}

func (c *Cache[K, V]) expired(e *entry[K, V]) bool {
	return c.ttl > 0 && time.Since(c.born)-e.stored >= c.ttl
}

// Put stores a value. Neither it nor the key may point into a batch, which they would keep alive.
// bytes estimates the memory that the two point to. An entry that would take more than a quarter
// of the allowance is not stored.
func (c *Cache[K, V]) Put(key K, value V, bytes int) {
	bytes += int(unsafe.Sizeof(entry[K, V]{})) + indexBytes
	if c.size == 0 || bytes > c.allowance.limit/4 {
		return
	}
	e := &entry[K, V]{hash: uint32(maphash.Comparable(c.seed, key)), key: key, value: value, bytes: bytes}
	if c.ttl > 0 {
		e.stored = time.Since(c.born)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.find(e.hash, key); old != nil {
		c.remove(old)
	}
	if !c.makeRoom(bytes) {
		return
	}
	if slots := len(*c.table.Load()); len(c.entries) >= slots/2 {
		c.resize(2 * slots)
	}
	e.place = len(c.entries)
	c.entries = append(c.entries, e)
	c.table.Load().link(e)
}

// Full reports whether the latest Put found no free room.
func (c *Cache[K, V]) Full() bool { return c.full.Load() }

// makeRoom takes bytes from the allowance for one more entry, and reports whether it could.
func (c *Cache[K, V]) makeRoom(bytes int) bool {
	full := false
	for len(c.entries) >= c.size || !c.allowance.take(bytes) {
		if len(c.entries) == 0 {
			c.full.Store(true)
			return false
		}
		full = true
		c.remove(c.victim())
	}
	if c.full.Load() != full {
		c.full.Store(full)
	}
	return true
}

// victim picks from a few entries at random, so that keys which come round in a cycle too long for
// the cache still hit in part. One that has been used since it was last looked at is spared once.
func (c *Cache[K, V]) victim() *entry[K, V] {
	var e, unused *entry[K, V]
	for range candidates {
		e = c.entries[rand.N(len(c.entries))]
		if c.expired(e) {
			return e
		}
		if unused == nil && !e.used.Swap(false) {
			unused = e
		}
		if unused != nil && c.ttl == 0 {
			break
		}
	}
	return cmp.Or(unused, e)
}

func (c *Cache[K, V]) remove(e *entry[K, V]) {
	link := c.table.Load().chain(e.hash)
	for link.Load() != e {
		link = &link.Load().next
	}
	link.Store(e.next.Load())

	last := len(c.entries) - 1
	c.entries[last].place = e.place
	c.entries[e.place] = c.entries[last]
	c.entries[last] = nil
	c.entries = c.entries[:last]
	c.allowance.take(-e.bytes)
}

func (c *Cache[K, V]) resize(slots int) {
	t := make(table[K, V], slots)
	for _, e := range c.entries {
		t.link(e)
	}
	c.table.Store(&t)
}
