package event

import (
	"math"
	"slices"
	"strconv"
	"unicode/utf8"
)

// AppendJSON appends the event's fields, without the metadata, as one JSON object.
func (e *Event) AppendJSON(dst []byte) []byte { return e.root.appendJSON(dst) }

// AppendJSONWithMetadata is AppendJSON with @metadata last, if there is any, for showing to people.
func (e *Event) AppendJSONWithMetadata(dst []byte) []byte {
	if e.meta.Len() == 0 {
		return e.AppendJSON(dst)
	}
	whole := Object{fields: append(slices.Clip(e.root.fields), Field{MetadataKey, e.meta.Value()})}
	return whole.appendJSON(dst)
}

// AppendJSON appends v as JSON, and may overwrite the spare capacity of dst. The result is always
// valid: bytes that are not UTF-8 become U+FFFD, and floats that JSON cannot write become the
// strings "NaN" and "Infinity".
func (v Value) AppendJSON(dst []byte) []byte {
	switch v.Kind() {
	case KindString:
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
			return engine.AppendJavaFloat(dst, f)
		}
		return append(v.AppendJavaText(append(dst, '"')), '"')
	case KindTime:
		return append(v.appendTime(append(dst, '"')), '"')
	}
	return v.AppendJavaText(dst)
}

func (o *Object) appendJSON(dst []byte) []byte {
	if o.frozen() {
		return append(dst, *o.json...)
	}
	if len(o.fields) == 0 {
		return append(dst, "{}"...)
	}
	start := len(dst)
	for fields := o.fields; len(fields) > 0; fields = fields[1:] {
		written, whole, read := escapeFields(dst[len(dst):cap(dst)], fields)
		dst, fields = dst[:len(dst)+written], fields[whole:]
		if len(fields) == 0 {
			break
		}
		switch f := &fields[0]; read {
		case wroteNothing:
			dst = f.Value.AppendJSON(append(AppendJSONString(append(dst, ','), f.Key), ':'))
		case wroteKey:
			dst = f.Value.AppendJSON(dst)
		default:
			dst = appendStringBody(dst, f.Value.raw()[read:])
		}
	}
	dst[start] = '{' // over the first field's comma
	return append(dst, '}')
}

// AppendJSONString appends s as a quoted JSON string.
func AppendJSONString(dst []byte, s string) []byte { return appendStringBody(append(dst, '"'), s) }

// escapeChunk bounds the spare room that a long string asks for.
const escapeChunk = 4096

// appendStringBody appends s, escaped, and the closing quote.
func appendStringBody(dst []byte, s string) []byte {
	for s != "" {
		switch c := s[0]; {
		case c < ' ':
			dst, s = appendControl(dst, c), s[1:]
		case c >= utf8.RuneSelf:
			dst, s = appendNonASCII(dst, s)
		default:
			chunk := s[:min(len(s), escapeChunk)]
			dst = slices.Grow(dst, 2*len(chunk)+escapeSlack)
			written, read := escapeASCII(dst[len(dst):cap(dst)], chunk)
			dst, s = dst[:len(dst)+written], s[read:]
		}
	}
	return append(dst, '"')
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
