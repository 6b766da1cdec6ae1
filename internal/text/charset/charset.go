// Package charset turns text in the encodings that Ruby names into UTF-8.
package charset

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
)

type form uint8

const (
	formUTF8 form = iota
	formUTF16
	formUTF32
	formASCII
	formBinary
	formTable    // one that reads ASCII as ASCII
	formNonASCII // EBCDIC, or one with shift sequences
)

// Charset is an encoding. It is safe for concurrent use, and the zero Charset is UTF-8.
type Charset struct {
	form      form
	bigEndian bool
	table     encoding.Encoding
}

// IsUTF8 reports whether valid text needs no conversion.
func (c Charset) IsUTF8() bool { return c.form == formUTF8 }

// Unit returns the size of a code unit in bytes: a character starts only at a multiple of it.
func (c Charset) Unit() int {
	switch c.form {
	case formUTF16:
		return 2
	case formUTF32:
		return 4
	}
	return 1
}

// Decode returns raw as valid UTF-8, and whether all of it could be read. As in Logstash, invalid
// UTF-8 is escaped whole, as by Ruby's inspect, and in other charsets what cannot be read becomes
// U+FFFD. The result points into raw or comes from a, which may be nil.
func (c Charset) Decode(a *event.Arena, raw string) (text string, ok bool) {
	var scratch [1024]byte
	switch c.form {
	case formUTF8:
		if utf8.ValidString(raw) {
			return raw, true
		}
		return a.Text(eventops.AppendEscaped(scratch[:0], raw)), false
	case formUTF16, formUTF32:
		out, ok := c.appendWide(scratch[:0], raw)
		return a.Text(out), ok
	}
	if c.form != formNonASCII && isASCII(raw) {
		return raw, true
	}
	if c.table == nil {
		return a.Text(appendASCII(scratch[:0], raw)), false
	}
	text, err := c.table.NewDecoder().String(raw)
	if err != nil {
		return a.Text(eventops.AppendEscaped(scratch[:0], raw)), false
	}
	return text, !strings.ContainsRune(text, utf8.RuneError)
}

func isASCII(s string) bool {
	var bits byte
	for i := range len(s) {
		bits |= s[i]
	}
	return bits < utf8.RuneSelf
}

func appendASCII(dst []byte, raw string) []byte {
	for i := range len(raw) {
		if raw[i] < utf8.RuneSelf {
			dst = append(dst, raw[i])
		} else {
			dst = utf8.AppendRune(dst, utf8.RuneError)
		}
	}
	return dst
}

// appendWide reads UTF-16 or UTF-32. Unlike x/text, it tells damage from a U+FFFD in the text.
func (c Charset) appendWide(dst []byte, raw string) (out []byte, ok bool) {
	size := c.Unit()
	for ok = true; len(raw) >= size; raw = raw[size:] {
		r := c.codeUnit(raw[:size])
		if size == 2 && utf16.IsSurrogate(r) && len(raw) >= 4 {
			if pair := utf16.DecodeRune(r, c.codeUnit(raw[2:4])); pair != utf8.RuneError {
				r, raw = pair, raw[2:]
			}
		}
		dst, ok = utf8.AppendRune(dst, r), ok && utf8.ValidRune(r)
	}
	if raw != "" {
		return utf8.AppendRune(dst, utf8.RuneError), false
	}
	return dst, ok
}

func (c Charset) codeUnit(unit string) (r rune) {
	for i := range len(unit) {
		r |= rune(unit[i]) << c.shift(i, len(unit))
	}
	return r
}

// shift returns the place, in bits, of byte i of a code unit.
func (c Charset) shift(i, size int) int {
	if c.bigEndian {
		return 8 * (size - 1 - i)
	}
	return 8 * i
}

// Encode returns a delimiter as this charset writes it, or unchanged if the charset cannot.
func (c Charset) Encode(text string) string {
	if c.table != nil {
		if raw, err := c.table.NewEncoder().String(text); err == nil {
			return raw
		}
	}
	size := c.Unit()
	if size == 1 {
		return text
	}
	var raw []byte
	for _, r := range text {
		units := []rune{r}
		if size == 2 && utf16.RuneLen(r) == 2 {
			high, low := utf16.EncodeRune(r)
			units = []rune{high, low}
		}
		for _, unit := range units {
			for i := range size {
				raw = append(raw, byte(unit>>c.shift(i, size)))
			}
		}
	}
	return string(raw)
}

// Cut shortens raw, which is longer than limit bytes, without splitting a Unicode character.
func (c Charset) Cut(raw string, limit int) string {
	n := limit - limit%c.Unit()
	switch c.form {
	case formUTF8:
		for n > 0 && n > limit-(utf8.UTFMax-1) && !utf8.RuneStart(raw[n]) {
			n--
		}
	case formUTF16:
		if n >= 2 && c.codeUnit(raw[n-2:n])&0xFC00 == 0xD800 {
			n -= 2
		}
	}
	return raw[:n]
}

// MaxMark is the length of the longest byte order mark.
const MaxMark = 4

var marks = [...]struct {
	bytes   string
	charset Charset
}{
	{"\xEF\xBB\xBF", Charset{}},
	{"\xFF\xFE\x00\x00", Charset{form: formUTF32}},
	{"\x00\x00\xFE\xFF", Charset{form: formUTF32, bigEndian: true}},
	{"\xFF\xFE", Charset{form: formUTF16}},
	{"\xFE\xFF", Charset{form: formUTF16, bigEndian: true}},
}

// Detect returns the charset that a byte order mark at the start of head names, and the length of
// the mark. Without one, and for binary data, that is c and 0.
func (c Charset) Detect(head string) (found Charset, mark int) {
	for i := range marks {
		if m := &marks[i]; c.form != formBinary && strings.HasPrefix(head, m.bytes) {
			return m.charset, len(m.bytes)
		}
	}
	return c, 0
}

// Undecided reports whether more bytes after head could change what Detect returns.
func (c Charset) Undecided(head string) bool {
	for i := range marks {
		if m := marks[i].bytes; c.form != formBinary && len(head) < len(m) && strings.HasPrefix(m, head) {
			return true
		}
	}
	return false
}
