package disk

import (
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
)

const (
	// freshBytes bounds the synced events that are kept in memory, and maxFreshPush one push of them.
	freshBytes, maxFreshPush = 8 << 20, 2 << 20
	// batchBytes is what even a small push is taken to keep alive. Its events share their memory with the
	// rest of their batch, which a filter may have dropped.
	batchBytes = 128 << 10
	// freshFor is how long they are kept while no worker comes for any.
	freshFor = 100 * time.Millisecond
)

// fresh keeps the events of the latest synced pushes, so that workers who keep up need not read and
// decode them. It is only a cache: any of them may be dropped, and is then read from its segment.
// It is safe for concurrent use.
type fresh struct {
	mu      sync.Mutex
	account *budget.Account
	pushes  []freshPush // oldest first
	bytes   int
	expiry  *time.Timer
}

// freshPush is the events of whole frames. Their acknowledgements have been released.
type freshPush struct {
	events []*event.Event
	first  uint64 // the number of the first
	end    int64  // the offset after the frames, in their segment
	bytes  int
	at     time.Time
}

// room is a part of the free memory, so that what is kept holds back no input.
func (f *fresh) room() int { return min(freshBytes, f.account.Available()/4) }

// wants reports whether a push is worth keeping, behind so many events that wait for a worker.
func (f *fresh) wants(p *push, waiting uint64) bool {
	bytes := p.eventBytes()
	return bytes <= maxFreshPush && (waiting+uint64(p.count))*uint64(bytes/p.count) <= uint64(f.room())
}

// offer keeps a synced push, whose first event has the given number, if it has its events and they fit.
func (f *fresh) offer(synced *push, first uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := freshPush{events: synced.events, first: first, end: synced.end, bytes: synced.eventBytes(), at: synced.at}
	if p.events == nil || f.bytes+p.bytes > f.room() || len(f.pushes)*batchBytes >= f.room() {
		return
	}
	if f.expiry == nil {
		f.expiry = time.AfterFunc(freshFor, f.drop)
	} else if len(f.pushes) == 0 {
		f.expiry.Reset(freshFor)
	}
	f.account.Charge(p.bytes)
	f.pushes = append(f.pushes, p)
	f.bytes += p.bytes
}

// take returns the push that starts with the given event, if it is here, and drops those before it.
func (f *fresh) take(first uint64) (p freshPush, found bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(f.pushes) > 0 && f.pushes[0].first <= first {
		p, f.pushes[0] = f.pushes[0], freshPush{}
		f.pushes = f.pushes[1:]
		f.bytes -= p.bytes
		f.account.Release(p.bytes)
		f.expiry.Reset(freshFor)
		found = p.first == first
	}
	return p, found
}

// drop lets go of all the events.
func (f *fresh) drop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.account.Release(f.bytes)
	f.pushes, f.bytes = nil, 0
}
