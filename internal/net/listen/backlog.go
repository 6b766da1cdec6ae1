package listen

import (
	"sync"

	"github.com/sluice/sluice/internal/budget"
)

const (
	// datagramCost is about what a waiting datagram takes besides its text.
	datagramCost = 48
	// backlogStep is how much memory a backlog borrows at once. It has one step without borrowing.
	backlogStep = 256 << 10
)

// Backlog passes datagrams from one goroutine to another. It is bounded in number, and by the
// memory that it can borrow.
type Backlog struct {
	memory *budget.Claims
	limit  int

	mu      sync.Mutex
	changed sync.Cond
	waiting []Datagram
	// bytes covers those that wait and those of the latest Take, which are taken bytes of it.
	bytes, taken, borrowed int
	closed                 bool
}

// NewBacklog returns a backlog of at most limit datagrams.
func NewBacklog(limit int, memory *budget.Claims) *Backlog {
	b := &Backlog{limit: limit, memory: memory}
	b.changed.L = &b.mu
	return b
}

// Add waits for room, and reports false once the backlog is closed.
func (b *Backlog) Add(g Datagram) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for !b.closed && !b.makeRoom() {
		b.changed.Wait()
	}
	b.waiting = append(b.waiting, g)
	b.bytes += len(g.Text) + datagramCost
	b.changed.Signal()
	return !b.closed
}

func (b *Backlog) makeRoom() bool {
	switch {
	case len(b.waiting) >= b.limit:
		return false
	case b.bytes < b.borrowed+backlogStep:
		return true
	case b.memory.Borrow(backlogStep):
		b.borrowed += backlogStep
		return true
	}
	return false
}

// Take waits for datagrams, and appends up to limit, which stay charged until the next Take. It
// appends none once the backlog is closed and empty.
func (b *Backlog) Take(dst []Datagram, limit int) []Datagram {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.bytes, b.taken = b.bytes-b.taken, 0
	spare := max(b.borrowed-b.bytes, 0) / backlogStep * backlogStep
	b.memory.Return(spare)
	b.borrowed -= spare
	b.changed.Signal()
	for !b.closed && len(b.waiting) == 0 {
		b.changed.Wait()
	}
	n := min(limit, len(b.waiting))
	for _, g := range b.waiting[:n] {
		dst = append(dst, g)
		b.taken += len(g.Text) + datagramCost
	}
	clear(b.waiting[:n])
	if n == len(b.waiting) {
		b.waiting = b.waiting[:0]
	} else {
		b.waiting = b.waiting[n:]
	}
	b.changed.Signal()
	return dst
}

// Close says that no more datagrams are to be added.
func (b *Backlog) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.changed.Broadcast()
}

// Discard gives back the memory of a closed backlog that will not be taken to its end.
func (b *Backlog) Discard() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.memory.Return(b.borrowed)
	b.waiting, b.borrowed = nil, 0
}
