package useragent

import (
	"math"
	"slices"
	"strings"
)

// symbols is how many kinds of byte a literalSet tells apart.
const symbols = 64

// longestLiteral is how much of a literal is looked for. More would seldom rule out another rule.
const longestLiteral = 16

// symbolOf gives a symbol to each ASCII letter, whatever its case, and to each digit and common
// sign. The rarer bytes share theirs, so a literal that has one may be found where it is not.
func symbolOf(c byte) byte {
	if c >= '`' {
		c -= 'a' - 'A'
	}
	return min(c-' ', symbols-1)
}

// literalSet finds many literals in one pass over a text, by the method of Aho and Corasick. It has
// a state for each prefix of a literal, and 0 is the empty one. It is read-only.
type literalSet struct {
	symbols [256]byte
	next    [][symbols]uint16
	// longest has, by state, the state of the longest literal that it ends with, or 0.
	longest []uint16
	// shorter has the same, leaving out the state's own whole text.
	shorter []uint16
}

// newLiteralSet takes literals that are not empty, and also returns the state of each. If there
// would be too many states, it looks for less of each literal.
func newLiteralSet(literals []string) (*literalSet, []uint16) {
	s := new(literalSet)
	for c := range s.symbols {
		s.symbols[c] = symbolOf(byte(c))
	}
	length := longestLiteral
	for countPrefixes(literals, length) > math.MaxUint16 {
		length /= 2
	}
	count := countPrefixes(literals, length)
	s.next, s.longest, s.shorter = make([][symbols]uint16, 1, count), make([]uint16, count), make([]uint16, count)
	states := make([]uint16, len(literals))
	for i, text := range literals {
		states[i] = s.add(text[:min(len(text), length)])
	}
	s.link()
	return s, states
}

// countPrefixes returns the most states that the first length bytes of the literals need. For a
// length of 2, that is at most 1 + symbols + symbols².
func countPrefixes(literals []string, length int) int {
	spelt := make([]string, len(literals))
	for i, text := range literals {
		var b strings.Builder
		for _, c := range []byte(text[:min(len(text), length)]) {
			b.WriteByte(symbolOf(c))
		}
		spelt[i] = b.String()
	}
	slices.Sort(spelt)
	count, previous := 1, ""
	for _, text := range spelt {
		shared := 0
		for shared < len(previous) && shared < len(text) && previous[shared] == text[shared] {
			shared++
		}
		count, previous = count+len(text)-shared, text
	}
	return count
}

func (s *literalSet) add(text string) (state uint16) {
	for _, c := range []byte(text) {
		symbol := symbolOf(c)
		if s.next[state][symbol] == 0 {
			s.next[state][symbol] = uint16(len(s.next))
			s.next = append(s.next, [symbols]uint16{})
		}
		state = s.next[state][symbol]
	}
	s.longest[state] = state
	return state
}

// link completes each state of the trie from that of its longest proper suffix, short ones first.
func (s *literalSet) link() {
	type prefix struct{ state, suffix uint16 }
	for queue := []prefix{{}}; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		s.shorter[p.state] = s.longest[p.suffix]
		if s.longest[p.state] == 0 {
			s.longest[p.state] = s.shorter[p.state]
		}
		row, suffix := &s.next[p.state], &s.next[p.suffix]
		for c := range row {
			switch {
			case row[c] == 0:
				row[c] = suffix[c]
			case p.state == 0:
				queue = append(queue, prefix{state: row[c]})
			default:
				queue = append(queue, prefix{row[c], suffix[c]})
			}
		}
	}
}

// scanPiece is the most bytes that one call of literalSet.scan takes.
const scanPiece = 256

// scan returns, in found, the longest literal that ends at each place in piece where one does.
// Each step has to wait for the last, so it reads two halves that overlap side by side, and it has
// no branch that depends on the text.
func (s *literalSet) scan(piece string, found *[scanPiece + longestLiteral]uint16) []uint16 {
	half := min((len(piece)+longestLiteral)/2, len(piece))
	front, back := piece[:half], piece[len(piece)-half:][:half]
	next, longest, n := s.next, s.longest, 0
	var a, b uint16
	for i := range half {
		a, b = next[a][s.symbols[front[i]]%symbols], next[b][s.symbols[back[i]]%symbols]
		first, second := longest[a], longest[b]
		found[n] = first
		n += nonZero(first)
		found[n] = second
		n += nonZero(second)
	}
	return found[:n]
}

// nonZero returns 1 unless x is 0.
func nonZero(x uint16) int { return (int(x) + math.MaxUint16) >> 16 }
