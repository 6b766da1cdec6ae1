package store

import (
	"encoding/binary"
	"hash/crc32"
)

// Frame is one checksummed record of a file. Its owner decides what the fields mean, and may
// leave at zero those that it does not need.
type Frame struct {
	// Version is that of the owner's format. An owner refuses one that it does not know.
	Version uint8
	// Kind tells the owner's sorts of payload apart.
	Kind uint8
	// Seq numbers the first of the Count things in the payload.
	Seq   uint64
	Count uint32
	// Time is in nanoseconds since 1970.
	Time    int64
	Payload []byte
}

// HeaderSize is what a frame takes besides its payload. Numbers are little-endian, and the
// checksums are CRC-32C.
//
//	 0 magic      4 version   5 kind   6 count   10 seq   18 time   26 payload length
//	34 payload checksum      38 checksum of the bytes before it, starting from the salt
const HeaderSize = 42

// magic is not valid UTF-8, so it is rare in events.
const magic = "\xf5SLQ"

func checksum(start uint32, data []byte) uint32 {
	return crc32.Update(start, crc32.MakeTable(crc32.Castagnoli), data)
}

// AppendFrame appends f. Only a reader with the same salt accepts it. A file whose payloads hold
// users' bytes should have a random salt, kept in its name: a reader that searches past damage
// then cannot mistake part of an event for a frame. Any other file can use 0.
func AppendFrame(dst []byte, salt uint32, f Frame) []byte {
	return append(AppendHeader(dst, salt, f), f.Payload...)
}

// AppendHeader is AppendFrame for a caller that writes the payload itself.
func AppendHeader(dst []byte, salt uint32, f Frame) []byte {
	start := len(dst)
	dst = append(append(dst, magic...), f.Version, f.Kind)
	dst = binary.LittleEndian.AppendUint32(dst, f.Count)
	dst = binary.LittleEndian.AppendUint64(dst, f.Seq)
	dst = binary.LittleEndian.AppendUint64(dst, uint64(f.Time))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(len(f.Payload)))
	dst = binary.LittleEndian.AppendUint32(dst, checksum(0, f.Payload))
	return binary.LittleEndian.AppendUint32(dst, checksum(salt, dst[start:]))
}

// ParseFrame returns the frame that data starts with, and whether a whole, intact one is there.
// The payload points into data.
func ParseFrame(data []byte, salt uint32) (Frame, bool) {
	h, ok := parseHeader(data, salt)
	if !ok || h.length > uint64(len(data)-HeaderSize) {
		return Frame{}, false
	}
	h.Payload = data[HeaderSize:][:h.length:h.length]
	if checksum(0, h.Payload) != h.sum {
		return Frame{}, false
	}
	return h.Frame, true
}

type header struct {
	Frame
	length uint64
	sum    uint32
}

func parseHeader(data []byte, salt uint32) (header, bool) {
	le := binary.LittleEndian
	if len(data) < HeaderSize || string(data[:len(magic)]) != magic || checksum(salt, data[:38]) != le.Uint32(data[38:]) {
		return header{}, false
	}
	return header{
		Frame:  Frame{Version: data[4], Kind: data[5], Count: le.Uint32(data[6:]), Seq: le.Uint64(data[10:]), Time: int64(le.Uint64(data[18:]))},
		length: le.Uint64(data[26:]), sum: le.Uint32(data[34:]),
	}, true
}
