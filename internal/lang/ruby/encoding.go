package ruby

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Encoding is an Encoding.
type Encoding uint8

const (
	utf8Text Encoding = iota
	binaryText
	asciiText
	latin1Text
	windows1252Text
	utf16LEText
	utf16BEText
	encodings
)

func (Encoding) kind() kind { return kindEncoding }

// names returns the name of the encoding, and then its other names.
func (e Encoding) names() []string {
	return strings.Fields([...]string{"UTF-8", "ASCII-8BIT BINARY", "US-ASCII ASCII", "ISO-8859-1 ISO8859-1", "Windows-1252 CP1252",
		"UTF-16LE", "UTF-16BE"}[e])
}

func (e Encoding) String() string { return e.names()[0] }

func encodingNamed(name string) (Encoding, bool) {
	for e := range encodings {
		if slices.ContainsFunc(e.names(), func(each string) bool { return strings.EqualFold(each, name) }) {
			return e, true
		}
	}
	return 0, false
}

func toEncoding(v Value) Encoding {
	if e, ok := v.(Encoding); ok {
		return e
	}
	e, ok := encodingNamed(toString(v))
	if !ok {
		raise("ArgumentError", "unknown encoding name - %s", toString(v))
	}
	return e
}

// joinedEncoding returns the encoding of a text once more is appended to it.
func joinedEncoding(e Encoding, text string, more *String) Encoding {
	switch {
	case e == more.encoding || isASCII(more.text):
		return e
	case !isASCII(text):
		raise("Encoding::CompatibilityError", "incompatible character encodings: %s and %s", e, more.encoding)
	}
	return more.encoding
}

// runes returns the characters of a UTF-8 text, and the bytes of any other.
func (e Encoding) runes(text string) []rune {
	if e == utf8Text {
		return []rune(text)
	}
	runes := make([]rune, len(text))
	for i := range runes {
		runes[i] = rune(text[i])
	}
	return runes
}

// mapRunes is strings.Map on what runes gives.
func (e Encoding) mapRunes(text string, change func(rune) rune) string {
	if e == utf8Text {
		return strings.Map(change, text)
	}
	var out []byte
	for _, b := range []byte(text) {
		if r := change(rune(b)); r >= 0 {
			out = append(out, byte(r))
		}
	}
	return string(out)
}

func (e Encoding) byteOrder() binary.ByteOrder {
	if e == utf16LEText {
		return binary.LittleEndian
	}
	return binary.BigEndian
}

// What decode gives in place of a character.
const (
	invalidBytes  = -1
	undefinedByte = -2
)

// decode returns the character that starts a text, and its bytes.
func (e Encoding) decode(text string) (rune, int) {
	switch {
	case e >= utf16LEText:
		return e.decodeUTF16(text)
	case text[0] < utf8.RuneSelf || e == latin1Text:
		return rune(text[0]), 1
	case e == asciiText:
		return invalidBytes, 1
	case e == windows1252Text && charmap.Windows1252.DecodeByte(text[0]) != utf8.RuneError:
		return charmap.Windows1252.DecodeByte(text[0]), 1
	case e != utf8Text:
		return undefinedByte, 1
	}
	r, size := utf8.DecodeRuneInString(text)
	if size > 1 {
		return r, size
	}
	for size < len(text) && !utf8.FullRuneInString(text[:size+1]) {
		size++
	}
	return invalidBytes, size
}

func (e Encoding) decodeUTF16(text string) (rune, int) {
	if len(text) < 2 {
		return invalidBytes, 1
	}
	unit := func(at int) rune { return rune(e.byteOrder().Uint16([]byte(text[at : at+2]))) }
	if !utf16.IsSurrogate(unit(0)) {
		return unit(0), 2
	}
	if len(text) >= 4 && utf16.DecodeRune(unit(0), unit(2)) != utf8.RuneError {
		return utf16.DecodeRune(unit(0), unit(2)), 4
	}
	return invalidBytes, 2
}

// encode appends a character, and reports whether the encoding has it.
func (e Encoding) encode(dst []byte, r rune) ([]byte, bool) {
	switch {
	case e >= utf16LEText:
		for _, unit := range utf16.AppendRune(nil, r) {
			dst = append(dst, 0, 0)
			e.byteOrder().PutUint16(dst[len(dst)-2:], unit)
		}
		return dst, true
	case e == utf8Text:
		return utf8.AppendRune(dst, r), true
	case r < utf8.RuneSelf || e == latin1Text && r < 256:
		return append(dst, byte(r)), true
	case e == windows1252Text:
		if b, ok := charmap.Windows1252.EncodeRune(r); ok {
			return append(dst, b), true
		}
	}
	return dst, false
}

// conversion is a call of encode.
type conversion struct {
	from, to                           Encoding
	replacesInvalid, replacesUndefined bool
	replacement                        string
}

func (v conversion) apply(m *Machine, text string) string {
	m.step(len(text) >> 4)
	out := m.buffer()
	for text != "" {
		r, size := v.from.decode(text)
		written := false
		if r >= 0 {
			out, written = v.to.encode(out, r)
		}
		switch {
		case written:
		case r == invalidBytes && !v.replacesInvalid:
			raise("Encoding::InvalidByteSequenceError", "%s on %s", appendQuoted(nil, text[:size], binaryText), v.from)
		case r != invalidBytes && !v.replacesUndefined:
			raise("Encoding::UndefinedConversionError", "%s from %s to %s", appendQuoted(nil, text[:size], binaryText), v.from, v.to)
		default:
			for _, r := range v.replacement {
				out, _ = v.to.encode(out, r)
			}
			m.fits(out)
		}
		text = text[size:]
	}
	return m.text(out)
}

func (e Encoding) replacement() string {
	if e == utf8Text || e >= utf16LEText {
		return "\uFFFD"
	}
	return "?"
}

func encode(c call, s *String) *String {
	v := conversion{from: s.encoding, replacesInvalid: c.flag("invalid", false), replacesUndefined: c.flag("undef", false)}
	args := c.positional().args
	if len(args) > 0 {
		v.to = toEncoding(args[0])
	} else {
		v.replacesInvalid, v.replacesUndefined = true, true
	}
	if len(args) > 1 {
		v.from = toEncoding(args[1])
	}
	v.replacement = v.to.replacement()
	if with, _ := c.option("replace"); with != nil {
		v.replacement = toString(with)
	}
	out := c.str(s.text)
	out.encoding = v.to
	if v.from != v.to || v.replacesInvalid && !s.isValid() {
		out.text = v.apply(c.Machine, s.text)
	}
	return out
}

func (s *String) isValid() bool {
	if s.encoding == utf8Text {
		return utf8.ValidString(s.text)
	}
	for text := s.text; text != ""; {
		r, size := s.encoding.decode(text)
		if r == invalidBytes {
			return false
		}
		text = text[size:]
	}
	return true
}

func scrub(c call, s *String) string {
	out := c.buffer()
	for text := s.text; text != ""; {
		r, size := s.encoding.decode(text)
		switch {
		case r != invalidBytes:
			out = append(out, text[:size]...)
		case c.block != nil:
			out = append(out, toString(c.yield(c.block, c.like(s, text[:size])))...)
		default:
			out = append(out, c.textArg(0, s.encoding.replacement())...)
		}
		c.fits(out)
		text = text[size:]
	}
	return c.text(out)
}

// character is Integer#chr.
func (m *Machine) character(code int, e Encoding) *String {
	if code < 0 || code > utf8.MaxRune || e != utf8Text && code > 255 || !utf8.ValidRune(rune(code)) {
		raise("RangeError", "%d out of char range", code)
	}
	if e == utf8Text {
		return m.str(string(rune(code)))
	}
	s := m.bytes([]byte{byte(code)})
	if e != asciiText || code < utf8.RuneSelf {
		s.encoding = e
	}
	return s
}

func defineEncoding() {
	d := classFor[Encoding](kindEncoding, "Encoding")
	for e := range encodings {
		for _, name := range e.names() {
			name = strings.ReplaceAll(name, "-", "_")
			d.constants[name], d.constants[strings.ToUpper(name)] = e, e
		}
	}
	d.static("default_external", 0, 0, func(call) Value { return utf8Text })
	d.get("name to_s", func(c call, e Encoding) Value { return c.str(e.String()) })
	d.get("names", func(c call, e Encoding) Value { return c.texts(nil, e.names()) })
	d.get("inspect", func(c call, e Encoding) Value { return c.str("#<Encoding:" + e.String() + ">") })

	text := class[*String]("String", nil)
	text.get("encoding", func(_ call, s *String) Value { return s.encoding })
	text.get("b", func(c call, s *String) Value { return c.like(&String{encoding: binaryText}, s.text) })
	text.get("ascii_only?", func(c call, s *String) Value { return Bool(s.encoding < utf16LEText && isASCII(c.scan(s.text))) })
	text.get("valid_encoding?", func(c call, s *String) Value {
		c.scan(s.text)
		return Bool(s.isValid())
	})
	text.def("force_encoding", 1, 1, func(c call, s *String) Value {
		c.change(s)
		s.encoding = toEncoding(c.args[0])
		return c.setText(s, s.text)
	})
	text.def("encode", 0, 3, func(c call, s *String) Value { return encode(c, s) })
	text.def("encode!", 0, 3, func(c call, s *String) Value {
		c.change(s)
		out := encode(c, s)
		s.encoding = out.encoding
		return c.replace(s, out.text)
	})
}
