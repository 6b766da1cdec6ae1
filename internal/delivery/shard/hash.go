package shard

import (
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
)

// seat says where the keys of one slot go just now. Those whose lot is below share go to first,
// and the others to second; where that is nil, they go to their next slot.
type seat struct {
	first, second *member
	share         float64
}

// seats returns a seat for each slot, leaving out the shards that were tried.
func (g *Group) seats(tried []*member) []seat {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	g.refresh(now)
	open := func(m *member) bool { return m != nil && m.usable(now) && !slices.Contains(tried, m) }
	seats, spares := make([]seat, len(g.slots)), g.spares
	for i, s := range g.slots {
		if g.options.KeepAffinity {
			seats[i] = seat{first: s.owner, share: 1}
			continue
		}
		if open(s.owner) {
			seats[i] = seat{first: s.owner, share: s.owner.share(now)}
		}
		if open(s.standIn) {
			seats[i].second = s.standIn
		}
		for ; seats[i] == (seat{}) && len(spares) > 0; spares = spares[1:] {
			if spares[0].slot == nil && open(spares[0]) {
				seats[i].second = spares[0]
			}
		}
	}
	return seats
}

// place returns the shard for a key, or nil if every seat is empty. It may overwrite *buffer.
//
// This is weighted rendezvous hashing, and must never change: of the slots, the key takes the one
// with the highest -weight/ln(u), where u is the top 53 bits of XXH64(name, NUL, key) as a fraction.
func (g *Group) place(seats []seat, key []byte, buffer *[]byte) *member {
	var best, lastResort *member
	top := 0.0
	for i, s := range g.slots {
		*buffer = append(append(append((*buffer)[:0], s.name...), 0), key...)
		sum := xxhash.Sum64(*buffer)
		m := seats[i].first
		if lot := float64(sum&0x7ff) / 0x800; lot >= seats[i].share {
			if m != nil {
				lastResort = m
			}
			m = seats[i].second
		}
		score := (float64(sum>>11) + 0.5) / (1 << 53)
		if !g.even { // or else the logarithm would not change the order
			score = s.weight / math.Abs(math.Log(score))
		}
		if m != nil && score > top {
			best, top = m, score
		}
	}
	if best == nil {
		return lastResort
	}
	return best
}
