package udp

import (
	"net/netip"
	"sync"
)

const maxBacklogBytes = 32 << 20

type datagram struct {
	text string
	from netip.Addr
	cut  bool
}

// backlog passes datagrams from one goroutine to another, and is bounded in number and in bytes.
type backlog struct {
	mu           sync.Mutex
	changed      sync.Cond
	waiting      []datagram
	limit, bytes int
	closed       bool
}

func newBacklog(limit int) *backlog {
	b := &backlog{limit: limit}
	b.changed.L = &b.mu
	return b
}

// add waits for room, and reports false once the backlog is closed.
func (b *backlog) add(g datagram) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for !b.closed && (len(b.waiting) >= b.limit || b.bytes >= maxBacklogBytes) {
		b.changed.Wait()
	}
	b.waiting, b.bytes = append(b.waiting, g), b.bytes+len(g.text)
	b.changed.Signal()
	return !b.closed
}

// take waits for datagrams, and appends up to limit. It appends none once closed and empty.
func (b *backlog) take(dst []datagram, limit int) []datagram {
	b.mu.Lock()
	defer b.mu.Unlock()
	for !b.closed && len(b.waiting) == 0 {
		b.changed.Wait()
	}
	n := min(limit, len(b.waiting))
	for _, g := range b.waiting[:n] {
		dst, b.bytes = append(dst, g), b.bytes-len(g.text)
	}
	if clear(b.waiting[:n]); n == len(b.waiting) {
		b.waiting = b.waiting[:0]
	} else {
		b.waiting = b.waiting[n:]
	}
	b.changed.Signal()
	return dst
}

func (b *backlog) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.changed.Broadcast()
}
