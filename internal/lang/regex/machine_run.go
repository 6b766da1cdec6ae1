package regex

import (
	"strings"
	"unicode/utf8"
)

// run is the general form of opSpan, opGreedy and opLazy.
func (m *Matcher) run(s string, pc, pos, sp int) (int, int, int) {
	in := &m.prog.insts[pc]
	if in.y != unbounded && in.op != opSpan && m.memoises(in, pos) {
		if m.memo.has(pc, pos) {
			return backtrack, pos, sp
		}
		m.stack[sp] = frame{frameMemo, int32(pc), int32(pos), int32(pos)}
		sp++
	}
	least, count := m.take(s, in.class, pos, int(in.x))
	if count < int(in.x) {
		return backtrack, pos, sp
	}
	endless := in.y == unbounded && m.memo != nil
	known := least // the first position that the memo speaks for
	if endless {
		if !m.memoises(in, least) {
			known++
		} else if m.memo.has(pc, least) {
			return backtrack, pos, sp
		} else if w := m.memo.latestWin(pc); w.known && int(w.lo) <= least && least <= int(w.end) {
			return pc + 1, int(w.end), sp
		}
		m.stack[sp] = frame{frameMemo, int32(pc), int32(known), int32(least)}
		sp++
	}
	if in.op == opLazy {
		m.stack[sp] = frame{frameLazy, int32(pc), int32(least), in.y - in.x}
		if in.y == unbounded {
			m.stack[sp].b = -int32(sp) - 1
		}
		if pos = m.extend(s, &m.stack[sp], false); pos < 0 {
			return backtrack, pos, sp
		}
		return pc + 1, pos, sp + 1
	}
	switch {
	case endless:
		var cutShort bool
		pos, cutShort = m.scanToKnown(s, pc, least)
		m.stack[sp-1].b = int32(pos)
		if cutShort && in.op == opSpan {
			return backtrack, pos, sp
		}
	case in.y == unbounded:
		pos = in.scan(s, least)
		m.fuel -= pos - least
	default:
		pos, _ = m.take(s, in.class, least, int(in.y-in.x))
	}
	if in.op == opGreedy && pos > least {
		m.stack[sp] = frame{frameGreedy, int32(pc), int32(least), int32(pos)}
		sp++
	}
	return pc + 1, pos, sp
}

// take passes over up to limit members of c.
func (m *Matcher) take(s string, c *class, pos, limit int) (end, count int) {
	for ; count < limit; count++ {
		w := c.width(s, pos)
		if w == 0 {
			break
		}
		pos += w
	}
	m.fuel -= count
	return pos, count
}

// scanToKnown scans the endless run at pc, but stops short of a position it has failed from.
// It works in growing pieces, so that the cost follows the distance covered.
func (m *Matcher) scanToKnown(s string, pc, pos int) (end int, cutShort bool) {
	for piece := 8; ; piece *= 2 {
		edge := min(pos+piece, len(s))
		for !atBoundary(s, edge) {
			edge++
		}
		end = m.prog.insts[pc].scan(s[:edge], pos)
		if known := m.memo.next(pc, charAfter(s, pos), end); known >= 0 {
			m.fuel -= known - pos
			return charBefore(s, known), true
		}
		m.fuel -= end - pos
		if end < edge || end == len(s) {
			return end, false
		}
		pos = end
	}
}

// extend moves the lazy run of f to the next place where the rest of the pattern can start, and
// returns it, or -1. An endless run keeps in f.b, as -height-1, where f is on the stack: when
// memoising, the frame below it records how far the run has come.
func (m *Matcher) extend(s string, f *frame, mustMove bool) int {
	in := &m.prog.insts[f.at]
	start, pos := int(f.a), int(f.a)
	endless := in.y == unbounded
	ok := true
	if in.stop != noStop && m.memo == nil {
		pos = min(pos+int(bit(mustMove)), len(s))
		i := strings.IndexByte(s[pos:], in.stop)
		if ok = i >= 0; !ok {
			i = len(s) - pos
		}
		pos += i
	} else {
		for ; mustMove || in.table[nextByte(s, pos)] == 0; mustMove = false {
			w := 1
			if pos >= len(s) || s[pos] >= utf8.RuneSelf || !in.class.table[s[pos]] {
				w = in.class.width(s, pos)
			}
			if w == 0 || f.b == 0 || endless && m.memo != nil && m.memo.has(int(f.at), pos+w) {
				ok = false
				break
			}
			if pos += w; !endless {
				f.b--
			}
		}
	}
	m.fuel -= pos - start
	f.a = int32(pos)
	if endless && m.memo != nil {
		m.stack[-f.b-2].b = f.a
	}
	if !ok {
		return -1
	}
	return pos
}
