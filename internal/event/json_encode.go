package event

import (
	"math"
	"strconv"
	"unicode/utf8"
)

// AppendJSON appends the event's fields, without the metadata, as one JSON object.
func (e *Event) AppendJSON(dst []byte) []byte { return e.root.appendJSON(dst) }

// AppendJSON appends v as JSON. The result is always valid: bytes that are not UTF-8 become
// U+FFFD, and floats that JSON cannot write become the strings "NaN" and "Infinity".
func (v Value) AppendJSON(dst []byte) []byte {
	switch v.Kind() {
	case KindString:
		if v.n&plainBit != 0 {
			return append(append(append(dst, '"'), v.raw()...), '"')
		}
		return AppendJSONString(dst, v.raw())
	case KindInt:
		return strconv.AppendInt(dst, int64(v.n), 10)
	case KindObject:
		return (*Object)(v.p).appendJSON(dst)
	case KindArray:
		dst = append(dst, '[')
		for i, item := range v.array().items {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = item.AppendJSON(dst)
		}
		return append(dst, ']')
	case KindFloat:
		if f := v.Float(); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return AppendJavaFloat(dst, f)
		}
		fallthrough
	case KindTime:
		return append(v.AppendJavaText(append(dst, '"')), '"')
	}
	return v.AppendJavaText(dst)
}

func (o *Object) appendJSON(dst []byte) []byte {
	if o.frozen() {
		return append(dst, o.extra.json...)
	}
	if len(o.fields) == 0 {
		return append(dst, "{}"...)
	}
	separator := byte('{')
	for i := range o.fields {
		f := &o.fields[i]
		dst = AppendJSONString(append(dst, separator), f.Key)
		dst = f.Value.AppendJSON(append(dst, ':'))
		separator = ','
	}
	return append(dst, '}')
}

// AppendJSONString appends s as a quoted JSON string.
func AppendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for {
		n := plainPrefix(s)
		dst = append(dst, s[:n]...)
		if n == len(s) {
			return append(dst, '"')
		}
		switch c := s[n]; {
		case c == '"' || c == '\\':
			dst, s = append(dst, '\\', c), s[n+1:]
		case c < ' ':
			dst, s = appendControl(dst, c), s[n+1:]
		default:
			dst, s = appendNonASCII(dst, s[n:])
		}
	}
}

func appendControl(dst []byte, c byte) []byte {
	const letters, hex = "btn\x00fr", "0123456789ABCDEF"
	if '\b' <= c && c <= '\r' && c != '\v' {
		return append(dst, '\\', letters[c-'\b'])
	}
	return append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
}

// appendNonASCII appends the run of non-ASCII characters that s starts with.
func appendNonASCII(dst []byte, s string) (out []byte, rest string) {
	n := 0
	for n < len(s) && s[n] >= utf8.RuneSelf {
		_, size := utf8.DecodeRuneInString(s[n:])
		if size == 1 {
			return utf8.AppendRune(append(dst, s[:n]...), utf8.RuneError), s[n+1:]
		}
		n += size
	}
	return append(dst, s[:n]...), s[n:]
}
