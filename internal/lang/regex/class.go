package regex

import (
	"cmp"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"
)

// span is an inclusive range of code points.
type span struct{ lo, hi rune }

// spans is a set of code points. Every method but normal needs it sorted and merged.
type spans []span

// normal sorts and merges s in place.
func (s spans) normal() spans {
	slices.SortFunc(s, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	out := s[:0]
	for _, r := range s {
		if n := len(out); n > 0 && r.lo <= out[n-1].hi+1 {
			out[n-1].hi = max(out[n-1].hi, r.hi)
		} else {
			out = append(out, r)
		}
	}
	return out
}

func (s spans) negate() spans {
	out := make(spans, 0, len(s)+1)
	next := rune(0)
	for _, r := range s {
		if r.lo > next {
			out = append(out, span{next, r.lo - 1})
		}
		next = r.hi + 1
	}
	if next <= unicode.MaxRune {
		out = append(out, span{next, unicode.MaxRune})
	}
	return out
}

func (s spans) union(t spans) spans { return slices.Concat(s, t).normal() }

func (s spans) intersect(t spans) spans { return s.negate().union(t.negate()).negate() }

func (s spans) has(r rune) bool {
	lo, hi := 0, len(s)
	for lo < hi {
		switch mid := (lo + hi) / 2; {
		case r < s[mid].lo:
			hi = mid
		case r > s[mid].hi:
			lo = mid + 1
		default:
			return true
		}
	}
	return false
}

func (s spans) size() int {
	n := 0
	for _, r := range s {
		n += int(r.hi-r.lo) + 1
	}
	return n
}

// endOfText stands for the next byte when there is none.
const endOfText = 256

// byteSet is a set of next bytes, endOfText included.
type byteSet [5]uint64

func anyByte() byteSet { return byteSet{1<<64 - 1, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1, 1} }

func (b *byteSet) add(c int)      { b[c>>6] |= 1 << (c & 63) }
func (b *byteSet) has(c int) bool { return b[c>>6]>>(c&63)&1 != 0 }

func (b byteSet) or(c byteSet) byteSet {
	return byteSet{b[0] | c[0], b[1] | c[1], b[2] | c[2], b[3] | c[3], b[4] | c[4]}
}

func (b byteSet) and(c byteSet) byteSet {
	return byteSet{b[0] & c[0], b[1] & c[1], b[2] & c[2], b[3] & c[3], b[4] & c[4]}
}

func (b byteSet) disjoint(c byteSet) bool { return b.and(c) == byteSet{} }

func (b byteSet) countASCII() int { return bits.OnesCount64(b[0]) + bits.OnesCount64(b[1]) }

// sole returns the only member of b if that is an ASCII byte, and otherwise -1.
func (b byteSet) sole() int {
	if b[2]|b[3]|b[4] != 0 || b.countASCII() != 1 {
		return -1
	}
	if b[0] != 0 {
		return bits.TrailingZeros64(b[0])
	}
	return 64 + bits.TrailingZeros64(b[1])
}

// reach says which characters beyond ASCII a class holds.
type reach uint8

const (
	reachNone reach = iota
	reachSome
	reachAll
)

// class is a set of characters, prepared for matching.
type class struct {
	// table holds the ASCII members. Its upper half is set only under reachAll, where a run
	// can be scanned without decoding.
	table [256]bool
	reach reach
	spans spans
	first byteSet // the bytes that a member can start with
	sieve *sieve  // if not nil, speeds up runs
}

func newClass(s spans) *class {
	c := &class{spans: s}
	for _, r := range s {
		for b := r.lo; b <= min(r.hi, utf8.RuneSelf-1); b++ {
			c.table[b] = true
			c.first.add(int(b))
		}
		switch {
		case r.hi < utf8.RuneSelf:
		case r.lo <= utf8.RuneSelf && r.hi == unicode.MaxRune:
			c.reach = reachAll
			for b := utf8.RuneSelf; b < len(c.table); b++ {
				c.table[b] = true
			}
		default:
			c.reach = reachSome
			for b := leadByte(max(r.lo, utf8.RuneSelf)); b <= leadByte(r.hi); b++ {
				c.first.add(b)
			}
		}
	}
	if s.has(utf8.RuneError) { // any stray byte reads as this character
		c.first[2], c.first[3] = 1<<64-1, 1<<64-1
	}
	c.sieve = newSieve(c)
	return c
}

func leadByte(r rune) int {
	switch {
	case r < 0x800:
		return 0xC0 | int(r>>6)
	case r < 0x10000:
		return 0xE0 | int(r>>12)
	}
	return 0xF0 | int(r>>18)
}

// width returns the length of the character at s[pos] if it is a member, and otherwise 0.
func (c *class) width(s string, pos int) int {
	if pos >= len(s) {
		return 0
	}
	if b := s[pos]; b < utf8.RuneSelf {
		if c.table[b] {
			return 1
		}
		return 0
	}
	if c.reach == reachNone {
		return 0
	}
	if r, w := utf8.DecodeRuneInString(s[pos:]); c.reach == reachAll || c.spans.has(r) {
		return w
	}
	return 0
}

// precedes reports whether the character before pos is a member.
func (c *class) precedes(s string, pos int) bool {
	if pos == 0 {
		return false
	}
	if b := s[pos-1]; b < utf8.RuneSelf || c.reach != reachSome {
		return c.table[b]
	}
	r, _ := utf8.DecodeLastRuneInString(s[:pos])
	return c.spans.has(r)
}

// atBoundary reports whether pos lies between two characters.
func atBoundary(s string, pos int) bool {
	return pos >= len(s) || utf8.RuneStart(s[pos]) || !insideRune(s, pos)
}

func insideRune(s string, pos int) bool {
	for p := pos - 1; p >= 0 && p > pos-utf8.UTFMax; p-- {
		if utf8.RuneStart(s[p]) {
			_, w := utf8.DecodeRuneInString(s[p:])
			return p+w > pos
		}
	}
	return false
}

// charAfter returns the position one character after pos; past the end, one byte after.
func charAfter(s string, pos int) int {
	if pos >= len(s) || s[pos] < utf8.RuneSelf {
		return pos + 1
	}
	_, w := utf8.DecodeRuneInString(s[pos:])
	return pos + w
}

// charBefore returns the position one character before pos, or -1 at the start.
func charBefore(s string, pos int) int {
	_, w := utf8.DecodeLastRuneInString(s[:pos])
	return pos - max(w, 1)
}

// nextByte returns s[pos], or endOfText.
func nextByte(s string, pos int) int {
	if uint(pos) < uint(len(s)) {
		return int(s[pos])
	}
	return endOfText
}
