package ruby

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/lang/rubystr"
)

// functionOf returns a method of Kernel.
func functionOf(name string) method {
	switch name {
	case "raise":
		return method{1, 1, noBlock, func(m *Machine, c call) Value { return raise("RuntimeError", "%s", m.toText(c.args[0])) }}
	case "format", "sprintf":
		return method{1, many, noBlock, func(m *Machine, c call) Value { return m.format(toString(c.args[0]), c.args[1:]) }}
	case "Integer":
		return method{1, 1, noBlock, func(m *Machine, c call) Value { return m.strictInteger(c.args[0]) }}
	case "Float":
		return method{1, 1, noBlock, func(m *Machine, c call) Value { return floatValue(m.strictFloat(c.args[0])) }}
	}
	return method{}
}

func (m *Machine) strictInteger(v Value) Value {
	if s, ok := v.str(); ok {
		n, ok := rubystr.Integer(s)
		if !ok {
			raise("ArgumentError", "invalid value for Integer(): %.100q", s)
		}
		return Value{v: n}
	}
	if v.isNil() {
		wrongType(v, "Integer")
	}
	return toInteger(m, call{name: "to_i", self: v})
}

func (m *Machine) strictFloat(v Value) float64 {
	if s, ok := v.str(); ok {
		f, ok := rubystr.Float(s)
		if !ok {
			raise("ArgumentError", "invalid value for Float(): %.100q", s)
		}
		return f
	}
	if v.isNil() {
		wrongType(v, "Float")
	}
	return toFloat(m, call{name: "to_f", self: v}).v.Float()
}

// directive is one %... of a format.
type directive struct {
	text             string // all of it
	flags            string
	width, precision int // a missing precision is -1
	verb             byte
}

// cutDirective reads the directive that s starts with. The verb is 0 for one that we lack.
func cutDirective(s string) directive {
	rest := strings.TrimLeft(s[1:], "-+0 ")
	d := directive{flags: s[1 : len(s)-len(rest)], precision: -1}
	number := func() int {
		n := 0
		for ; rest != "" && isDigit(rest[0]) && n < 10_000; rest = rest[1:] {
			n = 10*n + int(rest[0]-'0')
		}
		return n
	}
	d.width = number()
	if strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		d.precision = number()
	}
	if rest != "" && (oneOf(rest[0], "sf") || oneOf(rest[0], "dixX") && d.precision < 0) || rest == s[1:] && strings.HasPrefix(rest, "%") {
		d.verb, d.text = rest[0], s[:len(s)-len(rest)+1]
	}
	return d
}

func checkFormat(n *node) {
	s, ok := n.text()
	if !ok {
		lacks(n.at, "a format that is not written out")
	}
	for i := strings.IndexByte(s, '%'); i >= 0; i = strings.IndexByte(s, '%') {
		d := cutDirective(s[i:])
		if d.verb == 0 {
			lacks(n.at, "this format")
		}
		s = s[i+len(d.text):]
	}
}

func (m *Machine) format(s string, args []Value) Value {
	var out []byte
	for i := strings.IndexByte(s, '%'); i >= 0; i = strings.IndexByte(s, '%') {
		d := cutDirective(s[i:])
		out = append(out, s[:i]...)
		switch {
		case d.verb == 0:
			raise("ArgumentError", "malformed format string")
		case d.verb == '%':
			out = append(out, '%')
		case len(args) == 0:
			raise("ArgumentError", "too few arguments")
		default:
			out, args = m.appendFormatted(out, d, args[0]), args[1:]
		}
		s = s[i+len(d.text):]
	}
	return m.text(append(out, s...))
}

// fixedPoint is %f. Unlike C, Ruby takes a short number such as 2.675 for a tie, and rounds it to even.
func fixedPoint(f float64, places int) string {
	shortest := strconv.FormatFloat(f, 'f', -1, 64)
	digits := strings.TrimLeft(strings.Replace(shortest, ".", "", 1), "-0")
	if _, fraction, _ := strings.Cut(shortest, "."); len(fraction) == places+1 && fraction[places] == '5' && 1 < len(digits) && len(digits) <= 15 {
		towards := math.Copysign(math.Inf(1), f)
		if digits[len(digits)-2]%2 == 0 {
			towards = 0
		}
		f = math.Nextafter(f, towards)
	}
	return strconv.FormatFloat(f, 'f', places, 64)
}

func (m *Machine) appendFormatted(dst []byte, d directive, v Value) []byte {
	left, fill := strings.Contains(d.flags, "-"), " "
	if strings.Contains(d.flags, "0") && !left && d.verb != 's' {
		fill = "0"
	}
	var text string
	switch d.verb {
	case 's':
		text = m.toText(v)
		if d.precision >= 0 {
			text = text[:advance(text, d.precision)]
		}
	case 'f':
		if d.precision < 0 {
			d.precision = 6
		}
		if v.kind() == kindInteger {
			text = toRat(v).FloatString(d.precision)
		} else if f := m.strictFloat(v); isFinite(floatValue(f)) {
			text = fixedPoint(f, d.precision)
		} else {
			text, fill = strings.TrimPrefix(fmt.Sprint(f), "+"), " "
		}
	case 'd', 'i':
		text = m.strictInteger(v).v.Text()
	default:
		n := toBig(m.strictInteger(v))
		text = n.Text(16)
		if n.Sign() < 0 && !strings.ContainsAny(d.flags, "+ ") {
			// A negative number is written in two's complement, after dots that stand for endless f's.
			one := toBig(intValue(1))
			text = "f" + strings.TrimLeft(n.Add(n, one.Lsh(one, uint(4*len(text)+4))).Text(16), "f")
			if fill == "0" {
				text = strings.Repeat("f", max(d.width-2-len(text), 0)) + text
			}
			text = ".." + text
		}
		if d.verb == 'X' {
			text = strings.ToUpper(text)
		}
	}
	sign := ""
	switch {
	case d.verb == 's':
	case text[0] == '-':
		sign, text = "-", text[1:]
	case strings.Contains(d.flags, "+"):
		sign = "+"
	case strings.Contains(d.flags, " "):
		sign = " "
	}
	m.charge(len(text)+d.width, 1)
	switch pad := strings.Repeat(fill, max(d.width-len(sign)-length(text), 0)); {
	case left:
		return append(dst, sign+text+pad...)
	case fill == "0":
		return append(dst, sign+pad+text...)
	default:
		return append(dst, pad+sign+text...)
	}
}
