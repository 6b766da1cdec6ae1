package regex

import "math/bits"

const (
	pageBits     = 4096
	maxMemoBytes = 64 << 20
)

type memoPage [pageBits / 64]uint64

// memo remembers the (instruction, position) pairs from which the search has failed. Inside an
// atomic group or a look-around, that means failed to reach the group's end. For an endless run
// of a class, the position is any that the run passes after its required minimum.
//
// Pages are allocated as they are needed. When memory is used up the memo stops learning.
type memo struct {
	rows  [][]*memoPage // by instruction
	wins  []win         // by instruction
	pages int           // in a row
	bytes int
}

// win is the latest success of an endless run inside an atomic group or a look-around: from
// any position in lo to end, stopping at end is what leads to the end of the group. Without it,
// (?=.*x) would read the rest of the text again from every start.
type win struct {
	lo, end int32
	known   bool
}

// recordWins notes the runs among frames, which a group's success is about to drop.
func (m *memo) recordWins(frames []frame) {
	for _, f := range frames {
		switch f.kind {
		case frameMemo:
			m.wins[f.at] = win{f.a, f.b, true}
		case frameGreedy: // directly above the run's frameMemo
			m.wins[f.at].end = f.b
		}
	}
}

func newMemo(insts, textLen int) *memo {
	return &memo{rows: make([][]*memoPage, insts), wins: make([]win, insts), pages: textLen/pageBits + 1}
}

func (m *memo) has(pc, pos int) bool { return m.next(pc, pos, pos) == pos }

// next returns the first failed position from lo to hi inclusive, or -1.
func (m *memo) next(pc, lo, hi int) int {
	row := m.rows[pc]
	for row != nil && lo <= hi {
		page := row[lo/pageBits]
		if page == nil {
			lo = (lo/pageBits + 1) * pageBits
		} else if word := page[lo%pageBits/64] >> (lo % 64); word == 0 {
			lo = (lo/64 + 1) * 64
		} else if lo += bits.TrailingZeros64(word); lo <= hi {
			return lo
		}
	}
	return -1
}

// add records failure from lo to hi inclusive.
func (m *memo) add(pc, lo, hi int) {
	for lo <= hi && m.bytes < maxMemoBytes {
		if m.rows[pc] == nil {
			m.rows[pc] = make([]*memoPage, m.pages)
			m.bytes += 8 * m.pages
		}
		page := &m.rows[pc][lo/pageBits]
		if *page == nil {
			*page = new(memoPage)
			m.bytes += pageBits / 8
		}
		n := min(hi-lo+1, 64-lo%64)
		(*page)[lo%pageBits/64] |= (1<<n - 1) << (lo % 64)
		lo += n
	}
}
