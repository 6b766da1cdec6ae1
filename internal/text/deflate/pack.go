package deflate

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"sync"
)

var matchers = sync.Pool{New: func() any { return new(matcher) }}

// AppendGzip appends src as one gzip member, about as small as other programs make it at level 1.
func AppendGzip(dst, src []byte) []byte {
	const noTimeFastestAnySystem = "\x00\x00\x00\x00\x00\x04\xff"
	m := matchers.Get().(*matcher)
	defer matchers.Put(m)
	w := bitWriter{out: append(dst, gzipMagic+noTimeFastestAnySystem...)}
	for start, last := 0, false; !last; {
		tokens, end := m.block(src, start)
		last = end == len(src)
		w.block(tokens, src[start:end], last)
		start = end
	}
	w.align()
	dst = binary.LittleEndian.AppendUint32(w.out, crc32.ChecksumIEEE(src))
	return binary.LittleEndian.AppendUint32(dst, uint32(len(src)))
}

// bitWriter appends bits, the lowest first. Between calls, fewer than 8 are pending.
type bitWriter struct {
	out     []byte
	pending uint64
	count   uint
}

func (w *bitWriter) put(bits uint64, n uint) {
	w.pending |= bits << w.count
	for w.count += n; w.count >= 8; w.count -= 8 {
		w.out = append(w.out, byte(w.pending))
		w.pending >>= 8
	}
}

func (w *bitWriter) putCode(c code) { w.put(c.bits(), c.length()) }

func (w *bitWriter) align() { w.put(0, -w.count%8) }

func (w *bitWriter) beginBlock(kind uint64, last bool) {
	if last {
		w.put(kind<<1|1, 3)
	} else {
		w.put(kind<<1, 3)
	}
}

// block writes the tokens with codes of their own, or else their text as it is, if that is shorter.
func (w *bitWriter) block(tokens []token, text []byte, last bool) {
	var b blockCodes
	bits := b.build(tokens)
	before := *w
	w.beginBlock(blockDynamic, last)
	w.putLengths(b.literals[:], b.distances())
	if len(text) <= math.MaxUint16 && len(text) < len(w.out)-len(before.out)+bits/8 {
		*w = before
		w.beginBlock(blockStored, last)
		w.align()
		w.put(uint64(len(text))|uint64(len(text)^0xffff)<<16, 32)
		w.out = append(w.out, text...)
		return
	}
	w.out = slices.Grow(w.out, bits/8+2*wordBytes)
	w.putTokens(tokens, &b)
	w.putCode(b.literals[endOfBlock])
}

const secondParts = 1 << (extraShift - distanceShift)

// blockCodes are the codes of one block.
type blockCodes struct {
	literals [literalSymbols]code
	// These are indexed by the two parts of a token. The code of a length includes its extra bits.
	first  [1 << distanceShift]code
	second [secondParts]code
	// secondBits is the length of a distance's code and its extra bits together.
	secondBits [secondParts]uint8
}

func (b *blockCodes) distances() []code { return b.second[1 : 1+distanceSymbols] }

// build chooses the codes, and returns the bits that the tokens take in them.
func (b *blockCodes) build(tokens []token) (bits int) {
	var firsts [len(b.first)]uint32
	// Four tallies in turn keep a run of bytes from waiting on one counter.
	var tallies [4][secondParts]uint32
	for i, t := range tokens {
		firsts[t%token(len(firsts))]++
		tallies[i&3][t>>distanceShift%secondParts]++
	}
	var seconds [secondParts]uint32
	for i := range seconds {
		seconds[i] = tallies[0][i] + tallies[1][i] + tallies[2][i] + tallies[3][i]
	}
	var symbols [literalSymbols]uint32
	copy(symbols[:endOfBlock], firsts[:])
	symbols[endOfBlock] = 1
	eachLength(func(length, symbol, _, _ int) { symbols[symbol] += firsts[lengthBias+length] })
	buildCode(b.literals[:], symbols[:], maxCodeBits)
	buildCode(b.distances(), seconds[1:1+distanceSymbols], maxCodeBits)

	copy(b.first[:endOfBlock], b.literals[:])
	eachLength(func(length, symbol, extra, extraBits int) {
		b.first[lengthBias+length] = b.literals[symbol].then(extra, extraBits)
	})
	for i, c := range b.first {
		bits += int(firsts[i]) * int(c.length())
	}
	for symbol, c := range b.distances() {
		_, extraBits := distanceRange(symbol)
		b.secondBits[1+symbol] = uint8(c.length()) + uint8(extraBits)
		bits += int(seconds[1+symbol]) * int(b.secondBits[1+symbol])
	}
	return bits
}

// eachLength visits every length of a repeat, with its symbol and extra bits.
func eachLength(visit func(length, symbol, extra, extraBits int)) {
	for symbol := firstLength; symbol < literalSymbols-1; symbol++ {
		first, extraBits := lengthRange(symbol)
		for extra := range min(1<<extraBits, maxLength-first) {
			visit(first+extra, symbol, extra, extraBits)
		}
	}
	visit(maxLength, literalSymbols-1, 0, 0)
}

// putTokens needs room in out for the tokens and a word more. It treats bytes and repeats alike, since
// the processor cannot predict which comes next.
func (w *bitWriter) putTokens(tokens []token, b *blockCodes) {
	if vector {
		putVector(w, tokens, b)
		return
	}
	out, at := w.out[:cap(w.out)], uint(len(w.out))
	pending, count := w.pending, w.count
	for _, t := range tokens {
		first := b.first[t%token(len(b.first))]
		part := t >> distanceShift % secondParts
		distance := b.second[part].bits() | uint64(t>>extraShift)<<b.second[part].length()
		pending |= (first.bits() | distance<<first.length()) << (count % 64)
		count += first.length() + uint(b.secondBits[part])
		binary.LittleEndian.PutUint64(out[at:at+wordBytes], pending)
		at += count / 8
		pending >>= count &^ 7 % 64
		count %= 8
	}
	w.out, w.pending, w.count = out[:at], pending, count
}

// putLengths writes the header of a dynamic block, which gives the length of each code.
func (w *bitWriter) putLengths(literals, distances []code) {
	type step struct{ symbol, extra, extraBits uint8 }
	var room [literalSymbols + distanceSymbols]step
	steps := room[:0]
	var counts [headerSymbols]uint32
	for _, codes := range [][]code{literals, distances} {
		for len(codes) > 0 {
			zeros := 0
			for zeros < min(len(codes), 138) && codes[zeros] == 0 {
				zeros++
			}
			s, covered := step{symbol: uint8(codes[0].length())}, 1
			if zeros >= 11 {
				s, covered = step{manyZeros, uint8(zeros - 11), 7}, zeros
			} else if zeros >= 3 {
				s, covered = step{fewZeros, uint8(zeros - 3), 3}, zeros
			}
			steps, codes = append(steps, s), codes[covered:]
			counts[s.symbol]++
		}
	}
	var header [headerSymbols]code
	buildCode(header[:], counts[:], 7)
	w.put(literalSymbols-firstLength, 5)
	w.put(distanceSymbols-1, 5)
	w.put(headerSymbols-4, 4)
	for _, symbol := range []byte(headerOrder) {
		w.put(uint64(header[symbol].length()), 3)
	}
	for _, s := range steps {
		w.putCode(header[s.symbol].then(int(s.extra), int(s.extraBits)))
	}
}
