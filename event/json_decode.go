package event

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// DefaultMaxDepth is the nesting that a JSONDecoder allows unless told otherwise.
const DefaultMaxDepth = 256

// JSONDecoder parses JSON into values whose strings point into the source. It belongs to one
// goroutine, and the zero JSONDecoder is ready to use.
type JSONDecoder struct {
	// Decimals keeps every digit of numbers with a fraction or exponent, instead of making floats.
	Decimals bool
	// MaxDepth bounds nesting. Zero means DefaultMaxDepth.
	MaxDepth int
	// MaxValues bounds the elements of arrays and objects in one value. Zero is no bound.
	MaxValues int
	// ShareRepeats makes nested objects that come again and again frozen, and shares them. That is much
	// quicker where every value has the same envelope.
	ShareRepeats bool

	left    int // the elements that may still be read
	arena   *Arena
	src     string
	err     error
	fields  []Field // of the objects being read, innermost last
	values  []Value // of the arrays being read
	scratch []byte

	shapes  [shapeSlots]*shape // by the place of an object in the value
	objects uint               // of this value so far
	misses  uint
	hints   *repeatHints
}

// JSONError says where and why JSON could not be read.
type JSONError struct {
	Offset int
	Reason string
}

func (e *JSONError) Error() string {
	return fmt.Sprintf("invalid JSON at byte %d: %s", e.Offset, e.Reason)
}

// Parse reads src, which must hold exactly one JSON value. Of repeated keys the last counts.
func (d *JSONDecoder) Parse(a *Arena, src string) (Value, error) {
	v, rest, err := d.Next(a, src)
	if err == nil && rest != "" {
		return Value{}, &JSONError{len(src) - len(rest), "text after the value"}
	}
	return v, err
}

// Next reads the first JSON value of src, and returns what follows it and its trailing space.
func (d *JSONDecoder) Next(a *Arena, src string) (v Value, rest string, err error) {
	d.start(a, src)
	v, end := d.value(d.skipSpace(0), 0)
	if end < 0 {
		d.fields, d.values, d.src = nil, nil, ""
		return Value{}, "", d.err
	}
	rest, d.src = src[d.skipSpace(end):], ""
	return v, rest, nil
}

// Items is Next for a src that starts with "[". In place of building the array, it calls each with
// every item as soon as that is read, and with the text from the item on. It ends at each's error.
func (d *JSONDecoder) Items(a *Arena, src string, each func(item Value, from string) error) (rest string, err error) {
	d.start(a, src)
	defer func() { d.src = "" }()
	i := d.skipSpace(1)
	for more := d.at(i) != ']'; more; {
		d.left, d.objects = cmp.Or(d.MaxValues, math.MaxInt), 0
		item, end := d.value(i, 1)
		if end < 0 {
			d.fields, d.values = nil, nil
			return src[i:], d.err
		}
		if err := each(item, src[i:]); err != nil {
			return src[i:], err
		}
		i = d.skipSpace(end)
		more = d.at(i) == ','
		if more {
			i = d.skipSpace(i + 1)
		}
	}
	if d.at(i) != ']' {
		d.fail(i, "expected a comma or ]")
		return src[i:], d.err
	}
	return src[d.skipSpace(i+1):], nil
}

func (d *JSONDecoder) start(a *Arena, src string) {
	d.arena, d.src, d.err, d.left = a, src, nil, cmp.Or(d.MaxValues, math.MaxInt)
	d.objects = 0
	if d.MaxDepth == 0 {
		d.MaxDepth = DefaultMaxDepth
	}
}

// fail records the error. The methods below return the offset after what they read, or fail's -1.
func (d *JSONDecoder) fail(i int, reason string) int {
	if i >= len(d.src) {
		reason = "the text ends too early"
	}
	d.err = &JSONError{i, reason}
	return -1
}

func (d *JSONDecoder) tooMany(i int) int {
	return d.fail(i, fmt.Sprintf("more than %d elements would not fit in memory (the setting limits.memory)", d.MaxValues))
}

func (d *JSONDecoder) skipSpace(i int) int {
	s := d.src
	for i < len(s) && s[i] <= ' ' && (s[i] == ' ' || s[i] == '\n' || s[i] == '\t' || s[i] == '\r') {
		i++
	}
	return i
}

// at returns the byte at i, or 0 past the end.
func (d *JSONDecoder) at(i int) byte {
	if uint(i) < uint(len(d.src)) {
		return d.src[i]
	}
	return 0
}

func (d *JSONDecoder) value(i, depth int) (Value, int) {
	switch c := d.at(i); {
	case c == '"':
		return d.string(i + 1)
	case c == '-' || isDigit(c):
		return d.number(i)
	case (c == '{' || c == '[') && depth >= d.MaxDepth:
		return Value{}, d.fail(i, fmt.Sprintf("nested more than %d deep (the setting limits.nesting)", d.MaxDepth))
	case c == '{':
		return d.object(d.skipSpace(i+1), depth)
	case c == '[':
		return d.array(d.skipSpace(i+1), depth)
	case strings.HasPrefix(d.src[i:], "true"):
		return Bool(true), i + 4
	case strings.HasPrefix(d.src[i:], "false"):
		return Bool(false), i + 5
	case strings.HasPrefix(d.src[i:], "null"):
		return Value{}, i + 4
	}
	return Value{}, d.fail(i, "expected a value")
}

func (d *JSONDecoder) object(i, depth int) (Value, int) {
	if d.at(i) == '}' {
		return d.arena.newObject().Value(), i + 1
	}
	base, slot := len(d.fields), &d.shapes[d.objects%shapeSlots]
	d.objects++
	known := *slot
	expected := known.expected()
	for {
		var key string
		if len(expected) > 0 && expected[0].starts(d.src[i:]) {
			key, i, expected = expected[0].key, i+len(expected[0].text), expected[1:]
		} else {
			known, expected = nil, nil
			if key, i = d.key(i); i < 0 {
				return Value{}, i
			}
		}
		var v Value
		if d.at(i) == '"' {
			v, i = d.string(i + 1)
		} else if d.ShareRepeats && d.at(i) == '{' {
			v, i = d.nestedObject(key, i, depth+1)
		} else {
			v, i = d.value(d.skipSpace(i), depth+1)
		}
		if i < 0 {
			return Value{}, i
		}
		if d.left--; d.left < 0 {
			return Value{}, d.tooMany(i)
		}
		d.fields = append(d.fields, Field{key, v})
		i = d.skipSpace(i)
		if d.at(i) != ',' {
			break
		}
		i = d.skipSpace(i + 1)
	}
	if d.at(i) != '}' {
		return Value{}, d.fail(i, "expected a comma or }")
	}
	read, spare := d.fields[base:], 0
	if depth == 0 {
		spare = 3 // it will probably be an event, and gain @timestamp, @version and host
	}
	o := d.arena.Object(len(read) + spare)
	if known != nil && len(expected) == 0 {
		o.fields, o.marks = append(o.fields, read...), known.marks
	} else {
		o.fill(d.arena, read)
		d.missed(slot, o)
	}
	clear(read)
	d.fields = d.fields[:base]
	return o.Value(), i + 1
}

// key reads a key and its colon.
func (d *JSONDecoder) key(i int) (string, int) {
	if d.at(i) != '"' {
		return "", d.fail(i, "expected a key in double quotes")
	}
	k, i := d.string(i + 1)
	if i < 0 {
		return "", i
	}
	i = d.skipSpace(i)
	if d.at(i) != ':' {
		return "", d.fail(i, "expected a colon")
	}
	return k.raw(), i + 1
}

func (d *JSONDecoder) array(i, depth int) (Value, int) {
	base := len(d.values)
	for more := d.at(i) != ']'; more; {
		var v Value
		if v, i = d.value(i, depth+1); i < 0 {
			return Value{}, i
		}
		if d.left--; d.left < 0 {
			return Value{}, d.tooMany(i)
		}
		d.values = append(d.values, v)
		i = d.skipSpace(i)
		if more = d.at(i) == ','; more {
			i = d.skipSpace(i + 1)
		}
	}
	if d.at(i) != ']' {
		return Value{}, d.fail(i, "expected a comma or ]")
	}
	v := d.arena.Array(d.values[base:]...)
	clear(d.values[base:])
	d.values = d.values[:base]
	return v, i + 1
}

func (d *JSONDecoder) number(start int) (Value, int) {
	s, i := d.src, start
	negative := s[i] == '-'
	if negative {
		i++
	}
	digits := s[i : i+countDigits(s[i:])]
	if digits == "" || digits[0] == '0' && len(digits) > 1 {
		return Value{}, d.fail(i, "malformed number")
	}
	i += len(digits)
	whole := i
	if d.at(i) == '.' {
		if i++; !isDigit(d.at(i)) {
			return Value{}, d.fail(i, "malformed number")
		}
		i += countDigits(s[i:])
	}
	if d.at(i)|0x20 == 'e' {
		if i++; d.at(i) == '+' || d.at(i) == '-' {
			i++
		}
		if !isDigit(d.at(i)) {
			return Value{}, d.fail(i, "malformed number")
		}
		i += countDigits(s[i:])
	}
	if i == whole {
		return integer(negative, digits), i
	}
	if !d.Decimals {
		f, _ := strconv.ParseFloat(s[start:i], 64) // out of range gives infinity, as in Java
		return Float(f), i
	}
	if v, ok := Decimal(s[start:i]); ok {
		return v, i
	}
	return Value{}, d.fail(start, "the exponent is out of range")
}

// string reads from just after an opening quote.
func (d *JSONDecoder) string(start int) (Value, int) {
	if text := d.src[start:]; len(text) >= 8 { // a short string is not worth a call
		if n := bits.TrailingZeros64(specialBytes(load64(text))) / 8; n < 8 && text[n] == '"' {
			return String(text[:n]), start + n + 1
		}
	}
	i := start + plainPrefix(d.src[start:])
	if d.at(i) == '"' {
		return String(d.src[start:i]), i + 1
	}
	return d.escapedString(start, i)
}

func (d *JSONDecoder) escapedString(start, i int) (Value, int) {
	s := d.src
	for d.at(i) >= utf8.RuneSelf { // text that is only not ASCII needs no copy
		for d.at(i) >= utf8.RuneSelf {
			i++
		}
		if i += plainPrefix(s[i:]); d.at(i) == '"' {
			return String(s[start:i]), i + 1
		}
	}
	for buf := append(d.scratch[:0], s[start:i]...); ; {
		chunk := s[i:min(len(s), i+escapeChunk)]
		buf = slices.Grow(buf, len(chunk)+escapeSlack)
		written, read := unescapeASCII(buf[len(buf):cap(buf)], chunk)
		buf, i = buf[:len(buf)+written], i+read
		switch c := d.at(i); {
		case c == '"':
			if cap(buf) <= byteSlabSize {
				d.scratch = buf
			}
			return String(d.arena.Text(buf)), i + 1
		case c == '\\':
			if buf, i = d.escape(buf, i+1); i < 0 {
				return Value{}, i
			}
		case c < ' ':
			return Value{}, d.fail(i, "a control character in a string must be escaped")
		default:
			for ; d.at(i) >= utf8.RuneSelf; i++ {
				buf = append(buf, s[i])
			}
		}
	}
}

// escape reads from just after a backslash.
func (d *JSONDecoder) escape(buf []byte, i int) ([]byte, int) {
	switch c := d.at(i); c {
	case '"', '\\', '/':
		return append(buf, c), i + 1
	case 'b', 'f', 'n', 'r', 't':
		return append(buf, "\b\f\n\r\t"[strings.IndexByte("bfnrt", c)]), i + 1
	case 'u':
		r, ok := d.hex4(i + 1)
		if !ok {
			return buf, d.fail(i, `\u needs four hexadecimal digits`)
		}
		i += 5
		if utf16.IsSurrogate(r) && d.at(i) == '\\' && d.at(i+1) == 'u' {
			low, _ := d.hex4(i + 2)
			if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
				r, i = pair, i+6
			}
		}
		return utf8.AppendRune(buf, r), i
	}
	return buf, d.fail(i, "unknown escape")
}

func (d *JSONDecoder) hex4(i int) (rune, bool) {
	if i+4 > len(d.src) {
		return 0, false
	}
	n, err := strconv.ParseUint(d.src[i:i+4], 16, 16)
	return rune(n), err == nil
}
