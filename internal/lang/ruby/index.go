package ruby

import (
	"math/big"
	"slices"
	"strings"
)

// indexMethod is [] with a symbol or a range, and the arguments that it evaluates.
func indexMethod(first *node, args []*node) (method, []*node) {
	switch {
	case len(args) > 1:
	case first.kind == nSymbol:
		return method{run: func(_ *Machine, c call) Value {
			if found, ok := c.self.o.(*match); ok {
				return found.named(first.name)
			}
			if c.self.kind() != kindHash {
				c.undefined()
			}
			return Value{}
		}}, nil
	case first.kind == nRange:
		if (first.kids[0].shape()|first.kids[1].shape())&^shapeInteger != 0 {
			lacks(first.at, "a range whose ends could be other than integers")
		}
		return method{2, 2, noBlock, func(m *Machine, c call) Value { return m.span(c, first.name == "..") }}, first.kids
	}
	return method{}, nil
}

// sequenceLength returns the length of what can be sliced.
func sequenceLength(v Value) int {
	switch o := v.o.(type) {
	case *array:
		return len(o.items)
	case *match:
		return len(o.names)
	}
	s, ok := v.str()
	if !ok {
		noMethod("[]", v)
	}
	return length(s)
}

// span is self[from..to].
func (m *Machine) span(c call, inclusive bool) Value {
	from, to, endless := 0, -1, c.args[1].isNil()
	if !c.args[0].isNil() {
		from = toInt(c.args[0])
	}
	if !endless {
		to = toInt(c.args[1])
	}
	switch c.self.kind() {
	case kindHash:
		return Value{}
	case kindInteger:
		if inclusive && to >= from {
			to++
		}
		if endless || to < from {
			return m.bits(c.self, from, -1)
		}
		return m.bits(c.self, from, to-from)
	}
	n := sequenceLength(c.self)
	if from < 0 {
		from += n
		if from < 0 {
			return Value{}
		}
	}
	to = min(to, n)
	if to < 0 {
		to += n
	}
	if inclusive || endless {
		to++
	}
	return m.slice(c.self, from, max(to, from)-from)
}

// pastAllBits is a place at which every integer has only copies of its sign.
const pastAllBits = 1 << 30

func isPastAllBits(v, place Value) bool {
	return place.v.Float() > pastAllBits && isFinite(place) && (place.kind() == kindInteger || toBig(v).BitLen() < 63)
}

// bits is Integer#[]: count bits, or all if it is negative, from the given one up.
func (m *Machine) bits(v Value, from, count int) Value {
	m.step(10)
	n := toBig(v)
	checkDigits(max(-(from / 4), count/4))
	if from < 0 {
		n.Lsh(n, uint(-from))
	} else {
		n.Rsh(n, uint(from))
	}
	if count >= 0 {
		n.Mod(n, new(big.Int).Lsh(big.NewInt(1), uint(count)))
	}
	return bigValue(n)
}

// slice is v[from, count].
func (m *Machine) slice(v Value, from, count int) Value {
	if v.kind() == kindInteger {
		return m.bits(v, from, count)
	}
	n := sequenceLength(v)
	m.step(n / 256)
	if from < 0 {
		from += n
	}
	if from < 0 || from > n || count < 0 {
		return Value{}
	}
	count = min(count, n-from)
	switch o := v.o.(type) {
	case *array:
		return m.newArray(slices.Clone(o.items[from : from+count]))
	case *match:
		return m.newArray(o.groups()[from : from+count])
	}
	s := toString(v)
	s = s[advance(s, from):]
	return stringValue(s[:advance(s, count)])
}

func at(items []Value, i int) (Value, bool) {
	if i < 0 {
		i += len(items)
	}
	if i < 0 || i >= len(items) {
		return Value{}, false
	}
	return items[i], true
}

// index is v[key].
func (m *Machine) index(v, key Value) (found Value) {
	name, isName := key.str()
	switch o := v.o.(type) {
	case *Hash:
		found, _ = o.get(m, key)
		return found
	case *array:
		found, _ = at(o.items, toInt(key))
		return found
	case *match:
		if isName {
			return o.named(name)
		}
		found, _ = at(o.groups(), toInt(key))
		return found
	}
	s, isString := v.str()
	switch {
	case isString && isName:
		if strings.Contains(s, name) {
			return key
		}
	case isString:
		found = m.slice(v, toInt(key), 1)
		if found.isNil() || toString(found) != "" {
			return found
		}
	case v.kind() != kindInteger:
		noMethod("[]", v)
	case key.v.IsNumber() && key.v.Float() <= -1:
		return intValue(0)
	case isPastAllBits(v, key):
		return m.bits(v, pastAllBits, 1)
	default:
		return m.bits(v, toInt(key), 1)
	}
	return Value{}
}

// setIndex is v[key] = value, where v is not a string.
func (m *Machine) setIndex(v, key, value Value) {
	switch o := v.o.(type) {
	case *Hash:
		o.set(m, key, value)
	case *array:
		i := toInt(key)
		if i < 0 {
			i += len(o.items)
			if i < 0 {
				raise("IndexError", "index too small for array")
			}
		}
		if gap := i - len(o.items); gap >= 0 {
			m.charge(gap, valueSize)
			o.items = append(o.items, make([]Value, gap+1)...)
		}
		o.items[i] = value
	default:
		noMethod("[]=", v)
	}
}
