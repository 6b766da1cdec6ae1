package regex

import (
	"math/bits"
	"strings"
)

const lowBits, highBits = 0x0101010101010101, 0x8080808080808080

// sieve finds, eight bytes at a time, the bytes that are below a limit or equal to one of two
// others. That covers what ends \S+, [^"\\]* and their like. Each field is a byte, repeated.
type sieve struct{ below, a, b uint64 }

// newSieve returns a sieve that catches every non-member of c, or nil if there is none that
// would let most text through.
func newSieve(c *class) *sieve {
	if c.reach != reachAll {
		return nil
	}
	var below uint64
	var others []uint64
	for b, member := range c.table {
		if !member && b <= ' ' {
			below = uint64(b + 1)
		} else if !member {
			others = append(others, uint64(b))
		}
	}
	if len(others) > 2 {
		return nil
	}
	others = append(others, 0, 0)
	return &sieve{below * lowBits, others[0] * lowBits, others[1] * lowBits}
}

// runOf returns an opSpan that takes any number of members of c.
func runOf(c *class) inst {
	in := inst{op: opSpan, class: c, y: unbounded, stop: noStop}
	if c.reach == reachAll {
		if outside := (byteSet{^c.first[0], ^c.first[1]}); outside == (byteSet{}) {
			in.stop = neverStop
		} else if b := outside.sole(); b >= 0 {
			in.stop = uint8(b)
		}
	}
	return in
}

// scan returns the end of the run of in's class that starts at pos, whatever its length.
func (in *inst) scan(s string, pos int) int {
	switch in.stop {
	case neverStop:
		return len(s)
	case noStop:
	default:
		if i := strings.IndexByte(s[pos:], in.stop); i >= 0 {
			return pos + i
		}
		return len(s)
	}
	c := in.class
	for v := c.sieve; v != nil && pos+8 <= len(s); {
		t := s[pos : pos+8]
		w := uint64(t[0]) | uint64(t[1])<<8 | uint64(t[2])<<16 | uint64(t[3])<<24 |
			uint64(t[4])<<32 | uint64(t[5])<<40 | uint64(t[6])<<48 | uint64(t[7])<<56
		// All three comparands are ASCII, so only ASCII bytes can be hits.
		hits := ((w - v.below) | ((w ^ v.a) - lowBits) | ((w ^ v.b) - lowBits)) &^ w & highBits
		if hits == 0 {
			pos += 8
			continue
		}
		if pos += bits.TrailingZeros64(hits) / 8; !c.table[s[pos]] {
			return pos
		}
		pos++
	}
	for {
		for uint(pos) < uint(len(s)) && c.table[s[pos]] {
			pos++
		}
		if c.reach != reachSome {
			return pos
		}
		w := c.width(s, pos)
		if w == 0 {
			return pos
		}
		pos += w
	}
}
