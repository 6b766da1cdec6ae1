// Package charset turns text in the encodings that Ruby names into UTF-8. The conversions are those
// of golang.org/x/text.
package charset

import (
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
)

// Mark is the byte order mark, as UTF-8 writes it.
const Mark = "\uFEFF"

// MaxMark is the length of the longest byte order mark.
const MaxMark = 4

// Charset is an encoding. It is safe for concurrent use, and the zero Charset is UTF-8.
type Charset struct {
	// encoding is nil for UTF-8, which needs no conversion.
	encoding encoding.Encoding
	// unit is the size of a code unit, where that is more than a byte.
	unit int
	// keepsASCII says that text made of ASCII bytes needs no conversion.
	keepsASCII bool
	// binary says that the bytes are not text, so they never start with a byte order mark.
	binary bool
	// littleEndian is set for UTF-16 and UTF-32, whose names leave the byte order to the mark.
	littleEndian *Charset
}

// IsUTF8 reports whether valid text needs no conversion.
func (c Charset) IsUTF8() bool { return c.encoding == nil }

// IsBinary reports whether the charset says that its bytes are not text.
func (c Charset) IsBinary() bool { return c.binary }

// Unit returns the size of a code unit in bytes: a character starts only at a multiple of it.
func (c Charset) Unit() int { return max(c.unit, 1) }

// Decode returns raw as valid UTF-8, and whether all of it could be read. As in Logstash, invalid
// UTF-8 is escaped whole, as by Ruby's inspect, and in other charsets what cannot be read becomes
// U+FFFD. The result may point into raw or come from a, which may be nil.
func (c Charset) Decode(a *event.Arena, raw string) (text string, ok bool) {
	if c.IsUTF8() && utf8.ValidString(raw) || c.keepsASCII && isASCII(raw) {
		return raw, true
	}
	if c.IsUTF8() {
		return escape(a, raw), false
	}
	c = c.InOrderOf(raw)
	text, err := c.encoding.NewDecoder().String(raw)
	if err != nil {
		return escape(a, raw), false
	}
	// A U+FFFD is damage, unless the sender wrote it.
	return text, !strings.ContainsRune(text, utf8.RuneError) || c.Encode(text) == raw
}

func escape(a *event.Arena, raw string) string {
	var scratch [1024]byte
	return a.Text(eventops.AppendEscaped(scratch[:0], raw))
}

func isASCII(s string) bool {
	var bits byte
	for i := range len(s) {
		bits |= s[i]
	}
	return bits < utf8.RuneSelf
}

// Encode returns text as this charset writes it, or unchanged if the charset cannot.
func (c Charset) Encode(text string) string {
	if c.IsUTF8() {
		return text
	}
	raw, err := c.encoding.NewEncoder().String(text)
	if err != nil {
		return text
	}
	return raw
}

// Cut shortens raw, which is longer than limit bytes, without splitting a character.
func (c Charset) Cut(raw string, limit int) string {
	if c.IsUTF8() {
		n := limit
		for n > 0 && n > limit-(utf8.UTFMax-1) && !utf8.RuneStart(raw[n]) {
			n--
		}
		return raw[:n]
	}
	// A decoder that expects more bytes stops before a character that is not whole.
	decoder := c.encoding.NewDecoder()
	rest := []byte(raw[:limit])
	discarded := make([]byte, 4096)
	for {
		_, n, err := decoder.Transform(discarded, rest, false)
		rest = rest[n:]
		if !errors.Is(err, transform.ErrShortDst) {
			return raw[:limit-len(rest)]
		}
	}
}

// InOrderOf returns c in the byte order of the text that starts with head. That changes only a
// charset whose name gives no order.
func (c Charset) InOrderOf(head string) Charset {
	if c.littleEndian != nil && strings.HasPrefix(head, c.littleEndian.Encode(Mark)) {
		return *c.littleEndian
	}
	return c
}

// OfFile returns the charset of a file that starts with head, and the length of its byte order
// mark. A mark of UTF-8 or UTF-16 overrides c, unless c is binary or UTF-32.
//
// Callers need the charset itself, and not only a decoder, because they split lines and count
// offsets in the file's own bytes.
func (c Charset) OfFile(head string) (found Charset, mark int) {
	if c.binary || c.unit == 4 {
		return c.InOrderOf(head), 0
	}
	head = head[:min(len(head), MaxMark)]
	// With no room for output, the library reads the mark and nothing else.
	_, mark, _ = unicode.BOMOverride(transform.Nop).Transform(nil, []byte(head), true)
	switch mark {
	case 0:
		return c, 0
	case len(Mark):
		return Charset{}, mark
	default:
		return utf16.InOrderOf(head), mark
	}
}
