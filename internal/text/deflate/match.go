package deflate

import (
	"encoding/binary"
	"math/bits"
)

// token is a byte or a repeat. Its low 9 bits are the byte, or lengthBias plus the length. The next 5
// are 1 plus the symbol of the distance, or 0 for a byte, and the rest are the distance's extra bits.
type token uint32

const (
	lengthBias    = 256 - minLength
	distanceShift = 9
	extraShift    = 14
)

func repeatToken(length, distance int) token {
	d := uint32(distance - 1)
	extraBits := uint32(bits.Len32(d|2) - 2)
	symbol := 2*extraBits + d>>(extraBits%32)
	return token(uint32(length+lengthBias) | (symbol+1)<<distanceShift | d&(1<<(extraBits%32)-1)<<extraShift)
}

const (
	hashBits = 14
	// hashFactor ends in a zero byte, so that a hash covers seven bytes. In logs, shorter repeats save little,
	// and they hide longer ones.
	hashFactor = 0x79b185ebca87a100
	// blockTokens ends a block, so that the codes follow a change in the text.
	blockTokens = 16 << 10
	// The search skips one more byte for every 1<<patienceBits that have had no repeat, up to maxSkip.
	patienceBits, maxSkip = 5, 31
	// margin is the bytes at the end of the text where no repeat starts, so that words can be loaded.
	margin = maxSkip + 2*wordBytes
	// vectorMargin is that of searchVector, which compares 64 bytes at a time.
	vectorMargin = maxLength + 64
)

// matcher finds repeats greedily, with one candidate for each place.
type matcher struct {
	// seen has the low bits of the last place at which each hash was seen.
	seen   [1 << hashBits]uint16
	tokens [blockTokens + 2*margin]token
	count  int // of the tokens
	// at is the place in the text that the tokens reach. From unmatched on, they are single bytes.
	at, unmatched int
}

func load(src []byte, at int) uint64 { return binary.LittleEndian.Uint64(src[at : at+wordBytes]) }

func hash(word uint64) uint64 { return word * hashFactor >> (64 - hashBits) }

// block returns the tokens of the block that starts in src at the given place, and where it ends.
// The blocks of a text must be asked for in order.
func (m *matcher) block(src []byte, start int) (_ []token, end int) {
	m.count, m.at, m.unmatched = 0, start, start
	if start == 0 && len(src) > 0 {
		clear(m.seen[:])
		m.addBytes(src, 1) // nothing comes before the first
	}
	if vector {
		searchVector(m, src, len(src)-vectorMargin)
	}
	m.search(src)
	if left := len(src) - m.at; left <= margin {
		m.addBytes(src, left)
	}
	return m.tokens[:m.count], m.at
}

func (m *matcher) addBytes(src []byte, n int) {
	for i, c := range src[m.at:][:n] {
		m.tokens[m.count+i] = token(c)
	}
	m.count += n
	m.at += n
}

func (m *matcher) search(src []byte) {
	for m.at < len(src)-margin && m.count < blockTokens {
		at := m.at
		word := load(src, at)
		slot := &m.seen[hash(word)]
		// A place that is too far back turns into a nearer one, which is as good a guess as none.
		distance := int((uint16(at)-*slot-1)%maxDistance) + 1
		*slot = uint16(at)
		if uint32(word) != uint32(load(src, at-distance)) {
			m.addBytes(src, 1+min((at+1-m.unmatched)>>patienceBits, maxSkip))
			continue
		}
		if at-distance >= wordBytes { // the repeat may have begun up to 7 bytes earlier
			differ := load(src, at-wordBytes) ^ load(src, at-distance-wordBytes)
			back := min(bits.LeadingZeros64(differ|1)/8, at-m.unmatched)
			m.count -= back
			at -= back
		}
		length := commonPrefix(src[at:min(at+maxLength, len(src)-wordBytes)], src[at-distance:])
		m.tokens[m.count] = repeatToken(length, distance)
		m.count++
		at += length
		m.at, m.unmatched = at, at
		m.seen[hash(load(src, at-2))] = uint16(at - 2)
	}
}

// commonPrefix returns how many bytes of a are the same in b, which is no shorter.
func commonPrefix(a, b []byte) (n int) {
	for ; n+wordBytes <= len(a); n += wordBytes {
		if differ := load(a, n) ^ load(b, n); differ != 0 {
			return n + bits.TrailingZeros64(differ)/8
		}
	}
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}
