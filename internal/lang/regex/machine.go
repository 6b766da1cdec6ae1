package regex

import (
	"strings"
	"unicode/utf8"
)

// attempt runs the program from one position. If it fails, the groups are unset again, but for
// those that every match sets.
//
// The frequent cases of the frequent instructions are in this one function, with few calls,
// so that in, pos and sp stay in registers. Everything else is in rare.
func (m *Matcher) attempt(s string, pos int) outcome {
	insts := m.prog.insts
	in, sp := &insts[0], 0
	m.regs[0] = int32(pos)
	for {
		switch in.form {
		case opByte:
			if uint(pos) < uint(len(s)) && s[pos] == byte(in.x) {
				in, pos = in.next, pos+1
				continue
			}
		case formShortText:
			for i := range len(in.text) {
				if uint(pos) >= uint(len(s)) || s[pos] != in.text[i] {
					goto fail
				}
				pos++
			}
			in = in.next
			continue
		case opASCII:
			if uint(pos) < uint(len(s)) && in.class.table[s[pos]] {
				in, pos = in.next, pos+1
				continue
			}
		case formASCIIByte:
			if pos+1 < len(s) && in.class.table[s[pos]] && s[pos+1] == in.byte {
				in, pos = in.next, pos+2
				continue
			}
		case formASCIIPair:
			if pos+1 < len(s) && in.class.table[s[pos]] && in.other.class.table[s[pos+1]] {
				in, pos = in.next, pos+2
				continue
			}
		case opJump:
			in = in.next
			continue
		case opSet:
			m.regs[in.x] = int32(pos)
			in = in.next
			continue
		case formSetByte:
			if uint(pos) < uint(len(s)) && s[pos] == in.byte {
				m.regs[in.x] = int32(pos)
				in, pos = in.next, pos+1
				continue
			}
		case formSetByteSet:
			if uint(pos) < uint(len(s)) && s[pos] == in.byte {
				m.regs[in.x], m.regs[in.y] = int32(pos), int32(pos+1)
				in, pos = in.next, pos+1
				continue
			}
		case opSwitch:
			if i := in.table[nextByte(s, pos)]; i != 0 {
				in = &insts[in.targets[i]]
				continue
			}
		case opSplit:
			m.fuel--
			switch viable := in.table[nextByte(s, pos)]; {
			case viable == secondViable:
				in = in.other
			case viable == 0:
				goto fail
			case m.memo != nil || sp >= len(m.stack):
				goto slow
			case viable == firstViable:
				in = in.next
			default:
				m.stack[sp] = frame{frameChoice, in.other.pc, int32(pos), 0}
				in, sp = in.next, sp+1
			}
			continue
		case formOptional:
			if uint(pos) < uint(len(s)) {
				if c := s[pos]; c >= utf8.RuneSelf {
					goto slow
				} else if in.class.table[c] {
					if in.op == opGreedy && in.table[c] != 0 {
						if m.memo != nil || sp >= len(m.stack) {
							goto slow
						}
						m.stack[sp] = frame{frameChoice, in.pc + 1, int32(pos), 0}
						sp++
					}
					pos++
				}
			}
			in = in.next
			continue
		case formASCIISpan:
			if m.memo != nil {
				goto slow
			}
			start, table := pos, &in.class.table
			for uint(pos) < uint(len(s)) && table[s[pos]] {
				pos++
			}
			if m.fuel -= pos - start; pos-start >= int(in.x) {
				in = in.next
				continue
			}
		case opSpan, opGreedy:
			if m.memo != nil || sp >= len(m.stack) {
				goto slow
			}
			start := pos
			if c := in.class; c.reach == reachNone {
				text := s
				if in.y >= 0 && pos+int(in.y) < len(s) {
					text = s[:pos+int(in.y)]
				}
				for uint(pos) < uint(len(text)) && c.table[text[pos]] {
					pos++
				}
			} else if in.y == unbounded && in.x <= 1 {
				pos = in.scan(s, pos) // the minimum is in bytes here, which unwind allows for
			} else {
				goto slow
			}
			m.fuel -= pos - start
			least := start + int(in.x)
			if pos < least {
				break
			}
			if in.op == opGreedy && pos > least {
				m.stack[sp] = frame{frameGreedy, in.pc, int32(least), int32(pos)}
				sp++
			}
			in = in.next
			continue
		case formLazyScan:
			if m.memo != nil || sp >= len(m.stack) {
				goto slow
			}
			if i := strings.IndexByte(s[pos:], in.stop); i >= 0 {
				m.fuel -= i
				m.stack[sp] = frame{frameLazy, in.pc, int32(pos + i), unbounded}
				in, pos, sp = in.next, pos+i, sp+1
				continue
			}
			m.fuel -= len(s) - pos
		case opAssert:
			if m.holds(assertion(in.x), s, pos) {
				in = in.next
				continue
			}
		case opOpen:
			if sp >= len(m.stack) {
				goto slow
			}
			in, sp = in.next, m.open(sp, in.x, pos)
			continue
		case formWordEdge:
			if pos == 0 || pos >= len(s) || s[pos-1]|s[pos] >= utf8.RuneSelf {
				goto slow
			}
			if isWordByte(s[pos-1]) != isWordByte(s[pos]) {
				in = in.next
				continue
			}
		case opPeek:
			if uint(pos) >= uint(len(s)) || s[pos] >= utf8.RuneSelf {
				goto slow
			}
			if in.class.table[s[pos]] == (in.x == 1) {
				in = in.next
				continue
			}
		case opPeekBehind:
			if uint(pos-1) >= uint(len(s)) || s[pos-1] >= utf8.RuneSelf {
				goto slow
			}
			if in.class.table[s[pos-1]] == (in.x == 1) {
				in = in.next
				continue
			}
		case opClass:
			if uint(pos) >= uint(len(s)) || s[pos] >= utf8.RuneSelf {
				goto slow
			}
			if in.class.table[s[pos]] {
				in, pos = in.next, pos+1
				continue
			}
		case opMark:
			m.regs[in.x], m.regs[in.x+1] = int32(sp), int32(pos)
			in = in.next
			continue
		case opCut:
			if m.memo != nil {
				goto slow
			}
			if height := int(m.regs[in.x]); height < sp {
				sp = m.cut(height, sp)
			}
			in = in.next
			continue
		case opMatch:
			m.regs[0], m.regs[1] = min(m.regs[0], int32(pos)), int32(pos)
			return matched
		default:
			goto slow
		}
		goto fail

	slow:
		if m.fuel < 0 {
			if stop := m.refuel(s); stop != failed {
				return stop
			}
		}
		if sp+headroom > len(m.stack) && !m.grow(sp, headroom) {
			return exhausted
		}
		{
			var pc int
			if pc, pos, sp = m.rare(s, int(in.pc), pos, sp); pc >= 0 {
				in = &insts[pc]
				continue
			} else if pc == overflow {
				return exhausted
			}
		}

	fail:
		for {
			if m.fuel--; m.fuel < 0 {
				if stop := m.refuel(s); stop != failed {
					return stop
				}
			}
			if sp == 0 {
				return failed
			}
			sp--
			f := &m.stack[sp]
			if f.kind == frameChoice {
				in, pos = &insts[f.at], int(f.a)
				break
			}
			if pos = m.unwind(s, f); pos >= 0 {
				in, sp = &insts[f.at+1], sp+1
				break
			}
		}
	}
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
