package regex

import "unicode/utf8"

// alphabet gives one symbol to the characters that some code cannot tell apart, which keeps the
// rows of an automaton short.
type alphabet struct {
	symbols [utf8.RuneSelf]uint8
	wide    uint8 // the symbol of all characters beyond ASCII, and the highest
}

// alphabetOf also tells the members of each extra set from other bytes.
func alphabetOf(code []inst, extra ...byteSet) alphabet {
	sets := map[[2]uint64]bool{}
	literal := func(c byte) {
		var set byteSet
		set.add(int(c))
		sets[[2]uint64(set[:])] = true
	}
	for _, set := range extra {
		sets[[2]uint64(set[:])] = true
	}
	for _, in := range code {
		if in.class != nil {
			sets[[2]uint64(in.class.first[:])] = true
		} else if in.op == opByte {
			literal(byte(in.x))
		}
		for i := range len(in.text) {
			literal(in.text[i])
		}
	}
	a := alphabet{wide: 1}
	for set := range sets {
		a.split(set)
	}
	return a
}

// split divides each symbol into its bytes inside and outside the set.
func (a *alphabet) split(set [2]uint64) {
	var renumbered [2 * utf8.RuneSelf]uint8
	a.wide = 0
	for c, symbol := range a.symbols {
		part := &renumbered[2*int(symbol)+int(set[c>>6]>>(c&63)&1)]
		if *part == 0 {
			a.wide++
			*part = a.wide
		}
		a.symbols[c] = *part - 1
	}
}

// symbol returns the symbol of a character that starts with c.
func (a *alphabet) symbol(c byte) uint8 {
	if c < utf8.RuneSelf {
		return a.symbols[c]
	}
	return a.wide
}
