package disk

import (
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
)

const (
	// freshBytes bounds the synced events that are kept in memory, and maxFreshPush one push of them.
	freshBytes, maxFreshPush = 16 << 20, 2 << 20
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

// offer keeps the push, unless so many events wait before it that it would be kept for long. It
// takes only a part of the free memory, so that it holds back no input.
func (f *fresh) offer(p freshPush, waiting uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	room := min(freshBytes, f.account.Available()/4) - p.bytes
	if p.bytes > maxFreshPush || f.bytes > room || waiting*uint64(p.bytes/len(p.events)) > uint64(room) {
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
