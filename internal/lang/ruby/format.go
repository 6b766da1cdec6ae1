package ruby

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// directive is one % of a format.
type directive struct {
	flags            string
	width, precision int // the precision is -1 if none is given
	value            Value
	hasValue         bool
}

func (d *directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

// formatter is one call of format.
type formatter struct {
	*Machine
	rest string
	args []Value
	used int
}

func (m *Machine) format(template string, args []Value) Value {
	f, out := formatter{Machine: m, rest: m.scan(template), args: args}, m.buffer()
	for {
		plain, rest, found := strings.Cut(f.rest, "%")
		out, f.rest = append(out, plain...), rest
		if !found {
			return m.str(m.text(out))
		}
		out = append(out, f.directive()...)
		m.fits(out)
	}
}

func (f *formatter) argument(i int) Value {
	if i < 0 || i >= len(f.args) {
		raise("ArgumentError", "too few arguments")
	}
	return f.args[i]
}

func (f *formatter) next() Value {
	f.used++
	return f.argument(f.used - 1)
}

// number reads a width or a precision.
func (f *formatter) number() int {
	if rest, ok := strings.CutPrefix(f.rest, "*"); ok {
		f.rest = rest
		return toInt(f.next())
	}
	n := 0
	for ; f.rest != "" && digitValue(f.rest[0]) < 10; f.rest = f.rest[1:] {
		n = min(n*10+digitValue(f.rest[0]), math.MaxInt32)
	}
	return n
}

func (f *formatter) named(closing string) Value {
	name, rest, closed := strings.Cut(f.rest[1:], closing)
	h, ok := f.argument(0).(*Hash)
	if !closed || !ok {
		raise("ArgumentError", "one hash required")
	}
	f.rest = rest
	v, ok := h.lookup(f.Machine, Symbol(name))
	if !ok {
		raise("KeyError", "key<%s> not found", name)
	}
	return v
}

// directive reads what follows a %, and returns its text.
func (f *formatter) directive() string {
	d := directive{precision: -1}
	for f.rest != "" {
		switch c := f.rest[0]; {
		case strings.IndexByte("-+ 0#", c) >= 0:
			d.flags, f.rest = d.flags+f.rest[:1], f.rest[1:]
		case c == '*' || digitValue(c) < 10:
			n := f.number()
			if rest, ok := strings.CutPrefix(f.rest, "$"); ok {
				d.value, d.hasValue, f.rest = f.argument(n-1), true, rest
				continue
			}
			d.width = max(n, -n)
			if n < 0 {
				d.flags += "-"
			}
		case c == '.':
			f.rest = f.rest[1:]
			d.precision = max(f.number(), -1)
		case c == '<':
			d.value, d.hasValue = f.named(">"), true
		case c == '{':
			d.value, d.hasValue = f.named("}"), true
			return f.convert('s', &d)
		default:
			f.rest = f.rest[1:]
			return f.convert(c, &d)
		}
	}
	raise("ArgumentError", "incomplete format specifier; use %%%% (double %%) instead")
	return ""
}

func (f *formatter) convert(verb byte, d *directive) string {
	if verb == '%' {
		return "%"
	}
	if strings.IndexByte("spcdiuxXobBfeEgG", verb) < 0 {
		raise("ArgumentError", "malformed format string - %%%c", verb)
	}
	if !d.hasValue {
		d.value = f.next()
	}
	f.charge(max(d.width, d.precision), 1)
	one := call{Machine: f.Machine, args: []Value{d.value}}
	switch verb {
	case 's':
		return d.text(f.toText(d.value))
	case 'p':
		return d.text(f.inspect(d.value))
	case 'c':
		d.precision = 1
		if kindOf(d.value) == kindString {
			return d.text(toString(d.value))
		}
		return d.text(f.character(toInt(d.value), utf8Text).text)
	case 'f', 'e', 'E', 'g', 'G':
		if kindOf(d.value) != kindInteger || verb != 'f' {
			d.value = strictFloat(one)
		}
		return d.float(verb)
	}
	return d.integer(verb, toBig(strictInteger(one)))
}

func (d *directive) text(text string) string {
	if d.precision >= 0 {
		text = text[:utf8Text.advance(text, d.precision)]
	}
	padding := strings.Repeat(" ", max(d.width-utf8Text.count(text), 0))
	if d.has('-') {
		return text + padding
	}
	return padding + text
}

// signed puts the sign and the padding round the digits of a number.
func (d *directive) signed(negative bool, prefix, digits, filler string) string {
	switch {
	case negative:
		prefix = "-" + prefix
	case d.has('+'):
		prefix = "+" + prefix
	case d.has(' '):
		prefix = " " + prefix
	}
	if d.has('0') && !d.has('-') {
		prefix += strings.Repeat(filler, max(d.width-len(prefix)-len(digits), 0))
	}
	d.precision = -1
	return d.text(prefix + digits)
}

func (d *directive) integer(verb byte, n *big.Int) string {
	base, prefix := 10, ""
	if i := strings.IndexByte("xob", verb|0x20); i >= 0 {
		base = [...]int{16, 8, 2}[i]
		if d.has('#') && n.Sign() != 0 {
			prefix = [...]string{"0x", "0", "0b"}[i]
		}
	}
	negative, digits, filler := n.Sign() < 0, new(big.Int).Abs(n).Text(base), "0"
	if negative && base != 10 && !d.has('+') && !d.has(' ') { // Ruby writes the two's complement
		filler = strconv.FormatInt(int64(base-1), base)
		power := new(big.Int).Exp(big.NewInt(int64(base)), big.NewInt(int64(len(digits)+1)), nil)
		negative, prefix, digits = false, prefix+"..", filler+strings.TrimLeft(power.Add(power, n).Text(base), filler)
		d.precision -= 2
	}
	digits = strings.Repeat(filler, max(d.precision-len(digits), 0)) + digits
	if d.precision >= 0 {
		filler = ""
	}
	text := d.signed(negative, prefix, digits, filler)
	if verb < 'a' {
		return strings.ToUpper(text)
	}
	return text
}

// float rounds for %f the shortest decimal form of a number, with halves going to even, as JRuby does.
func (d *directive) float(verb byte) string {
	x := toFloat(d.value)
	if _, isFloat := d.value.(Float); isFloat && math.IsInf(x, 0) {
		return d.signed(x < 0, "", "Inf", "")
	} else if math.IsNaN(x) {
		return d.signed(false, "", "NaN", "")
	}
	places := d.precision
	if places < 0 {
		places = 6
	}
	checkBits(places)
	if verb == 'f' {
		size := new(big.Rat).Abs(toDecimal(d.value).rat)
		return d.signed(math.Signbit(x), "", roundRat(size, places, halfEven).FloatString(places), "0")
	}
	return d.signed(math.Signbit(x), "", strconv.FormatFloat(math.Abs(x), verb, places, 64), "0")
}
