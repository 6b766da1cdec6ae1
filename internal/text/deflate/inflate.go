package deflate

import (
	"encoding/binary"
	"errors"
	"io"
)

var errCorrupt = errors.New("the compressed data is corrupt")

const (
	// windowBytes holds the text that repeats may refer to, and what is unpacked in one step after it.
	windowBytes = 128 << 10
	// A repeat is copied in pieces, of which the last may reach past its end.
	piece = 16
	// windowFull leaves room for a few more bytes and a repeat.
	windowFull = windowBytes - 2*maxLength
	// wordBytes is how much input is loaded at once.
	wordBytes = 8
)

// inflater unpacks blocks into its window, a step at a time.
type inflater struct {
	src []byte
	// at is the place in src of the next bit. It passes the end only in input that is cut short, which
	// is read as if zeros followed.
	at uint64

	window [windowBytes + piece]byte
	end    uint // of the text in window

	inBlock, lastBlock  bool
	stored              int // the bytes left of a stored block, or -1 in any other
	literals, distances table
	fixed               bool // the tables are those of a fixed block
}

func (f *inflater) reset(src []byte) {
	f.src, f.at, f.end = src, 0, 0
	f.inBlock, f.lastBlock = false, false
}

func (f *inflater) done() bool { return f.lastBlock && !f.inBlock }

// rest returns the input from the next whole byte on.
func (f *inflater) rest() []byte { return f.src[min((f.at+7)/8, uint64(len(f.src))):] }

// step returns more text, which is valid until the next step.
func (f *inflater) step() (text []byte, err error) {
	if f.end >= windowFull {
		f.end = uint(copy(f.window[:], f.window[f.end-maxDistance:f.end]))
	}
	start := f.end
	for err == nil && !f.done() && f.end < windowFull {
		switch {
		case !f.inBlock:
			err = f.beginBlock()
		case f.stored >= 0:
			err = f.copyStored()
		default:
			err = f.decodeSome()
		}
		if f.at > 8*uint64(len(f.src)) {
			return nil, io.ErrUnexpectedEOF
		}
	}
	return f.window[start:f.end], err
}

// peek returns the next 57 bits or more.
func (f *inflater) peek() uint64 {
	rest := f.src[min(f.at/8, uint64(len(f.src))):]
	if len(rest) < wordBytes {
		var padded [wordBytes]byte
		copy(padded[:], rest)
		rest = padded[:]
	}
	return binary.LittleEndian.Uint64(rest) >> (f.at % 8)
}

func (f *inflater) take(bits uint) int {
	n := f.peek() & (1<<bits - 1)
	f.at += uint64(bits)
	return int(n)
}

func (f *inflater) beginBlock() error {
	f.lastBlock, f.inBlock, f.stored = f.take(1) == 1, true, -1
	switch f.take(2) {
	case blockStored:
		f.at = (f.at + 7) &^ 7
		f.stored = f.take(16)
		if f.take(16) == f.stored^0xffff {
			return nil
		}
	case blockFixed:
		if f.fixed {
			return nil
		}
		f.fixed = true
		return f.buildTables(fixedLengths(), literalSymbols+2)
	case blockDynamic:
		f.fixed = false
		return f.readCodes()
	}
	return errCorrupt
}

// codeLengths has room for those of both alphabets, one after the other.
type codeLengths = [literalSymbols + 2 + distanceSymbols + 2]uint8

func fixedLengths() []uint8 {
	var lengths codeLengths
	symbol := 0
	for _, run := range [][2]int{{144, 8}, {256, 9}, {280, 7}, {288, 8}, {len(lengths), 5}} {
		for ; symbol < run[0]; symbol++ {
			lengths[symbol] = uint8(run[1])
		}
	}
	return lengths[:]
}

func (f *inflater) buildTables(lengths []uint8, literals int) error {
	if f.literals.build(lengths[:literals], literalEntry) && f.distances.build(lengths[literals:], distanceEntry) {
		return nil
	}
	return errCorrupt
}

func (f *inflater) readCodes() error {
	literals := firstLength + f.take(5)
	distances := 1 + f.take(5)
	var headerLengths [headerSymbols]uint8
	for i := range 4 + f.take(4) {
		headerLengths[headerOrder[i]] = uint8(f.take(3))
	}
	header := &f.distances // which is not needed yet
	if literals > literalSymbols || distances > distanceSymbols || !header.build(headerLengths[:], literalEntry) {
		return errCorrupt
	}
	var room codeLengths
	lengths := room[:0]
	for len(lengths) < literals+distances {
		e := header.find(f.peek())
		f.at += uint64(e.codeBits())
		length, times := uint8(e.value()), 1
		switch {
		case e == 0, length == repeatLast && len(lengths) == 0:
			return errCorrupt
		case length == repeatLast:
			length, times = lengths[len(lengths)-1], 3+f.take(2)
		case length == fewZeros:
			length, times = 0, 3+f.take(3)
		case length == manyZeros:
			length, times = 0, 11+f.take(7)
		}
		if len(lengths)+times > literals+distances {
			return errCorrupt
		}
		for range times {
			lengths = append(lengths, length)
		}
	}
	return f.buildTables(lengths, literals)
}

func (f *inflater) copyStored() error {
	rest := f.rest()
	if len(rest) < f.stored {
		return io.ErrUnexpectedEOF
	}
	n := copy(f.window[f.end:windowFull], rest[:f.stored])
	f.at += 8 * uint64(n)
	f.end += uint(n)
	f.stored -= n
	f.inBlock = f.stored > 0
	return nil
}

// decodeSome decodes at least one symbol. The last bytes of the input are decoded from a padded copy.
func (f *inflater) decodeSome() (err error) {
	src, skipped := f.src[f.at/8:], f.at&^7
	if len(src) < wordBytes {
		var padded [2 * wordBytes]byte
		copy(padded[:], src)
		src = padded[:]
	}
	f.at, f.end, err = f.decode(src, f.at%8, f.end)
	f.at += skipped
	return err
}

// decode goes on from the bit at and the window's end until the block ends, the window is full, or
// less than a word of src is left. It returns where it has got to in both. One word always holds a
// length and a distance with their extra bits.
func (f *inflater) decode(src []byte, at uint64, end uint) (uint64, uint, error) {
	for {
		if vector {
			at, end = decodeVector(f, src, at, end)
		}
		if end >= windowFull || at/8+wordBytes > uint64(len(src)) {
			break
		}
		bits := binary.LittleEndian.Uint64(src[at/8:at/8+wordBytes]) >> (at % 8)
		e := f.literals.find(bits)
		bits >>= e.codeBits()
		at += uint64(e.codeBits())
		if e&isLiteral != 0 {
			f.window[end] = byte(e.value())
			end++
			for range 3 {
				e = f.literals.short[bits%(1<<tableBits)]
				if e&isLiteral == 0 {
					break
				}
				bits >>= e.codeBits()
				at += uint64(e.codeBits())
				f.window[end%windowBytes] = byte(e.value())
				end++
			}
			continue
		}
		if e&isEnd != 0 {
			f.inBlock = false
			break
		}
		length := e.value() + uint(bits)&(1<<e.extraBits()-1)
		bits >>= e.extraBits()
		d := f.distances.find(bits)
		distance := d.value() + uint(bits>>d.codeBits())&(1<<d.extraBits()-1)
		at += uint64(e.extraBits() + d.codeBits() + d.extraBits())
		if e&d&isRange == 0 || distance > end {
			return at, end, errCorrupt
		}
		to := end
		end += length
		if distance < piece {
			for ; to < end; to++ {
				f.window[to%windowBytes] = f.window[(to-distance)%windowBytes]
			}
			continue
		}
		for ; to < end; to += 4 * piece {
			f.copyPiece(to, distance)
			f.copyPiece(to+piece, distance)
			f.copyPiece(to+2*piece, distance)
			f.copyPiece(to+3*piece, distance)
		}
	}
	return at, end, nil
}

// copyPiece takes the remainders only so that the compiler leaves out its checks of the bounds.
func (f *inflater) copyPiece(to, distance uint) {
	*(*[piece]byte)(f.window[to%windowBytes:]) = [piece]byte(f.window[(to-distance)%windowBytes:])
}
