package geoip

import (
	"math/bits"
	"math/rand/v2"
	"sync/atomic"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/lookup"
)

const (
	ways         = 4
	evictionOdds = 8
	// entryBytes is what an entry and its key take besides the value.
	entryBytes = 96
	// leastEntryBytes keeps the buckets themselves to a small part of the allowance.
	leastEntryBytes = 256
)

// A cache holds frozen values for all workers, without locks. An entry never changes and carries
// its key, so a race between writers can lose an entry but never give a wrong one.
//
// Freezing costs several times what building does, so a key is let in only when it comes a second
// time soon after the first, and then seldom if it would evict another. Traffic that never repeats,
// or has more keys than fit, then costs little more than it would without a cache.
type cache[K comparable] struct {
	buckets   []bucket[K]
	allowance *lookup.Allowance
}

// A bucket fills one line of the processor's cache.
type bucket[K comparable] struct {
	tags    [ways]atomic.Uint32 // the hashes of the entries
	missed  [ways]atomic.Uint32 // the hashes of keys that came once
	entries [ways]atomic.Pointer[entry[K]]
}

type entry[K comparable] struct {
	key   K
	value event.Value
	bytes int
}

func newCache[K comparable](size int, a *lookup.Allowance) cache[K] {
	size = min(size, a.Limit()/leastEntryBytes)
	return cache[K]{make([]bucket[K], (size+ways-1)/ways), a}
}

// bucket returns nil if the cache has no room at all.
func (c cache[K]) bucket(hash uint64) *bucket[K] {
	if len(c.buckets) == 0 {
		return nil
	}
	i, _ := bits.Mul64(hash, uint64(len(c.buckets)))
	return &c.buckets[i]
}

func (c cache[K]) get(hash uint64, key K) (event.Value, bool) {
	if b := c.bucket(hash); b != nil {
		for i := range b.tags {
			if b.tags[i].Load() != uint32(hash) {
				continue
			}
			if e := b.entries[i].Load(); e != nil && e.key == key {
				return e.value, true
			}
		}
	}
	return event.Null(), false
}

// admits notes a miss, and reports whether the key has earned a put.
func (c cache[K]) admits(hash uint64) bool {
	b := c.bucket(hash)
	if b == nil {
		return false
	}
	for i := range b.missed {
		if b.missed[i].Load() == uint32(hash) {
			b.missed[i].Store(0)
			// The first way fills last.
			return b.entries[0].Load() == nil && c.allowance.HasRoom() || rand.N(evictionOdds) == 0
		}
	}
	b.missed[rand.N(ways)].Store(uint32(hash))
	return false
}

// put stores a frozen value for a key that was admitted, in a free place or else a random one.
// If the allowance has no room for it, that place is left free.
func (c cache[K]) put(hash uint64, key K, value event.Value) {
	b, way := c.bucket(hash), rand.N(ways)
	for i := range b.entries {
		if b.entries[i].Load() == nil {
			way = i
		}
	}
	if old := b.entries[way].Swap(nil); old != nil {
		c.allowance.Take(-old.bytes)
	}
	e := &entry[K]{key, value, entryBytes + 2*load.ValueBytes(value)} // with its JSON
	if !c.allowance.Take(e.bytes) {
		return
	}
	if raced := b.entries[way].Swap(e); raced != nil {
		c.allowance.Take(-raced.bytes)
	}
	b.tags[way].Store(uint32(hash))
}
