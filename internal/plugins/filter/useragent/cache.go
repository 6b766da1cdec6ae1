package useragent

import (
	"hash/maphash"
	"math/rand/v2"
	"sync/atomic"

	"github.com/sluice/sluice/internal/lookup"
)

// cache is a map for concurrent use, bounded in entries and in bytes.
// A hit takes no lock and writes nothing, so workers
// never contend. A key has a few slots that it may take; when they are full, chance picks the
// entry that makes way.
type cache[K comparable, V any] struct {
	seed      maphash.Seed
	slots     []atomic.Pointer[entry[K, V]]
	allowance *lookup.Allowance
}

type entry[K comparable, V any] struct {
	key   K
	value V
	bytes int
}

const (
	cacheWays = 4
	// bytesPerSlot keeps the slots themselves to a small part of the allowance.
	bytesPerSlot = 128
)

func newCache[K comparable, V any](size int, a *lookup.Allowance) *cache[K, V] {
	size = min(size, a.Limit()/bytesPerSlot)
	a.Take(size * 8) // there is room for so little
	return &cache[K, V]{maphash.MakeSeed(), make([]atomic.Pointer[entry[K, V]], size), a}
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

// put stores an entry of so many bytes, if there is room for it or another makes way.
func (c *cache[K, V]) put(key K, value V, bytes int) {
	slots, e := c.slotsOf(key), &entry[K, V]{key, value, bytes}
	for i := range slots {
		if slots[i].Load() == nil && c.replace(&slots[i], e) {
			return
		}
	}
	slot := &slots[rand.IntN(len(slots))]
	if !c.replace(slot, e) {
		c.replace(slot, nil) // so that a later one fits
	}
}

func (c *cache[K, V]) replace(slot *atomic.Pointer[entry[K, V]], e *entry[K, V]) bool {
	old := slot.Load()
	growth := e.size() - old.size()
	if !c.allowance.Take(growth) {
		return false
	}
	if !slot.CompareAndSwap(old, e) {
		c.allowance.Take(-growth)
	}
	return true
}

func (e *entry[K, V]) size() int {
	if e == nil {
		return 0
	}
	return e.bytes
}
