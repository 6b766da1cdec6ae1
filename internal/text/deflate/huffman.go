package deflate

import "slices"

// code is a sequence of up to 24 bits, in the order of sending, above a byte that says how many.
type code uint32

func (c code) bits() uint64 { return uint64(c >> 8) }
func (c code) length() uint { return uint(c & 63) }

// then returns the code with n more bits after it.
func (c code) then(bits, n int) code { return c + code(bits<<(8+c.length())+n) }

// buildCode gives each symbol that has a count a code of at most limit bits, and the others none. It
// gives at least two, since not every reader takes fewer.
func buildCode(codes []code, counts []uint32, limit int) {
	const symbolBits = 9
	var room [literalSymbols]uint32
	rarestFirst := room[:0]
	for symbol, count := range counts {
		if count > 0 {
			rarestFirst = append(rarestFirst, count<<symbolBits|uint32(symbol))
		}
	}
	for symbol := 0; len(rarestFirst) < 2; symbol++ {
		if counts[symbol] == 0 {
			rarestFirst = append(rarestFirst, uint32(symbol))
		}
	}
	slices.Sort(rarestFirst)
	var weights [2 * literalSymbols]uint32
	for i, leaf := range rarestFirst {
		weights[i] = leaf >> symbolBits
	}
	perLength := countLengths(weights[:2*len(rarestFirst)-1], limit)

	clear(codes)
	for n := limit; n > 0; n-- {
		for _, leaf := range rarestFirst[:perLength[n]] {
			codes[leaf%(1<<symbolBits)] = code(n)
		}
		rarestFirst = rarestFirst[perLength[n]:]
	}
	var next [maxCodeBits + 1]int
	for n := 1; n < limit; n++ {
		next[n+1] = 2 * (next[n] + perLength[n])
	}
	for symbol, n := range codes {
		if n > 0 {
			codes[symbol] |= code(reversed(next[n], int(n))) << 8
			next[n]++
		}
	}
}

// countLengths builds Huffman's tree, and returns how many leaves it has at each depth. The first half
// of weights are those of the leaves, in rising order, and the rest is room for the other nodes.
func countLengths(weights []uint32, limit int) (perLength [maxCodeBits + 1]int) {
	leaves := (len(weights) + 1) / 2
	var parents, depths [2 * literalSymbols]uint16
	// The inner nodes are made in rising order too, so the lightest node heads one of two lists.
	leaf, inner := 0, leaves
	for node := leaves; node < len(weights); node++ {
		for range 2 {
			child := inner
			if leaf < leaves && (inner == node || weights[leaf] <= weights[inner]) {
				child = leaf
				leaf++
			} else {
				inner++
			}
			weights[node] += weights[child]
			parents[child] = uint16(node)
		}
	}
	for node := len(weights) - 2; node >= 0; node-- {
		depths[node] = depths[parents[node]] + 1
	}
	// Leaves that are too deep are lifted to the limit, which then has more of them than there are codes.
	excess := -1 << limit
	for _, depth := range depths[:leaves] {
		n := min(int(depth), limit)
		perLength[n]++
		excess += 1 << (limit - n)
	}
	// Each step moves a leaf down by one, and makes one of those at the limit its sibling.
	for ; excess > 0; excess-- {
		n := limit - 1
		for perLength[n] == 0 {
			n--
		}
		perLength[n]--
		perLength[n+1] += 2
		perLength[limit]--
	}
	return perLength
}
