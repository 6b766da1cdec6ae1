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

// backlog passes datagrams from one goroutine to another. It is bounded in number, and by the
// memory that it can borrow.
type backlog struct {
	memory *budget.Claims
	limit  int

	mu      sync.Mutex
	changed sync.Cond
	waiting []Datagram
	// bytes covers those that wait and those of the latest take, which are taken bytes of it.
	bytes, taken, borrowed int
	closed                 bool
}

func newBacklog(limit int, memory *budget.Claims) *backlog {
	b := &backlog{limit: limit, memory: memory}
	b.changed.L = &b.mu
	return b
}

// add waits for room.
func (b *backlog) add(g Datagram) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for !b.makeRoom() {
		b.changed.Wait()
	}
	b.waiting = append(b.waiting, g)
	b.bytes += len(g.Text) + datagramCost
	b.changed.Signal()
}

func (b *backlog) makeRoom() bool {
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

// take waits for datagrams, and appends up to limit, which stay charged until the next take. It
// appends none once the backlog is closed and empty, and has then given back all its memory.
func (b *backlog) take(dst []Datagram, limit int) []Datagram {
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

// close says that no more datagrams are to be added.
func (b *backlog) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.changed.Broadcast()
}
