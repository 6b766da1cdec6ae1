package regex

import (
	"math"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

const (
	// warmUpAttempts spares a pattern that is seldom used the memory of an automaton.
	warmUpAttempts = 200
	// An automaton that cannot tell in more than one attempt of doubtCost is given a pause.
	doubtCost, maxDoubts, pauseAttempts = 3, 48, 1000
)

// onePass is an automaton that finds the match at one position, with its groups, and never goes
// back. Each state stands for all the paths that the backtracking machine could be on, in the order
// in which it would try them; see stepper. States are built when a text first needs them, and are
// shared by all goroutines; reading takes no lock.
//
// Entering a state writes the position to one slot. The last state says which slot holds each
// bound of each group, so paths that came to nothing need no undoing.
type onePass struct {
	prog  *program
	chart atomic.Pointer[chart] // replaced by a larger copy as it fills
	holding

	mu      sync.Mutex
	builder *chartBuilder
}

// slots holds positions. Slot 0 takes the writes of the states that have nothing to record.
type slots [math.MaxUint8 + 1]int32

// chart is the states of a onePass. A state is known by the offset of its row in the table.
type chart struct {
	table   []atomic.Uint32
	details []detail
	// columns has the column of each ASCII byte. Other bytes lead to columnBlank.
	columns [256]uint8
}

// The columns of a row. All but the first hold the next row, or rowUnknown until that is learnt.
const (
	columnHead  = iota // the state's slot, its stateKind and the index of its detail
	columnBlank        // never learnt, so that the inner loop stops at a wide character
	columnWide
	columnEnd
	firstASCIIColumn
)

// The rows that every chart has. The first three are only a head.
const (
	rowUnknown = iota
	rowFailed
	rowUndecided
	rowOrigin // leads to the first state, by the character before the attempt
)

// A head is slot | kind<<kindShift | detail<<detailShift.
const kindShift, detailShift = 8, 16

// stateKind says what there is to do on entering a state, besides writing its slot.
type stateKind uint8

const (
	plainState   stateKind = iota
	runState               // pass over the bytes of detail.stays
	literalState           // if detail.text comes next, go straight to detail.target
	unknownState
	finalState // unless it is rowFailed or rowUndecided, detail.text has the slot of each register, or 0
)

type detail struct {
	text   string
	target uint32
	stays  scanSet
}

// newOnePass returns nil for a program whose paths depend on its groups, or that has too many.
func newOnePass(p *program) *onePass {
	if p.stateful || 2*p.groups > maxSlotRegisters {
		return nil
	}
	return &onePass{prog: p}
}

// try is attempt, by the one-pass automaton where that can tell.
func (m *Matcher) try(s string, pos int) outcome {
	if m.prog.onePass == nil || m.memo != nil {
		return m.attempt(s, pos)
	}
	if m.pause > 0 {
		m.pause--
		return m.attempt(s, pos)
	}
	result := m.runOnePass(s, pos)
	if result == undecided {
		m.doubts += doubtCost
		if m.doubts > maxDoubts {
			m.pause, m.doubts = pauseAttempts, 0
		}
		return m.attempt(s, pos)
	}
	m.doubts = max(m.doubts-1, 0)
	if result == failed && m.fuel < 0 {
		return m.refuel(s)
	}
	return result
}

// runOnePass changes the registers only if there is a match.
func (m *Matcher) runOnePass(s string, start int) outcome {
	if m.slots == nil {
		m.slots = new(slots)
	}
	o := m.prog.onePass
	c := o.chart.Load()
	if c == nil {
		if automataAreFull() {
			return undecided
		}
		c = o.prepare()
	}
	previous := endOfText
	if start > 0 {
		previous = int(s[start-1])
	}
	row := c.next(rowOrigin, previous)
	if row == rowUnknown {
		c, row = o.learn(rowOrigin, previous)
	}
	pos := start
	for !c.final(row) {
		row, pos = c.walk(s, pos, row, m.slots)
		if c.final(row) {
			break
		}
		from := row
		row = c.next(from, nextByte(s, pos))
		if row == rowUnknown {
			c, row = o.learn(from, nextByte(s, pos))
		}
		m.slots[uint8(c.table[row].Load())] = int32(pos)
		pos = charAfter(s, pos)
	}
	switch row {
	case rowFailed:
		m.fuel -= pos - start + 1
		return failed
	case rowUndecided:
		return undecided
	}
	m.takeGroups(c.details[c.table[row].Load()>>detailShift].text, start)
	return matched
}

// takeGroups fills the registers of the groups, given the slot of each.
func (m *Matcher) takeGroups(slotOf string, start int) {
	slots, regs := m.slots, m.regs[:len(slotOf)]
	slots[0] = -1
	for i := range regs {
		regs[i] = slots[slotOf[i]]
	}
	regs[0] = int32(start)
}

// column returns the column for a character that starts with next, or for endOfText.
func (c *chart) column(next int) uint32 {
	switch {
	case next == endOfText:
		return columnEnd
	case next >= utf8.RuneSelf:
		return columnWide
	}
	return uint32(c.columns[next])
}

// next returns where a row leads on a character that starts with char, or on endOfText.
func (c *chart) next(row uint32, char int) uint32 { return c.table[row+c.column(char)].Load() }

func (c *chart) final(row uint32) bool {
	return stateKind(c.table[row].Load()>>kindShift) == finalState
}

// walkGo goes on from a row that is not final, for as long as the way is known. It returns a final
// row, or else the row that it is in at the end of s, at a wide character or before an unknown step.
func (c *chart) walkGo(s string, pos int, row uint32, slots *slots) (uint32, int) {
	table := c.table
	for uint(pos) < uint(len(s)) {
		next := table[row+uint32(c.columns[s[pos]])].Load()
		head := table[next].Load()
		slots[uint8(head)] = int32(pos)
		if head>>kindShift == 0 {
			row, pos = next, pos+1
			continue
		}
		switch stateKind(head >> kindShift) {
		case unknownState:
			return row, pos
		case runState:
			row, pos = next, c.details[head>>detailShift].stays.skip(s, pos+1)
		case literalState:
			row, pos = next, pos+1
			d := &c.details[head>>detailShift]
			if end := pos + len(d.text); end <= len(s) && s[pos:end] == d.text {
				row, pos = d.target, end
			}
		default:
			return next, pos + 1
		}
	}
	return row, pos
}

// scanSet is a set of bytes in the form that a vector shuffle looks up: bit h of ends[l] is set if
// the ASCII byte 16h+l is not a member. The other bytes are members all together, or none is.
type scanSet struct {
	ends     [16]byte
	wideEnds uint32 // all ones if they are not, or 0
}

func newScanSet(members byteSet) (set scanSet) {
	for c := range utf8.RuneSelf {
		if !members.has(c) {
			set.ends[c%16] |= 1 << (c / 16)
		}
	}
	if !members.has(anyWide) {
		set.wideEnds = math.MaxUint32
	}
	return set
}

// skip returns the position of the first byte from pos on that is not a member, or the end of s.
func (set *scanSet) skip(s string, pos int) int {
	for ; uint(pos) < uint(len(s)); pos++ {
		if c := s[pos]; set.ends[c%16]>>(c/16)&1 != 0 || c >= utf8.RuneSelf && set.wideEnds != 0 {
			break
		}
	}
	return pos
}
