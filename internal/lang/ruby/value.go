package ruby

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
)

// Value is a Ruby value. The zero Value is nil.
type Value struct {
	v event.Value // a scalar, never an array or object
	o any         // nil for a scalar, or *array, *Hash, *match or plainTime
}

// plainTime marks the instant in v as a Time, which is what arithmetic on a timestamp gives.
type plainTime struct{}

type array struct{ items []Value }

type kind uint8

const (
	kindNil kind = iota
	kindBool
	kindInteger
	kindFloat
	kindDecimal
	kindString
	kindTimestamp
	kindTime
	kindArray
	kindHash
	kindMatch
)

var (
	classNames = [...]string{"NilClass", "a boolean", "Integer", "Float", "BigDecimal", "String", "LogStash::Timestamp",
		"Time", "Array", "Hash", "MatchData"}
	scalarKinds = [...]kind{event.KindNull: kindNil, event.KindBool: kindBool, event.KindInt: kindInteger,
		event.KindFloat: kindFloat, event.KindTime: kindTimestamp, event.KindString: kindString,
		event.KindBigInt: kindInteger, event.KindDecimal: kindDecimal}
)

func intValue(i int) Value       { return Value{v: event.Int(int64(i))} }
func floatValue(f float64) Value { return Value{v: event.Float(f)} }
func boolValue(b bool) Value     { return Value{v: event.Bool(b)} }
func stringValue(s string) Value { return Value{v: event.String(s)} }

func (m *Machine) newArray(items []Value) Value {
	m.charge(len(items)+1, valueSize)
	return Value{o: &array{items}}
}

func (m *Machine) newStrings(texts []string) Value {
	m.charge(len(texts), valueSize)
	items := make([]Value, len(texts))
	for i, s := range texts {
		items[i] = stringValue(s)
	}
	return Value{o: &array{items}}
}

func (v Value) kind() kind {
	switch v.o.(type) {
	case nil:
		return scalarKinds[v.v.Kind()]
	case *array:
		return kindArray
	case *Hash:
		return kindHash
	case *match:
		return kindMatch
	}
	return kindTime
}

func (v Value) className() string   { return classNames[v.kind()] }
func (v Value) isNil() bool         { return v.o == nil && v.v.IsNull() }
func (v Value) str() (string, bool) { return v.v.Str() }
func (v Value) int() (int64, bool)  { return v.v.Int() }

func (v Value) truthy() bool {
	k := v.v.Kind()
	return k > event.KindBool || v.v.Bool() || v.o != nil
}

// toString is Ruby's implicit conversion of an argument to a string.
func toString(v Value) string {
	s, ok := v.str()
	if !ok {
		wrongType(v, "String")
	}
	return s
}

// toInt is Ruby's implicit conversion of an argument to a machine integer.
func toInt(v Value) int {
	if !v.v.IsNumber() {
		wrongType(v, "Integer")
	}
	i, ok := truncate(v).int()
	if !ok {
		raise("RangeError", "the number is too big")
	}
	return int(i)
}

// toText is to_s.
func (m *Machine) toText(v Value) string {
	s, ok := v.str()
	if !ok {
		s, _ = m.text(m.appendText(m.scratch[:0], v)).str()
	}
	return s
}

func (m *Machine) appendText(dst []byte, v Value) []byte {
	m.fits(dst)
	if o, ok := v.o.(*match); ok {
		v = o.group(0)
	}
	switch v.kind() {
	case kindNil:
		return dst
	case kindString:
		m.charge(len(toString(v)), 1)
		return append(dst, toString(v)...)
	case kindTime:
		t, _ := v.v.Time()
		return t.Local().AppendFormat(dst, time.DateTime+" -0700")
	}
	return m.appendInspect(dst, v, 0)
}

func (m *Machine) appendInspect(dst []byte, v Value, depth int) []byte {
	m.descend(depth)
	m.fits(dst)
	switch o := v.o.(type) {
	case *array:
		dst = append(dst, '[')
		for i, item := range o.items {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = m.appendInspect(dst, item, depth+1)
		}
		return append(dst, ']')
	case *Hash:
		separator := ""
		dst = append(dst, '{')
		for key, value := range o.all() {
			dst, separator = m.appendInspect(append(dst, separator...), key, depth+1), ", "
			dst = m.appendInspect(append(dst, "=>"...), value, depth+1)
		}
		return append(dst, '}')
	case *match:
		dst = m.appendInspect(append(dst, "#<MatchData "...), o.group(0), depth)
		for i, name := range o.names[1:] {
			dst = m.appendInspect(fmt.Appendf(dst, " %s:", cmp.Or(name, fmt.Sprint(i+1))), o.group(i+1), depth)
		}
		return append(dst, '>')
	case plainTime:
		t, _ := v.v.Time()
		return t.Local().AppendFormat(dst, time.DateTime+".999999999 -0700")
	}
	before := len(dst)
	dst = v.v.AppendInspect(dst)
	m.charge(len(dst)-before, 1)
	return dst
}

// equal is ==.
func (m *Machine) equal(a, b Value, depth int) bool {
	switch x := a.o.(type) {
	case *array:
		y, ok := b.o.(*array)
		m.descend(depth)
		if !ok || len(x.items) != len(y.items) {
			return false
		}
		m.step(len(x.items))
		for i := range x.items {
			if !m.equal(x.items[i], y.items[i], depth+1) {
				return false
			}
		}
		return true
	case *Hash:
		y, ok := b.o.(*Hash)
		return ok && x.size == y.size && x.within(m, y, depth)
	case *match:
		y, ok := b.o.(*match)
		return ok && x.equal(y)
	}
	if a.v.IsNumber() && b.v.IsNumber() {
		order, ok := compareNumbers(a, b)
		return ok && order == 0
	}
	return a.o == b.o && event.Equal(a.v, b.v)
}

// compare is <=>. It reports false where that gives nil.
func (m *Machine) compare(a, b Value, depth int) (int, bool) {
	if a.v.IsNumber() && b.v.IsNumber() {
		return compareNumbers(a, b)
	}
	k := a.kind()
	switch {
	case k != b.kind():
		return 0, false
	case k == kindString:
		return strings.Compare(toString(a), toString(b)), true
	case k == kindTimestamp || k == kindTime:
		s, _ := a.v.Time()
		t, _ := b.v.Time()
		return s.Compare(t), true
	case k == kindArray:
		x, y := a.o.(*array).items, b.o.(*array).items
		for i := range min(len(x), len(y)) {
			m.descend(depth)
			if order, ok := m.compare(x[i], y[i], depth+1); !ok || order != 0 {
				return order, ok
			}
		}
		return cmp.Compare(len(x), len(y)), true
	}
	return 0, m.equal(a, b, depth)
}

func (m *Machine) mustCompare(a, b Value) int {
	order, ok := m.compare(a, b, 0)
	m.step(1)
	if !ok {
		raise("ArgumentError", "comparison of %s with %s failed", a.className(), b.className())
	}
	return order
}

// ordered is <, <=, > and >=.
func (m *Machine) ordered(op string, a, b Value, less, same bool) bool {
	var order int
	switch k := a.kind(); {
	case a.v.IsNumber() && b.v.IsNumber():
		var ok bool
		if order, ok = compareNumbers(a, b); !ok {
			return false
		}
	case k == kindHash:
		x := a.o.(*Hash)
		y, ok := b.o.(*Hash)
		if !ok {
			wrongType(b, "Hash")
		}
		if !less {
			x, y = y, x
		}
		return (same || x.size < y.size) && x.within(m, y, 0)
	case k < kindInteger || k >= kindArray:
		noMethod(op, a)
	default:
		order = m.mustCompare(a, b)
	}
	return order == 0 && same || order != 0 && order < 0 == less
}

func isNaN(v Value) bool { return v.v.Kind() == event.KindFloat && math.IsNaN(v.v.Float()) }

// objectMethod returns the methods that every value has, and the conversions.
func objectMethod(name string) method {
	switch name {
	case "nil?":
		return method{run: func(_ *Machine, c call) Value { return boolValue(c.self.isNil()) }}
	case "inspect":
		return method{run: func(m *Machine, c call) Value { return m.text(m.appendInspect(m.scratch[:0], c.self, 0)) }}
	case "to_s":
		return method{0, 1, noBlock, func(m *Machine, c call) Value {
			if len(c.args) == 0 {
				return stringValue(m.toText(c.self))
			}
			if k := c.self.kind(); k == kindDecimal {
				return stringValue(groupDigits(c.self.v.Text(), toInt(c.args[0])))
			} else if k != kindInteger {
				raise("ArgumentError", "wrong number of arguments (given 1, expected 0)")
			}
			return m.text(toBig(c.self).Append(m.scratch[:0], toInt(c.args[0])))
		}}
	case "to_a":
		return method{run: func(m *Machine, c call) Value {
			switch c.self.kind() {
			case kindNil:
				return m.newArray(nil)
			case kindArray:
				return c.self
			case kindMatch:
				return m.newArray(c.self.o.(*match).groups())
			}
			return m.newArray(m.elements(c))
		}}
	}
	return method{}
}

// groupDigits is BigDecimal#to_s(n), given its plain to_s.
func groupDigits(text string, n int) string {
	head, rest, _ := strings.Cut(text, ".")
	digits, exponent, found := strings.Cut(rest, "e")
	if !found {
		return text
	}
	var b strings.Builder
	for ; len(digits) > n; digits = digits[n:] {
		b.WriteString(digits[:n] + " ")
	}
	return head + "." + b.String() + digits + "e" + exponent
}
