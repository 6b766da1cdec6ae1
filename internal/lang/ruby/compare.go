package ruby

import (
	"cmp"
	"slices"
	"strings"
)

// equal is ==.
func (m *Machine) equal(a, b Value, depth int) bool {
	switch x := a.(type) {
	case *String:
		y, ok := b.(*String)
		return ok && m.scan(x.text) == y.text && (x.encoding == y.encoding || isASCII(x.text))
	case nil, Bool, Symbol:
		return a == b
	case Int, Float, *BigInt, *Rational, *Decimal:
		order, ok := compareNumbers(a, b)
		return ok && order == 0
	case *Array:
		y, ok := b.(*Array)
		m.descend(depth)
		m.step(len(x.items))
		return ok && slices.EqualFunc(x.items, y.items, func(a, b Value) bool { return m.equal(a, b, depth+1) })
	case *Hash:
		y, ok := b.(*Hash)
		m.descend(depth)
		return ok && x.size == y.size && x.within(m, y, depth)
	}
	return truthy(m.send(a, "==", b))
}

// matches is ===.
func (m *Machine) matches(pattern, subject Value) bool {
	switch p := pattern.(type) {
	case *Class:
		return classOf(subject).inherits(p)
	case *Range:
		return p.covers(m, subject)
	case *Regexp, *Proc, *Set, *IPAddr, *Object:
		return truthy(m.send(pattern, "===", subject))
	}
	return m.equal(pattern, subject, 0)
}

// compare is <=>. It reports false where that gives nil.
func (m *Machine) compare(a, b Value, depth int) (int, bool) {
	switch x := a.(type) {
	case Int, Float, *BigInt, *Rational, *Decimal:
		return compareNumbers(a, b)
	case *String:
		if y, ok := b.(*String); ok {
			return strings.Compare(m.scan(x.text), y.text), true
		}
		return 0, false
	case *Array:
		y, ok := b.(*Array)
		if !ok {
			return 0, false
		}
		for i := 0; i < len(x.items) && i < len(y.items); i++ {
			m.descend(depth)
			if order, ok := m.compare(x.items[i], y.items[i], depth+1); !ok || order != 0 {
				return order, ok
			}
		}
		return cmp.Compare(len(x.items), len(y.items)), true
	}
	return compareNumbers(m.send(a, "<=>", b), Int(0))
}

func (m *Machine) mustCompare(a, b Value) int {
	order, ok := m.compare(a, b, 0)
	m.step(1)
	if !ok {
		m.incomparable(a, b)
	}
	return order
}

func (m *Machine) incomparable(a, b Value) {
	other := classOf(b).name
	if k := kindOf(b); kindNil <= k && k <= kindFloat {
		other = m.inspect(b)
	}
	raise("ArgumentError", "comparison of %s with %s failed", classOf(a).name, other)
}

// spaceship is the method <=> of the classes that compare knows.
func spaceship[T Value](c call, self T) Value {
	if order, ok := c.compare(self, c.args[0], 0); ok {
		return Int(order)
	}
	return nil
}

// orderedBy returns the method <=> for a class whose values compare with each other only.
func orderedBy[T Value](compare func(a, b T) int) func(call, T) Value {
	return func(c call, self T) Value {
		if other, ok := c.args[0].(T); ok {
			return Int(compare(self, other))
		}
		return nil
	}
}

// equals is the method == of the classes that equal knows.
func equals[T Value](c call, self T) Value { return Bool(c.equal(self, c.args[0], 0)) }

// orderings are <, <=, > and >=, as tests of what <=> gives.
func orderings() map[string]func(int) bool {
	return map[string]func(int) bool{
		"<":  func(order int) bool { return order < 0 },
		"<=": func(order int) bool { return order <= 0 },
		">":  func(order int) bool { return order > 0 },
		">=": func(order int) bool { return order >= 0 },
	}
}

func defineComparable() {
	d := module("Comparable")
	lib.comparable = d.Class
	for name, holds := range orderings() {
		d.def(name, 1, 1, func(c call, self Value) Value { return Bool(holds(c.mustCompare(self, c.args[0]))) })
	}
	d.def("==", 1, 1, func(c call, self Value) Value {
		order, ok := c.compare(self, c.args[0], 0)
		return Bool(ok && order == 0)
	})
	d.def("between?", 2, 2, func(c call, self Value) Value {
		return Bool(c.mustCompare(self, c.args[0]) >= 0 && c.mustCompare(self, c.args[1]) <= 0)
	})
	d.def("clamp", 1, 2, func(c call, self Value) Value {
		least, most := c.args[0], c.arg(1)
		if len(c.args) == 1 {
			r := as[*Range](least)
			least, most = r.first, r.last
		}
		switch {
		case least != nil && most != nil && c.mustCompare(least, most) > 0:
			return raise("ArgumentError", "min argument must be smaller than max argument")
		case least != nil && c.mustCompare(self, least) < 0:
			return least
		case most != nil && c.mustCompare(self, most) > 0:
			return most
		}
		return self
	})
}
