package otlp

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"
)

// Protobuf's wire types. Every field that is written here has a number below 16, and so a tag of one byte.
const wireVarint, wireFixed64, wireBytes, wireFixed32 = 0, 1, 2, 5

func appendVarint(dst []byte, field byte, n uint64) []byte {
	return binary.AppendUvarint(append(dst, field<<3|wireVarint), n)
}

func appendFixed64(dst []byte, field byte, n uint64) []byte {
	return binary.LittleEndian.AppendUint64(append(dst, field<<3|wireFixed64), n)
}

func appendFixed32(dst []byte, field byte, n uint32) []byte {
	return binary.LittleEndian.AppendUint32(append(dst, field<<3|wireFixed32), n)
}

// appendString replaces what is not UTF-8, for which a strict receiver would refuse the whole request.
func appendString(dst []byte, field byte, text string) []byte {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	dst = binary.AppendUvarint(append(dst, field<<3|wireBytes), uint64(len(text)))
	return append(dst, text...)
}

// appendIfAny is appendString that leaves out empty text.
func appendIfAny(dst []byte, field byte, text string) []byte {
	if text == "" {
		return dst
	}
	return appendString(dst, field, text)
}

// begin starts a field whose length is not known yet, and returns where its content starts.
func begin(dst []byte, field byte) (out []byte, start int) {
	return append(dst, field<<3|wireBytes, 0), len(dst) + 2
}

// end writes the length of the field whose content is dst[start:].
func end(dst []byte, start int) []byte {
	if len(dst)-start < 0x80 {
		dst[start-1] = byte(len(dst) - start)
		return dst
	}
	return endLong(dst, start)
}

// endLong moves the content to make room for a length of several bytes.
func endLong(dst []byte, start int) []byte {
	var room [binary.MaxVarintLen64]byte
	size := len(dst) - start
	length := binary.AppendUvarint(room[:0], uint64(size))
	dst = append(dst, length[1:]...)
	copy(dst[start-1+len(length):], dst[start:start+size])
	copy(dst[start-1:], length)
	return dst
}
