package ruby

import (
	"slices"
	"strings"
)

func arrayOf(c call) *array {
	l, ok := c.self.o.(*array)
	if !ok {
		c.undefined()
	}
	return l
}

func hashOf(c call) *Hash {
	h, ok := c.self.o.(*Hash)
	if !ok {
		c.undefined()
	}
	return h
}

// collectionMethod returns the methods of arrays and hashes that take no block.
func collectionMethod(name string) method {
	switch name {
	case "[]":
		return method{1, 2, noBlock, func(m *Machine, c call) Value {
			if len(c.args) == 1 || c.args[1].isNil() && c.self.kind() == kindMatch {
				return m.index(c.self, c.args[0])
			}
			if c.self.kind() == kindInteger && isPastAllBits(intValue(0), c.args[0]) {
				c.args[0] = intValue(pastAllBits)
			}
			return m.slice(c.self, toInt(c.args[0]), toInt(c.args[1]))
		}}
	case "length", "size", "empty?":
		return method{run: size}
	case "include?", "key?", "has_key?":
		return method{1, 1, noBlock, include}
	case "keys", "values":
		return method{run: func(m *Machine, c call) Value {
			items := make([]Value, 0, hashOf(c).size)
			for key, value := range hashOf(c).all() {
				if c.name == "values" {
					key = value
				}
				items = append(items, key)
			}
			return m.newArray(items)
		}}
	case "fetch":
		return method{1, 2, noBlock, fetch}
	case "dig":
		return method{1, many, noBlock, func(m *Machine, c call) Value {
			for i, key := range c.args {
				if k := c.self.kind(); k == kindNil && i > 0 {
					break
				} else if k != kindArray && k != kindHash {
					c.undefined()
				}
				c.self = m.index(c.self, key)
			}
			return c.self
		}}
	case "merge":
		return method{1, 1, noBlock, func(m *Machine, c call) Value {
			merged := new(Hash)
			for _, c.self = range [...]Value{c.self, c.args[0]} {
				for key, value := range hashOf(c).all() {
					merged.set(m, key, value)
				}
			}
			return Value{o: merged}
		}}
	case "delete":
		return method{1, 1, noBlock, remove}
	case "push":
		return method{1, many, noBlock, push}
	case "last", "pop":
		return method{run: func(_ *Machine, c call) Value {
			l := arrayOf(c)
			v, ok := at(l.items, -1)
			if ok && name == "pop" {
				l.items = l.items[:len(l.items)-1]
			}
			return v
		}}
	case "join":
		return method{0, 1, noBlock, func(m *Machine, c call) Value {
			l, separator := arrayOf(c), ""
			if len(c.args) == 1 && !c.args[0].isNil() && len(l.items) > 0 {
				separator = toString(c.args[0])
			}
			return m.text(m.appendJoined(m.scratch[:0], l, separator, 0))
		}}
	case "reverse":
		return method{run: reverse}
	case "compact":
		return method{run: compact}
	case "flatten":
		return method{run: func(m *Machine, c call) Value {
			var items []Value
			for _, item := range m.elements(c) {
				if c.self.kind() == kindHash {
					items = append(items, item.o.(*array).items...)
				} else {
					items = m.appendFlat(items, item, 0)
				}
			}
			return m.newArray(items)
		}}
	case "captures":
		return method{run: func(m *Machine, c call) Value {
			found, ok := c.self.o.(*match)
			if !ok {
				c.undefined()
			}
			return m.newArray(found.groups()[1:])
		}}
	}
	return method{}
}

func size(m *Machine, c call) Value {
	var n int
	switch k := c.self.kind(); {
	case k == kindString && c.name == "empty?":
		n = len(toString(c.self))
	case k == kindHash:
		n = hashOf(c).size
	case k == kindInteger && c.name == "size":
		n = max(8, (toBig(c.self).BitLen()+7)/8)
	case k == kindString || k == kindArray || k == kindMatch && c.name != "empty?":
		n = sequenceLength(c.self)
		m.step(n / 256)
	default:
		c.undefined()
	}
	if c.name == "empty?" {
		return boolValue(n == 0)
	}
	return intValue(n)
}

func include(m *Machine, c call) Value {
	if s, ok := c.self.str(); ok && c.name == "include?" {
		m.step(len(s) / 256)
		return boolValue(strings.Contains(s, toString(c.args[0])))
	}
	if l, ok := c.self.o.(*array); ok && c.name == "include?" {
		m.step(len(l.items))
		return boolValue(slices.ContainsFunc(l.items, func(v Value) bool { return m.equal(v, c.args[0], 0) }))
	}
	return boolValue(hashOf(c).find(m, c.args[0]) >= 0)
}

func fetch(m *Machine, c call) (v Value) {
	var found bool
	if l, ok := c.self.o.(*array); ok {
		v, found = at(l.items, toInt(c.args[0]))
	} else {
		v, found = hashOf(c).get(m, c.args[0])
	}
	if found {
		return v
	}
	if len(c.args) == 1 {
		raise("KeyError", "key not found: %.100s", m.appendInspect(nil, c.args[0], 0))
	}
	return c.args[1]
}

// remove is delete on an array or a hash.
func remove(m *Machine, c call) (last Value) {
	l, ok := c.self.o.(*array)
	if !ok {
		return hashOf(c).delete(m, c.args[0])
	}
	m.step(len(l.items))
	l.items = slices.DeleteFunc(l.items, func(v Value) bool {
		same := m.equal(v, c.args[0], 0)
		if same {
			last = v
		}
		return same
	})
	return last
}

func push(m *Machine, c call) Value {
	l := arrayOf(c)
	m.charge(len(c.args), valueSize)
	l.items = append(l.items, c.args...)
	return c.self
}

func reverse(m *Machine, c call) Value {
	if s, ok := c.self.str(); ok {
		m.charge(len(s), 5)
		runes := []rune(s)
		slices.Reverse(runes)
		return stringValue(string(runes))
	}
	if c.self.kind() != kindArray {
		c.undefined()
	}
	items := m.elements(c)
	slices.Reverse(items)
	return Value{o: &array{items}}
}

func compact(m *Machine, c call) Value {
	h, ok := c.self.o.(*Hash)
	if !ok {
		return m.newArray(slices.DeleteFunc(m.elements(c), Value.isNil))
	}
	kept := new(Hash)
	for key, value := range h.all() {
		if !value.isNil() {
			kept.set(m, key, value)
		}
	}
	return Value{o: kept}
}

func (m *Machine) appendJoined(dst []byte, l *array, separator string, depth int) []byte {
	m.charge(len(l.items), len(separator))
	for i, item := range l.items {
		m.descend(depth)
		if i > 0 {
			dst = append(dst, separator...)
		}
		if inner, ok := item.o.(*array); ok {
			dst = m.appendJoined(dst, inner, separator, depth+1)
		} else {
			dst = m.appendText(dst, item)
		}
	}
	return dst
}

func (m *Machine) appendFlat(dst []Value, v Value, depth int) []Value {
	m.descend(depth)
	l, ok := v.o.(*array)
	if !ok {
		m.charge(1, valueSize)
		return append(dst, v)
	}
	for _, item := range l.items {
		dst = m.appendFlat(dst, item, depth+1)
	}
	return dst
}

func (m *Machine) arrayArithmetic(op byte, a, b Value) Value {
	x := a.o.(*array)
	y, isArray := b.o.(*array)
	switch {
	case op == '*' && b.kind() == kindString:
		return m.text(m.appendJoined(m.scratch[:0], x, toString(b), 0))
	case op == '*':
		n := toInt(b)
		m.charge(n, len(x.items)*valueSize)
		if n < 0 {
			raise("ArgumentError", "argument must be non-negative")
		}
		return m.newArray(slices.Repeat(x.items, n))
	case op != '+' && op != '-':
		return noMethod(string(op), a)
	case !isArray:
		return wrongType(b, "Array")
	case op == '+':
		return m.newArray(slices.Concat(x.items, y.items))
	}
	unwanted := new(Hash)
	for _, item := range y.items {
		unwanted.set(m, item, Value{})
	}
	m.step(len(x.items))
	return m.newArray(slices.DeleteFunc(slices.Clone(x.items), func(v Value) bool { return unwanted.find(m, v) >= 0 }))
}
