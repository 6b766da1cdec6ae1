package forward

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/wire/fluent"
)

// A chunk whose sender left before the acknowledgement is remembered this long after its delivery,
// while there are no more than maxFlights.
const rememberFor, maxFlights = 15 * time.Minute, 10_000

// flight is a chunk that has been taken, and that its sender does not know to be safe.
type flight struct {
	key  uint64
	from *listen.Inbound
	done chan struct{}
	err  error // set before done is closed
}

// flights recognises a chunk that a sender repeats because it lost patience, so that an outage
// does not multiply events. A chunk from a connection that is still open is never taken for a
// repetition, since some senders derive a chunk's id from its content.
type flights struct {
	seed  maphash.Seed
	mu    sync.Mutex
	byKey map[uint64]*flight
}

func newFlights() *flights { return &flights{seed: maphash.MakeSeed(), byKey: map[uint64]*flight{}} }

// board returns the flight that the message repeats, or else a new one, which must be landed.
func (all *flights) board(from *listen.Inbound, ip string, m fluent.Envelope) (f *flight, repeated bool) {
	type identity struct {
		ip, chunk, tag string
		entries        uint64
	}
	key := maphash.Comparable(all.seed, identity{ip, m.Chunk.Text(), m.Tag, maphash.Bytes(all.seed, m.Entries)})
	all.mu.Lock()
	defer all.mu.Unlock()
	if earlier := all.byKey[key]; earlier != nil && earlier.from != from && hasLeft(earlier.from) {
		return earlier, true
	}
	f = &flight{key: key, from: from, done: make(chan struct{})}
	if len(all.byKey) < maxFlights {
		all.byKey[key] = f
	}
	return f, false
}

func hasLeft(c *listen.Inbound) bool {
	_, left := c.Left()
	return left
}

// land gives a flight its outcome.
func (all *flights) land(f *flight, err error) {
	if err == nil && hasLeft(f.from) {
		time.AfterFunc(rememberFor, func() { all.forget(f) })
	} else {
		all.forget(f)
	}
	f.err = err
	close(f.done)
}

func (all *flights) forget(f *flight) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byKey[f.key] == f {
		delete(all.byKey, f.key)
	}
}
