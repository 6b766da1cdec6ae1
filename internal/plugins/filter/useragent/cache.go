package useragent

import (
	"hash/maphash"
	"math/rand/v2"
	"sync/atomic"
)

// cache is a bounded map for concurrent use. A hit takes no lock and writes nothing, so workers
// never contend. A key has a few slots that it may take; when they are full, chance picks the
// entry that makes way.
type cache[K comparable, V any] struct {
	seed  maphash.Seed
	slots []atomic.Pointer[entry[K, V]]
}

type entry[K comparable, V any] struct {
	key   K
	value V
}

const (
	cacheWays     = 4
	maxCacheSlots = 1 << 22
)

func newCache[K comparable, V any](size int) *cache[K, V] {
	return &cache[K, V]{maphash.MakeSeed(), make([]atomic.Pointer[entry[K, V]], min(size, maxCacheSlots))}
}

func (c *cache[K, V]) slotsOf(key K) []atomic.Pointer[entry[K, V]] {
	ways := min(cacheWays, len(c.slots))
	first := (maphash.Comparable(c.seed, key) >> 32) * uint64(len(c.slots)-ways+1) >> 32
	return c.slots[first:][:ways]
}

func (c *cache[K, V]) get(key K) (value V, ok bool) {
	slots := c.slotsOf(key)
	for i := range slots {
		if e := slots[i].Load(); e != nil && e.key == key {
			return e.value, true
		}
	}
	return value, false
}

func (c *cache[K, V]) put(key K, value V) {
	slots, e := c.slotsOf(key), &entry[K, V]{key, value}
	for i := range slots {
		if slots[i].CompareAndSwap(nil, e) {
			return
		}
	}
	slots[rand.IntN(len(slots))].Store(e)
}
