package cache

import (
	"hash/maphash"
	"math/rand/v2"
)

const (
	evictionOdds = 8
	mostMissed   = 1 << 16
)

// Gate is one worker's memory of the keys that a cache lacked, for values that cost little more to
// work out than to keep. Its zero value is ready to use.
type Gate struct {
	missed []uint16 // a part of the hash of each key that came once
}

// Admits notes a miss, and reports whether the key has earned a Put. It has when it comes a second
// time soon after the first, and then seldom if it would evict another. Traffic that never repeats,
// or has more keys than fit, so costs about what it would without a cache: workers then write to
// nothing that they share, and seldom take the lock.
func (c *Cache[K, V]) Admits(g *Gate, key K) bool {
	if c.size == 0 {
		return false
	}
	if g.missed == nil {
		g.missed = make([]uint16, min(c.size, mostMissed))
	}
	hash := maphash.Comparable(c.seed, key)
	slot := &g.missed[(hash>>32)*uint64(len(g.missed))>>32]
	if *slot != uint16(hash) {
		*slot = uint16(hash)
		return false
	}
	*slot = 0
	return !c.Full() || rand.N(evictionOdds) == 0
}
