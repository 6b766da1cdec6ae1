package ruby

import (
	"slices"
	"strings"
)

// accessors adds the methods that read and write a variable.
func (c *Class) accessors(name, variable string, reads, writes bool) {
	if reads {
		c.methods[name] = &method{name: name, run: func(_ call, self Value) Value { return self.(holder).vars().get(variable) }}
	}
	if writes {
		c.methods[name+"="] = &method{name: name + "=", min: 1, max: 1,
			run: func(c call, self Value) Value { return c.setVariable(self, variable, c.args[0]) }}
	}
}

func defineModule() {
	d := class[*Class]("Module", lib.object)
	lib.module = d.Class
	d.get("name to_s inspect", func(c call, self *Class) Value { return c.str(self.name) })
	d.def("===", 1, 1, func(c call, self *Class) Value { return Bool(classOf(c.args[0]).inherits(self)) })
	for _, name := range []string{"attr_reader", "attr_writer", "attr_accessor"} {
		d.private(name, 0, many, func(c call, self *Class) Value {
			c.change(self)
			for _, arg := range c.args {
				self.accessors(toName(arg), "@"+toName(arg), name != "attr_writer", name != "attr_reader")
			}
			return nil
		})
	}
	d.private("include", 1, many, func(c call, self *Class) Value {
		c.change(self)
		for _, arg := range c.args {
			self.include(toModule(arg))
		}
		return self
	})
	d.private("extend module_function", 0, many, func(c call, self *Class) Value {
		c.change(self)
		self.extendsSelf = true
		return self
	})
	// Code that works keeps to the visibility that it declares, so that is not enforced.
	d.private("private public protected private_constant private_class_method", 0, many, func(call, *Class) Value { return nil })

	k := class[*Class]("Class", lib.module)
	lib.byKind[kindClass] = k.Class
	k.def("new", 0, many, func(c call, self *Class) Value {
		if !self.isOpen() {
			c.noMethod(self, "new")
		}
		c.charge(3, valueSize)
		o := &Object{class: self}
		c.invoke(self.method("initialize"), o, c.args, c.block)
		return o
	})

	// Code whose state changes runs on one worker at a time, so a Mutex has nothing left to do.
	mutex := class[Value]("Mutex", lib.object)
	mutex.static("new", 0, 0, func(call) Value { return &Object{class: mutex.Class} })
	mutex.get("synchronize", func(c call, _ Value) Value {
		c.claim(true)
		return c.yieldAll(c.block)
	})
}

// membersOf returns the names of a Struct's members, or nil for any other class.
func membersOf(c *Class) []string {
	for ; c != nil; c = c.super {
		if c.members != nil {
			return c.members
		}
	}
	return nil
}

func (m *Machine) memberValues(o *Object) *Array {
	a := m.arrayOf()
	for _, name := range membersOf(o.class) {
		a.push(m, o.get(name))
	}
	return a
}

func member(o *Object, key Value) string {
	names := membersOf(o.class)
	if isNumber(key) {
		i, ok := position(toInt(key), len(names))
		if !ok {
			raise("IndexError", "offset %d too large for struct(size:%d)", toInt(key), len(names))
		}
		return names[i]
	}
	if !slices.Contains(names, toName(key)) {
		raise("NameError", "no member '%s' in struct", toName(key))
	}
	return toName(key)
}

func newStruct(c call) Value {
	class := newClass("", lib.structure)
	class.members, class.statics["new"] = []string{}, lib.byKind[kindClass].methods["new"]
	c.charge(10*len(c.args), valueSize)
	for _, arg := range c.positional().args {
		name := string(as[Symbol](arg))
		class.members = append(class.members, name)
		class.accessors(name, name, true, true)
	}
	class.put("keywords", Bool(c.flag("keyword_init", false)))
	if c.block != nil && c.block.code != nil {
		c.inClass(class, c.block.code, c.block.outer, c.block.outer.nesting)
	}
	return class
}

func defineStruct() {
	d := class[*Object]("Struct", lib.object)
	lib.structure, d.includes = d.Class, []*Class{lib.enumerable}
	d.static("new", 1, many, newStruct)
	d.private("initialize", 0, many, func(c call, self *Object) Value {
		names, keywords := membersOf(self.class), false
		for class := range self.class.ancestors {
			keywords = keywords || truthy(class.get("keywords"))
		}
		if len(c.args) > len(names) {
			raise("ArgumentError", "struct size differs")
		}
		for i, name := range names {
			v := c.arg(i)
			if keywords {
				v, _ = c.option(Symbol(name))
			}
			self.put(name, v)
		}
		return nil
	})
	d.def("[]", 1, 1, func(c call, self *Object) Value { return self.get(member(self, c.args[0])) })
	d.def("[]=", 2, 2, func(c call, self *Object) Value { return c.setVariable(self, member(self, c.args[0]), c.args[1]) })
	d.def("dig", 1, many, dig)
	d.get("members", func(c call, self *Object) Value { return c.symbols(membersOf(self.class)) })
	d.get("to_a values", func(c call, self *Object) Value { return c.memberValues(self) })
	d.get("size length", func(_ call, self *Object) Value { return Int(len(membersOf(self.class))) })
	d.def("values_at", 0, many, func(c call, self *Object) Value { return c.send(c.memberValues(self), "values_at", c.args...) })
	d.iter("each", 0, 0, eachOf(func(c call, self *Object) []Value { return c.memberValues(self).items }))
	pairs := func(c call, self *Object) Value {
		return c.send(c.send(c.symbols(membersOf(self.class)), "zip", c.memberValues(self)), "to_h")
	}
	d.get("to_h", func(c call, self *Object) Value { return c.sendWith(pairs(c, self), "to_h", nil, c.block) })
	d.iter("each_pair", 0, 0, eachOf(func(c call, self *Object) []Value { return c.items(pairs(c, self)) }))
	d.def("==", 1, 1, func(c call, self *Object) Value {
		other, ok := c.args[0].(*Object)
		return Bool(ok && other.class == self.class && c.equal(c.memberValues(self), c.memberValues(other), 0))
	})
	d.get("inspect to_s", func(c call, self *Object) Value {
		var shown []string
		for _, name := range membersOf(self.class) {
			shown = append(shown, name+"="+c.inspect(self.get(name)))
		}
		return c.str("#<struct " + strings.TrimLeft(self.class.name+" ", " ") + strings.Join(shown, ", ") + ">")
	})
}
