package regex

import (
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

const (
	guardBytes  = 8       // how far an opGuard looks
	maxDFABytes = 1 << 20 // after which a dfa learns no more states
	maxCounted  = 8       // runs with larger counts are treated as endless
)

// Entries of the transition table. Larger ones are the offset of a state's row.
const (
	stateUnknown = iota
	stateDead
	stateAdmit
	firstRow
)

// dfa recognises a superset of what a stretch of the program matches: it ignores assertions,
// look-around and atomicity, and cannot tell characters beyond ASCII apart. So it can only prove
// that there is no match. States are built when a text first needs them, and are shared by all
// goroutines; reading takes no lock.
type dfa struct {
	prog        *program
	entry, exit int32 // reaching an instruction outside these, opMatch or opCluster admits the text
	floating    bool  // a match may start anywhere, not only at the first byte

	table atomic.Pointer[[]atomic.Uint32] // replaced by a longer copy as it fills
	holding

	// These are set before table is first published.
	start uint32
	alphabet

	mu     sync.Mutex
	states []string          // the encoded threads of each state, in row order
	rows   map[string]uint32 // the reverse
	work   threadSet
}

// admits reports whether a match from pos remains possible after reading s up to end.
func (d *dfa) admits(s string, pos, end int) bool {
	published := d.table.Load()
	if published == nil {
		published = d.prepare()
	}
	table, state := *published, d.start
	for pos < end && state >= firstRow {
		c, symbol := s[pos], d.wide
		if c < utf8.RuneSelf {
			symbol = d.symbols[c]
			pos++
		} else {
			pos = charAfter(s, pos)
		}
		next := table[state+uint32(symbol)].Load()
		if next == stateUnknown {
			next = d.learn(state, symbol, c)
			table = *d.table.Load()
		}
		state = next
	}
	return state == stateAdmit || state != stateDead && pos < len(s)
}

// step returns where a state of a prepared dfa goes on a character that starts with c.
func (d *dfa) step(state uint32, c byte) uint32 {
	if next := (*d.table.Load())[state+uint32(d.symbol(c))].Load(); next != stateUnknown {
		return next
	}
	return d.learn(state, d.symbol(c), c)
}

func (d *dfa) prepare() *[]atomic.Uint32 {
	d.mu.Lock()
	defer d.mu.Unlock()
	if table := d.table.Load(); table != nil {
		return table
	}
	d.alphabet = alphabetOf(d.prog.insts[d.entry:d.exit])
	d.rows = map[string]uint32{}
	d.work.visited = make([]bool, d.exit-d.entry)
	d.follow(d.entry)
	d.start = d.intern()
	table := make([]atomic.Uint32, firstRow+8*d.width())
	d.hold(4*len(table)+len(d.work.visited), maxDFABytes)
	d.table.Store(&table)
	return &table
}

func (d *dfa) width() int { return int(d.wide) + 1 }

// learn works out, and records, where a state goes on a symbol; c is a first byte of that symbol.
func (d *dfa) learn(state uint32, symbol uint8, c byte) uint32 {
	if d.spent() {
		return stateAdmit
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	encoded := []byte(d.states[int(state-firstRow)/d.width()])
	for ; len(encoded) > 0; encoded = encoded[8:] {
		t := binary.LittleEndian.Uint64(encoded)
		d.advance(int32(t>>32), int32(t), c)
	}
	if d.floating {
		d.follow(d.entry)
	}
	next := d.intern()
	table := withRoom(*d.table.Load(), firstRow+len(d.states)*d.width())
	d.table.Store(&table)
	table[state+uint32(symbol)].Store(next)
	return next
}

// withRoom returns table, or a longer copy if it has fewer than n entries.
func withRoom(table []atomic.Uint32, n int) []atomic.Uint32 {
	if n <= len(table) {
		return table
	}
	longer := make([]atomic.Uint32, 2*len(table))
	for i := range table {
		longer[i].Store(table[i].Load())
	}
	return longer
}

// threadSet is a state under construction. A thread is an instruction that consumes text, in the
// upper half, and how much of its text or count has been passed, in the lower.
type threadSet struct {
	threads []uint64
	visited []bool // by instruction, from entry
	pending []int32
	admit   bool
}

func (w *threadSet) add(pc, progress int32) {
	w.threads = append(w.threads, uint64(pc)<<32|uint64(progress))
}

// intern returns the table entry for the state under construction, and clears that.
func (d *dfa) intern() uint32 {
	w := &d.work
	defer func() {
		w.threads, w.admit = w.threads[:0], false
		clear(w.visited)
	}()
	if w.admit {
		return stateAdmit
	}
	if len(w.threads) == 0 {
		return stateDead
	}
	slices.Sort(w.threads)
	key := make([]byte, 0, 8*len(w.threads))
	for _, t := range slices.Compact(w.threads) {
		key = binary.LittleEndian.AppendUint64(key, t)
	}
	row, ok := d.rows[string(key)]
	if !ok {
		row = uint32(firstRow + len(d.states)*d.width())
		d.states = append(d.states, string(key))
		d.rows[d.states[len(d.states)-1]] = row
		d.hold(len(key)+8*d.width()+entryBytes, maxDFABytes)
	}
	return row
}

// follow adds the threads that pc leads to without consuming anything.
func (d *dfa) follow(pc int32) {
	w := &d.work
	for w.pending = append(w.pending, pc); len(w.pending) > 0; {
		last := len(w.pending) - 1
		pc, w.pending = w.pending[last], w.pending[:last]
		if pc < d.entry || pc >= d.exit || d.prog.insts[pc].op == opMatch || d.prog.insts[pc].op == opCluster {
			w.admit = true
			continue
		}
		if w.visited[pc-d.entry] {
			continue
		}
		w.visited[pc-d.entry] = true
		switch in := &d.prog.insts[pc]; {
		case in.op >= opByte && in.op <= opLazy:
			w.add(pc, 0)
			if in.op >= opSpan && in.x == 0 {
				w.pending = append(w.pending, pc+1)
			}
		case in.op == opSplit:
			w.pending = append(w.pending, in.x, in.y)
		case in.op == opJump:
			w.pending = append(w.pending, in.x)
		case in.op == opMark && in.y != 0:
			w.pending = append(w.pending, in.y)
		default:
			w.pending = append(w.pending, pc+1)
		}
	}
}

// advance adds what a thread becomes after a character that starts with c.
func (d *dfa) advance(pc, progress int32, c byte) {
	in := &d.prog.insts[pc]
	wide := c >= utf8.RuneSelf
	switch {
	case in.op == opByte:
		if c == byte(in.x) {
			d.follow(pc + 1)
		}
	case in.op == opText:
		if want := in.text[progress]; c != want && (!wide || want < utf8.RuneSelf) {
			return
		}
		if next := charAfter(in.text, int(progress)); next < len(in.text) {
			d.work.add(pc, int32(next))
		} else {
			d.follow(pc + 1)
		}
	case wide && in.class.reach == reachNone, !wide && !in.class.table[c]:
	case in.op == opASCII, in.op == opClass:
		d.follow(pc + 1)
	default:
		least := min(in.x, maxCounted)
		if progress++; progress >= least {
			d.follow(pc + 1)
		}
		if in.y == unbounded || in.y > maxCounted {
			d.work.add(pc, min(progress, least))
		} else if progress < in.y {
			d.work.add(pc, progress)
		}
	}
}
