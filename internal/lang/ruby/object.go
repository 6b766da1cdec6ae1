package ruby

import (
	"hash/fnv"
	"slices"
)

func toModule(v Value) *Class {
	c, ok := v.(*Class)
	if !ok {
		raise("TypeError", "class or module required")
	}
	return c
}

// duplicate is dup for the values that have none of their own.
func (m *Machine) duplicate(v Value) Value {
	switch v := v.(type) {
	case *String:
		return m.like(v, v.text)
	case *Array:
		return m.arrayOf(v.items...)
	case *Hash:
		h := v.copy(m)
		h.fallback, h.compute = v.fallback, v.compute
		return h
	case *Set:
		return &Set{*v.members.copy(m)}
	case *Object:
		m.charge(len(v.variables)+1, valueSize)
		return &Object{class: v.class, variables: slices.Clone(v.variables)}
	case *Time:
		return &Time{Time: v.Time, utc: v.utc}
	case *Digest:
		return &Digest{algorithm: v.algorithm, input: slices.Clone(v.input)}
	}
	return v
}

func isFrozen(v Value) bool {
	if m, ok := v.(mutable); ok {
		return m.head().frozen
	}
	return true
}

func defineObject() {
	d := definer[Value]{lib.object}
	lib.byKind[kindObject] = lib.object
	d.private("initialize", 0, 0, func(call, Value) Value { return nil })
	d.get("class", func(_ call, self Value) Value { return classOf(self) })
	d.get("itself", itself)
	d.get("nil?", func(_ call, self Value) Value { return Bool(self == nil) })
	d.get("!", func(_ call, self Value) Value { return Bool(!truthy(self)) })
	d.def("== equal?", 1, 1, func(c call, self Value) Value { return Bool(self == c.args[0]) })
	d.def("!=", 1, 1, func(c call, self Value) Value { return Bool(!c.equal(self, c.args[0], 0)) })
	d.def("===", 1, 1, equals)
	d.def("eql?", 1, 1, func(c call, self Value) Value { return Bool(c.sameKey(self, c.args[0])) })
	d.def("=~", 1, 1, func(call, Value) Value { return nil })
	d.def("!~", 1, 1, func(c call, self Value) Value { return Bool(!truthy(c.send(self, "=~", c.args[0]))) })
	d.def("<=>", 1, 1, func(c call, self Value) Value {
		if self == c.args[0] || kindOf(self) == kindHash && c.equal(self, c.args[0], 0) {
			return Int(0)
		}
		return nil
	})
	d.get("hash", func(c call, self Value) Value {
		sum := fnv.New32a()
		sum.Write(c.appendKey(nil, self, 0))
		return Int(sum.Sum32())
	})
	d.def("is_a? kind_of?", 1, 1, func(c call, self Value) Value { return Bool(classOf(self).inherits(toModule(c.args[0]))) })
	d.def("instance_of?", 1, 1, func(c call, self Value) Value { return Bool(classOf(self) == toModule(c.args[0])) })
	d.def("respond_to?", 1, 2, func(c call, self Value) Value {
		name := toName(c.args[0])
		return Bool(respondsTo(self, name) || truthy(c.arg(1)) && methodOf(self, name) != nil)
	})
	d.def("send __send__ public_send", 1, many, func(c call, self Value) Value { return c.sendWith(self, toName(c.args[0]), c.args[1:], c.block) })
	d.def("method", 1, 1, func(c call, self Value) Value {
		name := toName(c.args[0])
		return &Proc{lambda: true, receiver: self, native: func(c call) Value { return c.sendWith(self, name, c.args, c.block) }}
	})
	d.get("tap", func(c call, self Value) Value {
		c.yield(c.block, self)
		return self
	})
	d.iter("then yield_self", 0, 0, func(c call, self Value) Value { return c.yield(c.block, self) })
	d.get("dup", func(c call, self Value) Value { return c.duplicate(self) })
	d.get("clone", func(c call, self Value) Value {
		twin := c.duplicate(self)
		if m, ok := twin.(mutable); ok && twin != self {
			m.head().frozen = isFrozen(self)
		}
		return twin
	})
	d.get("frozen?", func(_ call, self Value) Value { return Bool(isFrozen(self)) })
	d.get("freeze", func(c call, self Value) Value {
		if !isFrozen(self) {
			c.change(self.(mutable))
			self.(mutable).head().frozen = true
		}
		return self
	})
	d.get("to_s", func(c call, self Value) Value { return c.str("#<" + classOf(self).name + ">") })
	d.get("inspect", func(c call, self Value) Value { return c.str("#<" + classOf(self).name + ">") })
	defineInstanceVariables(d)
	defineNilAndBooleans()
}

func defineInstanceVariables(d definer[Value]) {
	variablesOf := func(v Value) *variables {
		if h, ok := v.(holder); ok {
			return h.vars()
		}
		return new(variables)
	}
	name := func(v Value) string {
		text := toName(v)
		if len(text) < 2 || text[0] != '@' {
			raise("NameError", "'%s' is not allowable as an instance variable name", text)
		}
		return text
	}
	d.def("instance_variable_get", 1, 1, func(c call, self Value) Value { return variablesOf(self).get(name(c.args[0])) })
	d.def("instance_variable_set", 2, 2, func(c call, self Value) Value { return c.setVariable(self, name(c.args[0]), c.args[1]) })
	d.def("instance_variable_defined?", 1, 1, func(c call, self Value) Value { return Bool(variablesOf(self).find(name(c.args[0])) != nil) })
	d.get("instance_variables", func(c call, self Value) Value { return c.symbols(variablesOf(self).visible()) })
}

func defineNilAndBooleans() {
	none := classFor[Value](kindNil, "NilClass")
	none.get("to_s", func(call, Value) Value { return frozenString("") })
	none.get("to_a", func(c call, _ Value) Value { return c.arrayOf() })
	none.get("to_h", func(c call, _ Value) Value { return c.newHash(0) })
	none.get("to_i", func(call, Value) Value { return Int(0) })
	none.get("to_f", func(call, Value) Value { return Float(0) })
	none.get("to_r", func(call, Value) Value { return &Rational{toRat(Int(0))} })
	none.get("to_d", func(call, Value) Value { return toDecimal(Int(0)) })
	yes, no := classFor[Value](kindTrue, "TrueClass"), classFor[Value](kindFalse, "FalseClass")
	yes.get("to_s", inspects)
	no.get("to_s", inspects)
	for _, d := range []definer[Value]{none, yes, no} {
		d.get("inspect", inspects)
		d.def("&", 1, 1, func(c call, self Value) Value { return Bool(truthy(self) && truthy(c.args[0])) })
		d.def("|", 1, 1, func(c call, self Value) Value { return Bool(truthy(self) || truthy(c.args[0])) })
		d.def("^", 1, 1, func(c call, self Value) Value { return Bool(truthy(self) != truthy(c.args[0])) })
	}
}
