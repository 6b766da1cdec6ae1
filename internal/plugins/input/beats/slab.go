package beats

import (
	"sync"
	"sync/atomic"
)

const (
	slabBytes = 64 << 10
	// maxInSlab is the longest text that shares its memory with others.
	maxInSlab = slabBytes / 4
)

// slab is memory for the texts of several events. It is reused once the parser and every text have
// given it back. A text that is not certain to be forgotten never does, and the collector takes the
// slab. A nil slab counts nothing.
type slab struct {
	bytes []byte
	users atomic.Int32
}

var slabs = sync.Pool{New: func() any { return &slab{bytes: make([]byte, slabBytes)} }}

// newSlab returns memory of that size, and its slab with one user if the size is the full one.
func newSlab(size int) ([]byte, *slab) {
	if size < slabBytes {
		return make([]byte, size), nil
	}
	s := slabs.Get().(*slab)
	s.use()
	return s.bytes, s
}

func (s *slab) use() {
	if s != nil {
		s.users.Add(1)
	}
}

func (s *slab) giveBack() {
	if s != nil && s.users.Add(-1) == 0 {
		slabs.Put(s)
	}
}
