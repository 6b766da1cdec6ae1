package regex

import "unicode/utf8"

type frameKind int32

// The kinds from frameRegister on undo a change, so they outlive the cut of an atomic group.
const (
	frameChoice   frameKind = iota // resume at instruction at, position a
	frameGreedy                    // the run at instruction at ends at b, and can shrink to a
	frameLazy                      // the run at instruction at ends at a, and can grow by b characters
	frameMemo                      // instruction at has now failed from positions a to b
	frameRegister                  // register at held a
	frameGroup                     // registers at and at+1 held a and b
	frameCall                      // the activation record at a is no longer needed
)

// frame is an entry of the backtracking stack.
type frame struct {
	kind frameKind
	at   int32
	a, b int32
}

// headroom is the most frames that one instruction pushes without checking for space.
const headroom = 3

// grow makes room for n more frames above sp, unless the stack is at its limit.
func (m *Matcher) grow(sp, n int) bool {
	if sp+n <= len(m.stack) {
		return true
	}
	if sp+n > maxFrames {
		return false
	}
	stack := make([]frame, min(max(2*len(m.stack), sp+n, 32), maxFrames))
	copy(stack, m.stack[:sp])
	m.stack = stack
	return true
}

// unwind backtracks into f. If f is a run that has another end to offer, it returns that
// position, and f stays on the stack. Otherwise it returns -1.
func (m *Matcher) unwind(s string, f *frame) int {
	switch f.kind {
	case frameGreedy:
		table := m.prog.insts[f.at].table
		least, pos := int(f.a), int(f.b)-1
		for pos >= least && (table[s[pos]] == 0 || s[pos] >= utf8.RuneSelf && !atBoundary(s, pos)) {
			pos--
		}
		m.fuel -= int(f.b) - pos
		if pos >= least {
			f.b = int32(pos)
			return pos
		}
	case frameLazy:
		return m.extend(s, f, true)
	case frameMemo:
		m.memo.add(int(f.at), int(f.a), int(f.b))
	case frameRegister:
		m.regs[f.at] = f.a
	case frameGroup:
		m.regs[f.at], m.regs[f.at+1] = f.a, f.b
	case frameCall:
		m.dropCall(int(f.a))
	}
	return -1
}

// open starts a group. The stack has room.
func (m *Matcher) open(sp int, register int32, pos int) int {
	group := m.regs[register : register+2]
	m.stack[sp] = frame{frameGroup, register, group[0], group[1]}
	group[0], group[1] = int32(pos), -1
	return sp + 1
}

// cut drops the choices between two stack heights and returns the new height.
func (m *Matcher) cut(height, sp int) int {
	m.fuel -= sp - height
	for _, f := range m.stack[height:sp] {
		if f.kind >= frameRegister {
			m.stack[height] = f
			height++
		}
	}
	return height
}
