package cache

import (
	"hash/maphash"
	"math/rand/v2"
	"sync/atomic"
)

const (
	evictionOdds = 8
	mostMissed   = 1 << 16
)

// Gated is a cache for values that cost little more to work out than to keep. A key is let in only
// when it comes a second time soon after the first, and then seldom if it would evict another.
// Traffic that never repeats, or has more keys than fit, then costs about what it would without a
// cache, and seldom takes the writers' lock.
type Gated[K comparable, V any] struct {
	*Cache[K, V]
	missed []atomic.Uint32 // the hashes of keys that came once
}

// NewGated is New for a Gated cache.
func NewGated[K comparable, V any](size int, a *Allowance) Gated[K, V] {
	return Gated[K, V]{New[K, V](size, a), make([]atomic.Uint32, min(size, mostMissed))}
}

// Admits notes a miss, and reports whether the key has earned a Put.
func (g Gated[K, V]) Admits(key K) bool {
	if len(g.missed) == 0 {
		return false
	}
	hash := maphash.Comparable(g.seed, key)
	slot := &g.missed[(hash>>32)*uint64(len(g.missed))>>32]
	if slot.Load() != uint32(hash) {
		slot.Store(uint32(hash))
		return false
	}
	slot.Store(0)
	return !g.full.Load() || rand.N(evictionOdds) == 0
}
