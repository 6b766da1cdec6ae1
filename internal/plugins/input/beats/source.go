package beats

import "io"

const smallSlab, largeSlab = 4 << 10, 128 << 10

// source reads a stream straight into slabs that are never overwritten, so what it hands out
// needs no copy. Memory is taken as bytes arrive: a slab is at most four times the one that they
// have just filled, whatever length the wire announces, and a silent stream holds a small one.
type source struct {
	r       io.Reader
	unread  []byte // its capacity is the rest of the slab
	size    int    // of the slab
	drained bool   // the last read found less than there was room for
	err     error
}

// take returns the next n bytes, or the error that the stream ended with before them.
func (s *source) take(n int) ([]byte, error) {
	if len(s.unread) < n {
		if err := s.fill(n); err != nil {
			return nil, err
		}
	}
	data := s.unread[:n:n]
	s.unread = s.unread[n:]
	return data, nil
}

func (s *source) fill(n int) error {
	for len(s.unread) < n {
		if s.err != nil {
			return s.err
		}
		have := len(s.unread)
		if have == 0 && s.drained && s.size > smallSlab {
			s.unread, s.size = nil, 0
		}
		if have == cap(s.unread) {
			s.newSlab(n)
		}
		var got int
		got, s.err = s.r.Read(s.unread[have:cap(s.unread)])
		s.unread = s.unread[:have+got]
		s.drained = len(s.unread) < cap(s.unread)
	}
	return nil
}

// newSlab moves the unread bytes to a slab with room for more, on the way to n of them.
func (s *source) newSlab(n int) {
	s.size = min(max(4*s.size, smallSlab), max(n, largeSlab))
	s.unread = append(make([]byte, 0, s.size), s.unread...)
}
