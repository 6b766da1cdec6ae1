// Package deflate packs and unpacks the format of RFC 1951, inside gzip or zlib, for messages that
// are wholly in memory. It is made for logs, in which most bytes belong to long repeats. On those it is
// faster than github.com/klauspost/compress, as the benchmarks here show. That library remains the one
// for streams and for higher levels of compression.
package deflate

import "math/bits"

const (
	minLength, maxLength = 3, 258
	maxDistance          = 32 << 10
	maxCodeBits          = 15

	// The first alphabet has the bytes, the end of a block, and then the lengths of repeats.
	endOfBlock      = 256
	firstLength     = 257
	literalSymbols  = 286
	distanceSymbols = 30

	// The third alphabet spells the lengths of the codes of the other two.
	headerSymbols = 19
	repeatLast    = 16
	fewZeros      = 17
	manyZeros     = 18
	// headerOrder is the order in which a block gives the lengths of that alphabet's own codes.
	headerOrder = "\x10\x11\x12\x00\x08\x07\x09\x06\x0a\x05\x0b\x04\x0c\x03\x0d\x02\x0e\x01\x0f"
)

// The kinds of block.
const (
	blockStored = iota
	blockFixed
	blockDynamic
)

// lengthRange returns the first length that a symbol stands for, and how many bits are added to it.
func lengthRange(symbol int) (first, extraBits int) {
	n := symbol - firstLength
	switch {
	case n < 4:
		return minLength + n, 0
	case symbol == literalSymbols-1:
		return maxLength, 0
	}
	extraBits = n/4 - 1
	return minLength + (4+n%4)<<extraBits, extraBits
}

// distanceRange is lengthRange for a distance.
func distanceRange(symbol int) (first, extraBits int) {
	if symbol < 2 {
		return 1 + symbol, 0
	}
	extraBits = symbol/2 - 1
	return 1 + (2+symbol%2)<<extraBits, extraBits
}

// reversed returns a code of n bits in the order in which they are sent.
func reversed(code, n int) uint16 { return bits.Reverse16(uint16(code)) >> (16 - n) }
