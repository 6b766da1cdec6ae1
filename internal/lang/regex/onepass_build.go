package regex

import (
	"encoding/binary"
	"slices"
	"sync/atomic"
	"unicode/utf8"
	"unsafe"
)

const (
	// maxChartBytes is the size at which an automaton learns no more.
	maxChartBytes = 512 << 10
	// minRunBytes is how many different bytes a state must stay in for its runs to be long enough
	// to scan. Numbers are not.
	minRunBytes = 20
	// minLiteral and maxLiteral bound the text that is compared at once.
	minLiteral, maxLiteral = 5, 32
)

// chartBuilder adds states to a chart. A reader that still has a smaller copy of the chart never
// sees a row or detail that it lacks, as only the latest copy is written to.
type chartBuilder struct {
	*chart
	*stepper
	width         int
	rows, numbers int               // the entries of the table, and the details, that are in use
	rowOf         map[string]uint32 // by encoded state
	encoded       []string          // the reverse, in row order
	slotLists     []string          // each distinct path.slotOf
	slotListOf    map[string]uint32 // the reverse
	bytes         int
}

func (o *onePass) prepare() *chart {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.builder != nil {
		return o.builder.chart
	}
	letters := alphabetOf(o.prog.insts, assertedSets()...)
	b := &chartBuilder{
		chart: new(chart), stepper: newStepper(o.prog.insts), width: firstASCIIColumn + int(letters.wide),
		rowOf: map[string]uint32{}, slotListOf: map[string]uint32{},
	}
	for c := range b.columns {
		b.columns[c] = columnBlank
		if c < utf8.RuneSelf {
			b.columns[c] = firstASCIIColumn + letters.symbols[c]
		}
	}
	b.rows, b.encoded = rowOrigin+b.width, []string{""}
	b.table, b.details = make([]atomic.Uint32, 8*b.width), make([]detail, 4)
	b.table[rowUnknown].Store(uint32(unknownState) << kindShift)
	b.table[rowFailed].Store(uint32(finalState) << kindShift)
	b.table[rowUndecided].Store(uint32(finalState) << kindShift)
	o.hold(int(unsafe.Sizeof(*b.chart)+unsafe.Sizeof(*b.stepper))+4*len(b.table)+len(b.visited), maxChartBytes)
	o.builder = b
	o.chart.Store(b.chart)
	return b.chart
}

// learn works out, and records, where a row leads on a character that starts with next.
func (o *onePass) learn(row uint32, next int) (*chart, uint32) {
	if o.spent() {
		return o.chart.Load(), rowUndecided
	}
	if next != endOfText {
		next = min(next, anyWide)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	b := o.builder
	before := b.bytes
	var to uint32
	if row == rowOrigin {
		to = b.intern(b.first(2*o.prog.groups, next))
	} else {
		to = b.intern(b.step(b.decode(row), next))
	}
	b.table[row+b.column(next)].Store(to)
	o.chart.Store(b.chart)
	o.hold(b.bytes-before, maxChartBytes)
	return b.chart, to
}

// intern returns the row of a state, which it adds if it is new.
func (b *chartBuilder) intern(state pathState) uint32 {
	switch {
	case len(state.paths) == 0:
		return rowFailed
	case state.paths[0].pc == pathUndecided:
		return rowUndecided
	}
	key := b.encode(state)
	if row, ok := b.rowOf[key]; ok {
		return row
	}
	row := uint32(b.rows)
	b.rows += b.width
	b.rowOf[key], b.encoded = row, append(b.encoded, key)
	b.bytes += 4*b.width + len(key) + entryBytes
	b.makeRoom()

	head := uint32(state.slot)
	if kind, d := b.classify(state); kind != plainState {
		b.makeRoom()
		b.details[b.numbers] = d
		head |= uint32(kind)<<kindShift | uint32(b.numbers)<<detailShift
		b.numbers++
		b.bytes += int(unsafe.Sizeof(d))
	}
	b.table[row].Store(head)
	return row
}

// makeRoom sees that the chart holds the rows in use, and one more detail.
func (b *chartBuilder) makeRoom() {
	if b.rows <= len(b.table) && b.numbers < len(b.details) {
		return
	}
	larger := &chart{
		table:   make([]atomic.Uint32, max(len(b.table), b.rows+b.rows/2)),
		details: make([]detail, max(len(b.details), 2*b.numbers)),
		columns: b.columns,
	}
	for i := range b.table {
		larger.table[i].Store(b.table[i].Load())
	}
	copy(larger.details, b.details)
	b.chart = larger
}

// classify looks for a way to pass over several bytes at once from a state.
func (b *chartBuilder) classify(state pathState) (stateKind, detail) {
	lead := state.paths[0]
	if lead.pc == pathMatched {
		return finalState, detail{text: b.slotLists[b.slotList(lead.slotOf)]}
	}
	switch in := &b.insts[lead.pc]; in.op {
	case opText:
		text, end := b.passLiteral(state, in.text[lead.progress:])
		if len(text) >= minLiteral && b.bytes <= maxChartBytes {
			return literalState, detail{text: text, target: b.intern(end)}
		}
	case opSpan, opGreedy, opLazy:
		if in.y != unbounded || state.slot != 0 || in.class.first.countASCII() < minRunBytes {
			break
		}
		if stays := b.staysIn(state); stays.countASCII() >= minRunBytes {
			return runState, detail{stays: newScanSet(stays)}
		}
	}
	return plainState, detail{}
}

// passLiteral returns the start of text that leads on from a state without writing a slot, and
// the state after it, which is not final.
func (b *chartBuilder) passLiteral(state pathState, text string) (string, pathState) {
	n := 0
	for ; n < min(len(text), maxLiteral) && text[n] < utf8.RuneSelf; n++ {
		next := b.step(state, int(text[n]))
		if next.slot != 0 || next.final() {
			break
		}
		state = next
	}
	return text[:n], state
}

// staysIn returns the characters that lead from a state back to it, with anyWide for the wide ones.
func (b *chartBuilder) staysIn(state pathState) (stays byteSet) {
	known := map[uint8]bool{}
	for c, column := range b.columns[:anyWide+1] {
		same, ok := known[column]
		if !ok {
			same = b.step(state, c).equal(state)
			known[column] = same
		}
		if same {
			stays.add(c)
		}
	}
	return stays
}

// slotList returns the number of a path.slotOf, which many states share.
func (b *chartBuilder) slotList(slotOf string) uint32 {
	number, ok := b.slotListOf[slotOf]
	if !ok {
		number = uint32(len(b.slotLists))
		b.slotLists, b.slotListOf[slotOf] = append(b.slotLists, slotOf), number
		b.bytes += len(slotOf) + entryBytes
	}
	return number
}

func (b *chartBuilder) encode(state pathState) string {
	key := binary.LittleEndian.AppendUint16([]byte{state.slot}, uint16(state.previous))
	for _, p := range state.paths {
		for _, word := range [...]uint32{uint32(p.pc), uint32(p.progress), b.slotList(p.slotOf)} {
			key = binary.LittleEndian.AppendUint32(key, word)
		}
	}
	return string(key)
}

func (b *chartBuilder) decode(row uint32) pathState {
	key, word := []byte(b.encoded[int(row-rowOrigin)/b.width]), binary.LittleEndian.Uint32
	state := pathState{slot: key[0], previous: int(binary.LittleEndian.Uint16(key[1:]))}
	for p := range slices.Chunk(key[3:], 12) {
		state.paths = append(state.paths, path{int32(word(p)), int32(word(p[4:])), b.slotLists[word(p[8:])]})
	}
	return state
}
