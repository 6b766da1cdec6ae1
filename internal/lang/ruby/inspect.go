package ruby

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/eventops"
)

// toText is to_s.
func (m *Machine) toText(v Value) string {
	switch v := v.(type) {
	case *String:
		return v.text
	case nil:
		return ""
	case Symbol:
		return string(v)
	case Bool, Int, Float, *Array, *Hash:
		return m.inspect(v)
	}
	if s, ok := m.send(v, "to_s").(*String); ok {
		return s.text
	}
	return "#<" + classOf(v).name + ">"
}

func (m *Machine) inspect(v Value) string { return m.text(m.appendInspect(m.buffer(), v, 0)) }

// hasText reports whether v.to_s is the text, and makes the text of an array or a hash only if it may be.
func (m *Machine) hasText(v Value, text string) bool {
	if k := kindOf(v); k == kindArray && !strings.HasPrefix(text, "[") || k == kindHash && !strings.HasPrefix(text, "{") {
		return false
	}
	return m.toText(v) == text
}

func (m *Machine) appendInspect(dst []byte, v Value, depth int) []byte {
	m.descend(depth)
	m.fits(dst)
	switch v := v.(type) {
	case nil:
		return append(dst, "nil"...)
	case Bool:
		return strconv.AppendBool(dst, bool(v))
	case Int:
		return strconv.AppendInt(dst, int64(v), 10)
	case Float:
		if size := math.Abs(float64(v)); 1e16 <= size && size < 1e19 { // where CRuby has an exponent
			return append(strconv.AppendFloat(dst, float64(v), 'f', -1, 64), ".0"...)
		}
		return eventops.AppendRubyFloat(dst, float64(v))
	case Symbol:
		if isBareSymbol(string(v)) {
			return append(append(dst, ':'), v...)
		}
		return appendQuoted(append(dst, ':'), string(v), utf8Text)
	case *String:
		return appendQuoted(dst, m.scan(v.text), v.encoding)
	case *Array:
		return append(m.appendList(append(dst, '['), v.items, depth), ']')
	case *Hash:
		dst = append(dst, '{')
		separator := ""
		for key, value := range v.all {
			dst = m.appendInspect(append(dst, separator...), key, depth+1)
			dst = m.appendInspect(append(dst, "=>"...), value, depth+1)
			separator = ", "
		}
		return append(dst, '}')
	}
	return append(dst, m.toText(m.send(v, "inspect"))...)
}

func (m *Machine) appendList(dst []byte, items []Value, depth int) []byte {
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = m.appendInspect(dst, item, depth+1)
	}
	return dst
}

func appendQuoted(dst []byte, text string, e Encoding) []byte {
	dst = append(dst, '"')
	plain := 0
	for plain < len(text) && text[plain] >= ' ' && text[plain] < 0x7f && text[plain] != '"' && text[plain] != '#' && text[plain] != '\\' {
		plain++
	}
	dst, text = append(dst, text[:plain]...), text[plain:]
	if e == utf8Text {
		return append(eventops.AppendEscaped(dst, text), '"')
	}
	for i := range len(text) {
		switch c := text[i]; {
		case c >= 0x7f || c < ' ' && (c < '\a' || c > '\r') && c != 0x1b:
			dst = fmt.Appendf(dst, `\x%02X`, c)
		case c == '#' && i+1 < len(text) && strings.IndexByte("{$@", text[i+1]) >= 0:
			dst = append(dst, `\#`...)
		default:
			dst = eventops.AppendEscaped(dst, text[i:i+1])
		}
	}
	return append(dst, '"')
}

func isWordByte(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 || c == '_' }

func isBareSymbol(name string) bool {
	if isAmong(name, "+ - * / % ** == != === =~ !~ < <= > >= <=> << >> & | ^ ! ~ [] []= +@ -@") {
		return true
	}
	word := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(name, "$"), "@"), "@")
	if word == name && word != "" && strings.IndexByte("?!=", word[len(word)-1]) >= 0 {
		word = word[:len(word)-1]
	}
	return word != "" && word[0]-'0' > 9 && !strings.ContainsFunc(word, func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) })
}

// inspects is the method inspect of the classes that appendInspect knows.
func inspects[T Value](c call, self T) Value { return c.str(c.inspect(self)) }
