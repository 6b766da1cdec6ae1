package event

import "math/bits"

// plainPrefixGo returns how many leading bytes of s stand for themselves in a JSON string: ASCII
// other than control characters, quotes and backslashes. It tests eight bytes at a time.
func plainPrefixGo(s string) int {
	n := len(s)
	if n < 8 {
		return plainPrefixShort(s)
	}
	for i := 0; i < n-8; i += 8 {
		if m := specialBytes(load64(s[i:])); m != 0 {
			return i + bits.TrailingZeros64(m)/8
		}
	}
	return n - 8 + bits.TrailingZeros64(specialBytes(load64(s[n-8:])))/8
}

// escapeSlack is the room that escapeASCII needs in dst, besides twice the length of s.
const escapeSlack = 64

// escapeASCIIGo copies s to dst with a backslash before each quote and backslash. It stops at a
// control character or a byte that is not ASCII.
func escapeASCIIGo(dst []byte, s string) (written, read int) {
	for {
		n := copy(dst[written:], s[read:read+plainPrefixGo(s[read:])])
		written, read = written+n, read+n
		if read == len(s) || s[read] != '"' && s[read] != '\\' {
			return written, read
		}
		dst[written], dst[written+1] = '\\', s[read]
		written, read = written+2, read+1
	}
}

// What escapeFields may give in place of how much of a string it read.
const (
	wroteKey     = -1
	wroteNothing = -2
)

// fieldSlack is the room that escapeFields needs for a field, besides twice its text.
const fieldSlack = escapeSlack + 8

// escapeFieldsGo writes ,"key":"value" for each field until it meets a lack of room, a value that
// is no string, or text that escapeASCII stops at. It returns how many fields are whole, and how
// much of the next one's string it has read.
func escapeFieldsGo(dst []byte, fields []Field) (written, whole, read int) {
	for i := range fields {
		key, out, size := fields[i].Key, dst[written:], wroteKey
		s, isString := fields[i].Value.Str()
		if isString {
			size = len(s)
		}
		if len(out) < 2*(len(key)+size)+fieldSlack {
			return written, i, wroteNothing
		}
		out[0], out[1] = ',', '"'
		n, read := escapeASCIIGo(out[2:], key)
		if read < len(key) {
			return written, i, wroteNothing
		}
		*(*[3]byte)(out[n+2:]) = [3]byte{'"', ':', '"'}
		if !isString {
			return written + n + 4, i, wroteKey
		}
		body, read := escapeASCIIGo(out[n+5:], s)
		if written += n + 5 + body; read < len(s) {
			return written, i, read
		}
		dst[written] = '"'
		written++
	}
	return written, len(fields), wroteNothing
}

// unescapeASCIIGo undoes escapeASCIIGo, and needs escapeSlack more room than the length of s. It
// also stops at a bare quote, and at any other escape.
func unescapeASCIIGo(dst []byte, s string) (written, read int) {
	for {
		n := copy(dst[written:], s[read:read+plainPrefixGo(s[read:])])
		written, read = written+n, read+n
		if read+1 >= len(s) || s[read] != '\\' || s[read+1] != '"' && s[read+1] != '\\' {
			return written, read
		}
		dst[written] = s[read+1]
		written, read = written+1, read+2
	}
}

func plainPrefixShort(s string) int {
	for i := range len(s) {
		if c := s[i]; c-' ' >= 0x60 || c == '"' || c == '\\' {
			return i
		}
	}
	return len(s)
}

// These have the lowest and the highest bit of each of eight bytes.
const ones, tops = 0x0101010101010101, 0x8080808080808080

// specialBytes sets the top bit of the first byte of w that is not plain, and of none before it.
func specialBytes(w uint64) uint64 {
	return (w | (w - ' '*ones) | ((w ^ '"'*ones) - ones) | ((w ^ '\\'*ones) - ones)) & tops
}

func load64(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}
