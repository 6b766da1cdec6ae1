package geoip

import (
	"hash/maphash"
	"math/rand/v2"
	"sync/atomic"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cache"
	"github.com/sluice/sluice/internal/load"
)

const (
	evictionOdds = 8
	mostMissed   = 1 << 16
)

// gated is a cache of frozen values. Freezing costs several times what building does, so a key is
// let in only when it comes a second time soon after the first, and then seldom if it would evict
// another. Traffic that never repeats, or has more keys than fit, then costs little more than it
// would without a cache.
type gated[K comparable] struct {
	*cache.Cache[K, event.Value]
	seed   maphash.Seed
	missed []atomic.Uint32 // the hashes of keys that came once
}

func newGated[K comparable](size int, a *cache.Allowance) gated[K] {
	return gated[K]{cache.New[K, event.Value](size, a), maphash.MakeSeed(), make([]atomic.Uint32, min(size, mostMissed))}
}

// admits notes a miss, and reports whether the key has earned a place.
func (g gated[K]) admits(key K) bool {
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
	return !g.Full() || rand.N(evictionOdds) == 0
}

// keep stores a frozen copy of value, and returns that.
func (g gated[K]) keep(key K, value event.Value) event.Value {
	frozen := value.Freeze()
	g.Put(key, frozen, longestAddress+2*load.ValueBytes(frozen)) // with its JSON
	return frozen
}
