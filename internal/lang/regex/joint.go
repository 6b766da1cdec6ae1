package regex

import (
	"encoding/binary"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

const (
	maxJointMembers = 32      // the bits of a mask
	maxJointBytes   = 4 << 20 // after which a joint learns no more states
)

// A row of a joint's table is two masks, then the offset of the next row for each symbol.
const (
	columnDead = iota
	columnAdmit
	firstSymbol
	startRow = 1 // so that no row is at stateUnknown
)

// joint runs the screens of several patterns in one pass: each of its states stands for one state
// of every member. Like a dfa it is built as texts need it, and reading takes no lock.
type joint struct {
	patterns []*Regexp

	table atomic.Pointer[[]atomic.Uint32] // replaced by a longer copy as it fills
	holding

	// These are set before table is first published.
	members    []*dfa // nil for a pattern that has no screen
	screened   uint32 // the members that are not nil
	singleLine uint32 // those whose dfa speaks only for the first line
	columns    [256]uint8
	width      int

	mu     sync.Mutex
	states []string          // the encoded states of the members, in row order
	rows   map[string]uint32 // the reverse
}

// verdict has a bit for each member. One that is in neither mask has not been judged.
type verdict struct{ rejected, admitted uint32 }

// judge screens the whole of s.
func (j *joint) judge(s string) verdict {
	published := j.table.Load()
	if published == nil {
		published = j.prepare()
	}
	table, row, pos := *published, uint32(startRow), 0
	for pos < len(s) {
		c := s[pos]
		next := table[row+uint32(j.columns[c])].Load()
		if next == stateUnknown {
			settled := table[row+columnDead].Load()|table[row+columnAdmit].Load() == j.screened
			if settled || j.spent() {
				break
			}
			next = j.learn(row, c)
			table = *j.table.Load()
		}
		if row = next; c < utf8.RuneSelf {
			pos++
		} else {
			pos = charAfter(s, pos)
		}
	}
	v := verdict{table[row+columnDead].Load(), table[row+columnAdmit].Load()}
	if pos == len(s) {
		v.rejected = j.screened &^ v.admitted
	}
	if v.rejected&j.singleLine != 0 && strings.IndexByte(s, '\n') >= 0 {
		v.rejected &^= j.singleLine
	}
	return v
}

func (j *joint) prepare() *[]atomic.Uint32 {
	j.mu.Lock()
	defer j.mu.Unlock()
	if table := j.table.Load(); table != nil {
		return table
	}
	var start []byte
	for i, re := range j.patterns {
		plan, state := &re.prog().start, uint32(stateDead)
		d := plan.screen
		if d != nil && d.floating && plan.lineStart {
			d = &dfa{prog: d.prog, exit: d.exit}
			j.singleLine |= 1 << i
		}
		if d != nil {
			d.prepare()
			state, j.screened = d.start, j.screened|1<<i
		}
		j.members, start = append(j.members, d), binary.LittleEndian.AppendUint32(start, state)
	}
	j.assignColumns()
	j.rows = map[string]uint32{}
	table, _ := j.intern(make([]atomic.Uint32, startRow+8*j.width), start)
	j.table.Store(&table)
	return &table
}

// assignColumns gives one column to the bytes that no member can tell apart.
func (j *joint) assignColumns() {
	known := map[string]uint8{}
	for c := range j.columns {
		var symbols []byte
		for _, d := range j.members {
			if d != nil {
				symbols = append(symbols, d.symbol(byte(c)))
			}
		}
		if _, ok := known[string(symbols)]; !ok {
			known[string(symbols)] = uint8(firstSymbol + len(known))
		}
		j.columns[c] = known[string(symbols)]
	}
	j.width = firstSymbol + len(known)
}

// learn works out, and records, where a row goes on a character that starts with c.
func (j *joint) learn(row uint32, c byte) uint32 {
	j.mu.Lock()
	defer j.mu.Unlock()
	states := []byte(j.states[int(row-startRow)/j.width])
	for i, d := range j.members {
		if state := binary.LittleEndian.Uint32(states[4*i:]); state >= firstRow {
			binary.LittleEndian.PutUint32(states[4*i:], d.step(state, c))
		}
	}
	table, next := j.intern(*j.table.Load(), states)
	j.table.Store(&table) // a reader that still has a shorter table never sees next in it
	table[row+uint32(j.columns[c])].Store(next)
	return next
}

// intern returns the row for the members' states, and a table that holds it.
func (j *joint) intern(table []atomic.Uint32, states []byte) ([]atomic.Uint32, uint32) {
	if row, ok := j.rows[string(states)]; ok {
		return table, row
	}
	row := uint32(startRow + len(j.states)*j.width)
	j.states = append(j.states, string(states))
	j.rows[j.states[len(j.states)-1]] = row
	j.hold(len(states)+8*j.width+entryBytes, maxJointBytes)
	table = withRoom(table, int(row)+j.width)
	for i, d := range j.members {
		switch state := binary.LittleEndian.Uint32(states[4*i:]); {
		case d == nil:
		case state == stateDead:
			table[row+columnDead].Or(1 << i)
		case state == stateAdmit:
			table[row+columnAdmit].Or(1 << i)
		}
	}
	return table, row
}
