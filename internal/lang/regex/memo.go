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
	places []int32 // by instruction: which of the rows is its own, or 0, which is empty
	rows   []memoRow
	pages  int // in a row
	bytes  int
}

// memoRow is what is known of one instruction. Few of a large program's ever get one.
type memoRow struct {
	pages []*memoPage
	win   win
}

// row returns the row of an instruction, for writing to. It is valid until the next call.
func (m *memo) row(pc int32) *memoRow {
	if m.places[pc] == 0 {
		m.places[pc] = int32(len(m.rows))
		m.rows = append(m.rows, memoRow{})
	}
	return &m.rows[m.places[pc]]
}

func (m *memo) latestWin(pc int) win { return m.rows[m.places[pc]].win }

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
			m.row(f.at).win = win{f.a, f.b, true}
		case frameGreedy: // directly above the run's frameMemo
			m.row(f.at).win.end = f.b
		}
	}
}

func newMemo(insts, textLen int) *memo {
	return &memo{places: make([]int32, insts), rows: make([]memoRow, 1, 16), pages: textLen/pageBits + 1}
}

func (m *memo) has(pc, pos int) bool { return m.next(pc, pos, pos) == pos }

// next returns the first failed position from lo to hi inclusive, or -1.
func (m *memo) next(pc, lo, hi int) int {
	row := m.rows[m.places[pc]].pages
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
	row := m.row(int32(pc))
	for lo <= hi && m.bytes < maxMemoBytes {
		if row.pages == nil {
			row.pages = make([]*memoPage, m.pages)
			m.bytes += 8 * m.pages
		}
		page := &row.pages[lo/pageBits]
		if *page == nil {
			*page = new(memoPage)
			m.bytes += pageBits / 8
		}
		n := min(hi-lo+1, 64-lo%64)
		(*page)[lo%pageBits/64] |= (1<<n - 1) << (lo % 64)
		lo += n
	}
}
