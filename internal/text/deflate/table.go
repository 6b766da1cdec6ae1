package deflate

// tableBits is the longest code that one look-up decodes.
const tableBits = 10

// entry says what a code means: its own length in the low byte, then the number of extra bits in four
// bits, its kind in four, and its value in the rest. The zero entry is no code.
type entry uint32

const (
	isLiteral entry = 1 << (12 + iota)
	isRange         // a length or a distance
	isEnd
)

func (e entry) codeBits() uint  { return uint(e & 63) }
func (e entry) extraBits() uint { return uint(e >> 8 & 15) }
func (e entry) value() uint     { return uint(e >> 16) }

func rangeEntry(first, extraBits int) entry { return entry(first<<16|extraBits<<8) | isRange }

// literalEntry gives no kind to the two symbols that have a code in a fixed block but no meaning.
func literalEntry(symbol int) entry {
	switch {
	case symbol < endOfBlock:
		return entry(symbol<<16) | isLiteral
	case symbol == endOfBlock:
		return isEnd
	case symbol < literalSymbols:
		return rangeEntry(lengthRange(symbol))
	}
	return 0
}

func distanceEntry(symbol int) entry {
	if symbol < distanceSymbols {
		return rangeEntry(distanceRange(symbol))
	}
	return 0
}

// table decodes one Huffman code.
type table struct {
	// short has the entry for each value of the next bits, or zero if their code is longer.
	short [1 << tableBits]entry
	// sorted has the entries in the order of their codes, and counts how many have each length.
	sorted [literalSymbols + 2]entry
	counts [maxCodeBits + 1]int
}

// build reports false if the lengths are those of no code. As in zlib, a code may leave sequences of
// bits unused only if it has no symbol, or one of a single bit.
func (t *table) build(lengths []uint8, meaning func(symbol int) entry) bool {
	clear(t.counts[:])
	for _, n := range lengths {
		t.counts[n]++
	}
	var next [maxCodeBits + 1]int
	used, unused := 0, 1
	for n := 1; n <= maxCodeBits; n++ {
		next[n] = used
		used += t.counts[n]
		unused = 2*unused - t.counts[n]
	}
	if unused < 0 || unused > 0 && used != t.counts[1] {
		return false
	}
	for symbol, n := range lengths {
		if n > 0 {
			t.sorted[next[n]] = meaning(symbol) | entry(n)
			next[n]++
		}
	}
	// The table for codes of n bits starts as two copies of the one for a bit less.
	t.short[0] = 0
	code, rest := 0, t.sorted[:]
	for n := 1; n <= tableBits; n++ {
		copy(t.short[1<<(n-1):], t.short[:1<<(n-1)])
		for _, e := range rest[:t.counts[n]] {
			t.short[reversed(code, n)] = e
			code++
		}
		code, rest = 2*code, rest[t.counts[n]:]
	}
	return true
}

// find returns the entry of the code that the bits start with.
func (t *table) find(bits uint64) entry {
	if e := t.short[bits%(1<<tableBits)]; e != 0 {
		return e
	}
	// place is that of the code among those of n bits, and skipped counts the shorter ones.
	place, skipped := 0, 0
	for _, count := range t.counts[1:] {
		place = 2*place + int(bits&1)
		if place < count {
			return t.sorted[skipped+place]
		}
		place -= count
		skipped += count
		bits >>= 1
	}
	return 0
}
