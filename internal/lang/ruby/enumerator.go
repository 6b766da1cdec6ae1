package ruby

import "iter"

// Enumerator is a call that still needs its block.
type Enumerator struct {
	of     Value
	method *method
	args   []Value
}

func (*Enumerator) kind() kind { return kindEnumerator }

// packed returns the values of one yield as one.
func (c call) packed() Value {
	if len(c.args) > 1 {
		return c.arrayOf(c.args...)
	}
	return c.arg(0)
}

// each visits the items of an Enumerable.
func (m *Machine) each(v Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		switch v := v.(type) {
		case *Array:
			for i := 0; i < len(v.items) && yield(v.items[i]); i++ {
				m.step(1)
			}
		case *Hash:
			for key, value := range m.pairs(v) {
				if !yield(m.arrayOf(key, value)) {
					return
				}
			}
		case *Set:
			for member := range m.pairs(&v.members) {
				if !yield(member) {
					return
				}
			}
		case *Range:
			v.each(m, yield)
		default:
			m.eachByMethod(v, yield)
		}
	}
}

// eachByMethod calls the method each, and leaves it with a panic once yield has had enough.
func (m *Machine) eachByMethod(v Value, yield func(Value) bool) {
	enough := new(unwind)
	visit := &Proc{native: func(c call) Value {
		if !yield(c.packed()) {
			panic(enough)
		}
		return nil
	}}
	_, thrown := m.frames[0].try(func(*frame) Value { return m.sendWith(v, "each", nil, visit) })
	if thrown != nil && thrown != any(enough) {
		panic(thrown)
	}
}

// items returns the items of an Enumerable in a new slice.
func (m *Machine) items(v Value) []Value {
	if a, ok := v.(*Array); ok {
		return m.arrayOf(a.items...).items
	}
	a := m.arrayOf()
	for item := range m.each(v) {
		a.push(m, item)
	}
	return a.items
}

// eachItem is the method each of the classes that Machine.each knows.
func eachItem[T Value](c call, self T) Value {
	for item := range c.each(self) {
		c.yield(c.block, item)
	}
	return self
}

// eachOf returns a method that yields the parts of its receiver.
func eachOf[T Value](parts func(call, T) []Value) func(call, T) Value {
	return func(c call, self T) Value {
		for _, part := range parts(c, self) {
			c.yield(c.block, part)
		}
		return self
	}
}

func defineEnumerator() {
	d := hidden[*Enumerator]("Enumerator")
	d.includes, lib.byKind[kindEnumerator] = []*Class{lib.enumerable}, d.Class
	d.get("each", func(c call, e *Enumerator) Value { return c.invoke(e.method, e.of, e.args, c.block) })
	d.get("size", func(c call, e *Enumerator) Value { return Int(len(c.items(e))) })
	d.iter("with_index each_with_index", 0, 1, func(c call, e *Enumerator) Value {
		i := c.levels(0) - 1
		return c.invoke(e.method, e.of, e.args, &Proc{native: func(inner call) Value {
			i++
			return inner.yieldAll(c.block, inner.packed(), Int(i))
		}})
	})
	d.def("+", 1, 1, func(c call, e *Enumerator) Value {
		return c.send(c.send(c.toArray(e), "+", c.toArray(c.args[0])), "each")
	})
	d.iter("with_object", 1, 1, eachWithObject)
}
