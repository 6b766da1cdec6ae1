package regex

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// What rare returns in place of the next instruction.
const (
	backtrack = -1
	overflow  = -2
)

// rare executes the instruction at pc: one that is seldom used, a hard case of another, or any
// choice while memoising.
// It returns the next instruction, position and stack height. The stack has headroom.
func (m *Matcher) rare(s string, pc, pos, sp int) (int, int, int) {
	in := &m.prog.insts[pc]
	m.fuel--
	switch in.op {
	case opSplit:
		return m.split(s, pc, pos, sp)
	case opSpan, opGreedy, opLazy:
		return m.run(s, pc, pos, sp)
	case opText, opClass, opAssert, opPeek, opPeekBehind, opGuard:
		pos = m.test(s, in, pos)
	case opOpen:
		sp = m.open(sp, in.x, pos)
	case opStore:
		sp = m.store(sp, in.x, int32(pos))
	case opCopy:
		sp = m.store(sp, in.x, m.regs[in.y])
	case opCut, opRewind, opRefute:
		height := int(m.regs[in.x])
		if m.memo != nil {
			m.memo.recordWins(m.stack[height:sp])
		}
		if sp = m.cut(height, sp); in.op == opRefute {
			return backtrack, pos, sp
		} else if in.op == opRewind {
			pos = int(m.regs[in.x+1])
		}
	case opBack:
		for n := in.x; n > 0 && pos >= 0; n-- {
			pos = charBefore(s, pos)
			m.fuel--
		}
	case opProgress:
		if int(m.regs[in.x]) == pos {
			return m.afterEmptyTurn(pc, pos, sp), pos, sp
		}
	case opCluster:
		if pos == len(s) {
			return backtrack, pos, sp
		}
		end := clusterEnd(s, pos)
		m.fuel -= end - pos
		pos = end
	case opBackref:
		pos = m.backref(s, in, pos)
	case opIf:
		if !slices.ContainsFunc(in.targets, func(start int32) bool { return m.regs[start+1] >= 0 }) {
			return int(in.y), pos, sp
		}
	case opCall:
		return m.call(pc, pos, sp)
	case opReturn:
		return m.leave(pos, sp)
	case opAbsent:
		m.regs[in.x], m.regs[in.x+1] = int32(pos), int32(len(s))
	case opAbsentHit:
		m.regs[in.x+1] = min(m.regs[in.x+1], int32(charBefore(s, pos)))
		return backtrack, pos, sp
	case opAbsentNext:
		start, end := m.regs[in.x], m.regs[in.x+1]
		if pos < int(end) {
			return int(in.y), charAfter(s, pos), sp
		}
		if end < start {
			return backtrack, pos, sp
		}
		m.stack[sp] = frame{frameGreedy, int32(pc), start, end}
		pos, sp = int(end), sp+1
	}
	if pos < 0 {
		return backtrack, pos, sp
	}
	return pc + 1, pos, sp
}

// test executes an instruction that leaves no choice, and returns the next position or -1.
func (m *Matcher) test(s string, in *inst, pos int) int {
	var ok bool
	switch in.op {
	case opText:
		ok, pos = strings.HasPrefix(s[pos:], in.text), pos+len(in.text)
	case opClass:
		w := in.class.width(s, pos)
		ok, pos = w > 0, pos+w
	case opAssert:
		ok = m.holds(assertion(in.x), s, pos)
	case opPeek:
		ok = (in.class.width(s, pos) > 0) == (in.x == 1)
	case opPeekBehind:
		ok = in.class.precedes(s, pos) == (in.x == 1)
	case opGuard:
		ok = m.prog.guards[in.x].admits(s, pos, min(pos+guardBytes, len(s)))
	}
	if !ok {
		return -1
	}
	return pos
}

func (m *Matcher) store(sp int, register, value int32) int {
	m.stack[sp] = frame{frameRegister, register, m.regs[register], 0}
	m.regs[register] = value
	return sp + 1
}

// memoises reports whether failure of in from pos may be looked up and recorded.
func (m *Matcher) memoises(in *inst, pos int) bool {
	return m.memo != nil && (in.loop == 0 || int(m.regs[in.loop]) != pos)
}

// split is opSplit when its first branch is viable.
func (m *Matcher) split(s string, pc, pos, sp int) (int, int, int) {
	in := &m.prog.insts[pc]
	both := in.table[nextByte(s, pos)]&secondViable != 0
	if m.memoises(in, pos) {
		if m.memo.has(pc, pos) {
			return backtrack, pos, sp
		}
		// A loop that runs without a choice leaves a record only now and then, which is enough
		// to stop the next pass over the same text and does not fill the stack.
		if both || sp == 0 || m.stack[sp-1].kind != frameMemo || pos-int(m.stack[sp-1].a) >= 32 {
			m.stack[sp] = frame{frameMemo, int32(pc), int32(pos), int32(pos)}
			sp++
		}
	}
	if both {
		m.stack[sp] = frame{frameChoice, in.y, int32(pos), 0}
		sp++
	}
	return int(in.x), pos, sp
}

// afterEmptyTurn returns where to go when a turn of a loop has consumed nothing. The loop ends,
// unless the turn changed a group: then it goes on, or fails if it only moved an empty group.
func (m *Matcher) afterEmptyTurn(pc, pos, sp int) int {
	in := &m.prog.insts[pc]
	next := int(in.y)
	for i := sp - 1; i >= 0 && in.watchesGroups; i-- {
		f := &m.stack[i]
		m.fuel--
		switch {
		case f.kind == frameRegister && f.at == in.x:
			return next
		case f.kind != frameGroup, f.a == m.regs[f.at] && f.b == m.regs[f.at+1]:
		case f.b < 0 || f.a != f.b:
			return pc + 1
		case int(f.b) != pos && !in.required:
			next = backtrack
		}
	}
	return next
}

// backref returns the position after the text of a referenced group, or -1.
func (m *Matcher) backref(s string, in *inst, pos int) int {
	for _, register := range slices.Backward(in.targets) {
		start, end := m.regs[register], m.regs[register+1]
		if start < 0 || end < start {
			continue
		}
		text := s[start:end]
		m.fuel -= len(text) / 8
		if strings.HasPrefix(s[pos:], text) && atBoundary(s, pos+len(text)) {
			return pos + len(text)
		}
		if in.x == 1 {
			if n := foldedPrefix(s[pos:], text); n >= 0 {
				return pos + n
			}
		}
	}
	return -1
}

// foldedPrefix returns the length of the prefix of s that equals text but for case, or -1.
func foldedPrefix(s, text string) int {
	n := 0
	for _, want := range text {
		r, w := utf8.DecodeRuneInString(s[n:])
		if w == 0 || !sameFold(r, want) {
			return -1
		}
		n += w
	}
	return n
}

// scratch returns the registers that each call needs its own copy of. The last one points to
// the current activation record.
func (m *Matcher) scratch() []int32 { return m.regs[2*m.prog.groups:] }

// call adds an activation record: the instruction to return to, then the caller's scratch.
func (m *Matcher) call(pc, pos, sp int) (int, int, int) {
	record, scratch := len(m.calls), m.scratch()
	if record > 2*maxFrames {
		return overflow, pos, sp
	}
	m.calls = append(append(m.calls, int32(pc+1)), scratch...)
	m.fuel -= len(scratch)
	scratch[len(scratch)-1] = int32(record)
	m.stack[sp] = frame{frameCall, 0, int32(record), 0}
	return int(m.prog.insts[pc].x), pos, sp + 1
}

// leave returns from a call. Its record stays, as backtracking may lead into the call again.
func (m *Matcher) leave(pos, sp int) (int, int, int) {
	scratch := m.scratch()
	if !m.grow(sp, len(scratch)) {
		return overflow, pos, sp
	}
	record := m.calls[scratch[len(scratch)-1]:]
	for i, value := range scratch {
		if saved := record[1+i]; saved != value {
			sp = m.store(sp, int32(2*m.prog.groups+i), saved)
		}
	}
	return int(record[0]), pos, sp
}

func (m *Matcher) dropCall(record int) {
	copy(m.scratch(), m.calls[record+1:])
	m.calls = m.calls[:record]
}
