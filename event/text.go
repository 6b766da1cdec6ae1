package event

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/textview"
)

// Text returns v as Ruby's to_s does, which is how most Logstash filters make text of a value:
// null is empty, and arrays and objects are written as by Inspect.
func (v Value) Text() string {
	switch v.Kind() {
	case KindString:
		return v.raw()
	case KindNull:
		return ""
	}
	return textview.Of(v.AppendInspect(nil))
}

// String returns v as Ruby's inspect does, for messages and tests.
func (v Value) String() string { return textview.Of(v.AppendInspect(nil)) }

// AppendInspect appends v as Ruby's inspect writes it: nil, "text", [1, 2.0], {"k"=>"v"}.
func (v Value) AppendInspect(dst []byte) []byte {
	switch v.Kind() {
	case KindNull:
		return append(dst, "nil"...)
	case KindString:
		return append(engine.AppendEscaped(append(dst, '"'), v.raw()), '"')
	case KindFloat:
		return engine.AppendRubyFloat(dst, v.Float())
	case KindDecimal:
		return appendRubyDecimal(dst, v.raw())
	case KindArray:
		dst = append(dst, '[')
		for i, item := range v.Items() {
			dst = item.AppendInspect(appendComma(dst, i))
		}
		return append(dst, ']')
	case KindObject:
		dst = append(dst, '{')
		for i, f := range v.Object().fields {
			dst = String(f.Key).AppendInspect(appendComma(dst, i))
			dst = f.Value.AppendInspect(append(dst, "=>"...))
		}
		return append(dst, '}')
	}
	return v.AppendJavaText(dst)
}

// AppendJavaText appends v as Java's toString writes it, which is how sprintf makes text of a
// value: null, text, [1, 1.0E7], {k=v}.
func (v Value) AppendJavaText(dst []byte) []byte {
	switch v.Kind() {
	case KindNull:
		return append(dst, "null"...)
	case KindBool:
		return strconv.AppendBool(dst, v.n != 0)
	case KindInt:
		return strconv.AppendInt(dst, int64(v.n), 10)
	case KindFloat:
		return engine.AppendJavaFloat(dst, v.Float())
	case KindTime:
		return v.appendTime(dst)
	case KindArray:
		dst = append(dst, '[')
		for i, item := range v.Items() {
			dst = item.AppendJavaText(appendComma(dst, i))
		}
		return append(dst, ']')
	case KindObject:
		dst = append(dst, '{')
		for i, f := range v.Object().fields {
			dst = f.Value.AppendJavaText(append(append(appendComma(dst, i), f.Key...), '='))
		}
		return append(dst, '}')
	}
	return append(dst, v.raw()...)
}

func appendComma(dst []byte, i int) []byte {
	if i > 0 {
		return append(dst, ", "...)
	}
	return dst
}

// appendRubyDecimal writes a decimal as Ruby's BigDecimal does: 1.50 is 0.15e1.
func appendRubyDecimal(dst []byte, s string) []byte {
	negative, s := cutSign(s)
	mantissa, power, _ := strings.Cut(s, "E")
	exponent, _ := strconv.Atoi(power) // no exponent is 0
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return append(dst, "0.0"...)
	}
	if negative {
		dst = append(dst, '-')
	}
	return fmt.Appendf(dst, "0.%se%d", strings.TrimRight(digits, "0"), exponent+len(digits)-len(fraction))
}

// AppendEscaped appends s as Ruby's String#inspect writes it, without the quotes. Bytes that are
// not UTF-8 become \xNN.
func (ops) AppendEscaped(dst []byte, s string) []byte {
	const special, letters = "\"\\\n\t\r\f\v\b\a\x1b", `"\ntrfvbae`
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch at := strings.IndexByte(special, s[i]); {
		case at >= 0:
			dst = append(dst, '\\', letters[at])
		case r == '#' && i+1 < len(s) && strings.IndexByte("{$@", s[i+1]) >= 0:
			dst = append(dst, `\#`...)
		case r == utf8.RuneError && size == 1 || r == 0x7f:
			const hex = "0123456789ABCDEF"
			dst = append(dst, '\\', 'x', hex[s[i]>>4], hex[s[i]&15])
		case unicode.IsControl(r) || r == 0x2028 || r == 0x2029:
			dst = fmt.Appendf(dst, `\u%04X`, r)
		default:
			dst = append(dst, s[i:i+size]...)
		}
		i += size
	}
	return dst
}
