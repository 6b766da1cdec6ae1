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

// attempt runs the program from one position. If it fails, the groups are unset again, but for
// those that every match sets.
//
// The frequent instructions are in this one function so that pc, pos and sp stay in registers;
// the others are in rare.
func (m *Matcher) attempt(s string, pos int) outcome {
	insts := m.prog.insts
	pc, sp := 0, 0
	m.regs[0] = int32(pos)
	for {
		in := &insts[pc]
		pc++
		switch in.op {
		case opByte:
			if uint(pos) < uint(len(s)) && s[pos] == byte(in.x) {
				pos++
				continue
			}
		case opText:
			if end := pos + len(in.text); end <= len(s) && s[pos:end] == in.text {
				pos = end
				continue
			}
		case opASCII:
			if uint(pos) < uint(len(s)) && in.class.table[s[pos]] {
				pos++
				continue
			}
		case opJump:
			pc = int(in.x)
			continue
		case opSet:
			m.regs[in.x] = int32(pos)
			continue
		case opSwitch:
			if i := in.table[nextByte(s, pos)]; i != 0 {
				pc = int(in.targets[i])
				continue
			}
		case opSplit:
			m.fuel--
			switch in.table[nextByte(s, pos)] {
			case firstViable:
				if m.memo == nil {
					pc = int(in.x)
					continue
				}
			case secondViable:
				pc = int(in.y)
				continue
			case 0:
				goto fail
			default:
				if m.memo == nil && sp < len(m.stack) {
					m.stack[sp] = frame{frameChoice, in.y, int32(pos), 0}
					sp++
					pc = int(in.x)
					continue
				}
			}
			goto slow
		case opSpan, opGreedy:
			if m.memo != nil || sp >= len(m.stack) {
				goto slow
			}
			start, least := pos, pos+int(in.x)
			if c := in.class; c.reach == reachNone {
				text := s
				if in.y >= 0 && pos+int(in.y) < len(s) {
					text = s[:pos+int(in.y)]
				}
				for uint(pos) < uint(len(text)) && c.table[text[pos]] {
					pos++
				}
			} else if in.y < 0 && in.x <= 1 {
				pos = in.scan(s, pos)
			} else {
				goto slow
			}
			m.fuel -= pos - start
			if pos < least {
				break
			}
			if in.op == opGreedy && pos > least {
				m.stack[sp] = frame{frameGreedy, int32(pc - 1), int32(least), int32(pos)}
				sp++
			}
			continue
		case opOpen:
			if sp >= len(m.stack) && !m.grow(sp, 1) {
				return exhausted
			}
			group := m.regs[in.x : in.x+2]
			m.stack[sp] = frame{frameGroup, in.x, group[0], group[1]}
			sp++
			group[0], group[1] = int32(pos), -1
			continue
		case opAssert:
			if m.holds(assertion(in.x), s, pos) {
				continue
			}
		case opPeek:
			if (in.class.width(s, pos) > 0) == (in.x == 1) {
				continue
			}
		case opPeekBehind:
			if in.class.precedes(s, pos) == (in.x == 1) {
				continue
			}
		case opClass:
			if w := in.class.width(s, pos); w > 0 {
				pos += w
				continue
			}
		case opMark:
			m.regs[in.x], m.regs[in.x+1] = int32(sp), int32(pos)
			continue
		case opCut:
			if height := int(m.regs[in.x]); height < sp {
				sp = m.cut(height, sp)
			}
			continue
		case opGuard:
			if m.prog.guards[in.x].admits(s, pos, min(pos+guardBytes, len(s))) {
				continue
			}
		case opMatch:
			m.regs[0], m.regs[1] = min(m.regs[0], int32(pos)), int32(pos)
			return matched
		default:
			goto slow
		}
		goto fail

	slow:
		if m.fuel < 0 {
			if stop := m.refuel(); stop != failed {
				return stop
			}
		}
		if sp+headroom > len(m.stack) && !m.grow(sp, headroom) {
			return exhausted
		}
		if pc, pos, sp = m.rare(s, pc-1, pos, sp); pc >= 0 {
			continue
		} else if pc == overflow {
			return exhausted
		}

	fail:
		for {
			if m.fuel--; m.fuel < 0 {
				if stop := m.refuel(); stop != failed {
					return stop
				}
			}
			if sp == 0 {
				return failed
			}
			sp--
			f := &m.stack[sp]
			if f.kind == frameChoice {
				pc, pos = int(f.at), int(f.a)
				break
			}
			if pos = m.unwind(s, f); pos >= 0 {
				pc = int(f.at) + 1
				sp++
				break
			}
		}
	}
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

func (m *Matcher) holds(a assertion, s string, pos int) bool {
	switch a {
	case atWordEdge, atASCIIWordEdge:
		return wordBoundary(s, pos, a == atASCIIWordEdge)
	case offWordEdge, offASCIIWordEdge:
		return !wordBoundary(s, pos, a == offASCIIWordEdge)
	case atLineStart:
		return pos == 0 || pos < len(s) && s[pos-1] == '\n'
	case atLineEnd:
		return pos == len(s) || s[pos] == '\n'
	case atTextStart:
		return pos == 0
	case atTextEnd:
		return pos == len(s)
	case atLastLineEnd:
		return pos == len(s) || pos == len(s)-1 && s[pos] == '\n'
	default:
		return pos == m.from
	}
}
