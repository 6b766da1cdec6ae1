package ruby

import (
	"slices"
	"strings"
)

// Class is a class or a module.
type Class struct {
	header
	variables
	name      string
	super     *Class
	includes  []*Class
	methods   map[string]*method
	statics   map[string]*method
	constants map[string]Value
	members   []string // of a Struct
	module    bool
	// extendsSelf says that its methods may be called on the module itself.
	extendsSelf bool
}

// Object is an instance of a class that code has defined, or an exception.
type Object struct {
	header
	variables
	class *Class
}

func (*Class) kind() kind  { return kindClass }
func (*Object) kind() kind { return kindObject }

// variables are instance or class variables. The library keeps its own under names without an @.
type variables []variable

type variable struct {
	name  string
	value Value
}

// holder is a value that has variables.
type holder interface {
	mutable
	vars() *variables
}

func (vs *variables) vars() *variables { return vs }

func (vs *variables) find(name string) *Value {
	for i := range *vs {
		if (*vs)[i].name == name {
			return &(*vs)[i].value
		}
	}
	return nil
}

func (vs *variables) get(name string) Value {
	if place := vs.find(name); place != nil {
		return *place
	}
	return nil
}

func (vs *variables) put(name string, v Value) {
	if place := vs.find(name); place != nil {
		*place = v
	} else {
		*vs = append(*vs, variable{name, v})
	}
}

// visible returns the names of the instance variables.
func (vs *variables) visible() (names []string) {
	for _, v := range *vs {
		if strings.HasPrefix(v.name, "@") && !strings.HasPrefix(v.name, "@@") {
			names = append(names, v.name)
		}
	}
	return names
}

func (m *Machine) setVariable(of Value, name string, v Value) Value {
	h, ok := of.(holder)
	if !ok {
		raise("FrozenError", "can't modify frozen %s", classOf(of).name)
	}
	m.change(h)
	h.vars().put(name, v)
	return v
}

// method is written either in Go, as run, or in Ruby, as code.
type method struct {
	name     string
	min, max int
	run      func(call, Value) Value
	// enumerates says that without a block it gives an Enumerator.
	enumerates bool
	// private says that it is a function, which takes no receiver.
	private bool
	// readsMachine says that confined code may not call it.
	readsMachine bool

	code    *function
	owner   *Class
	nesting *nesting
	static  bool
}

// nesting is the class bodies that enclose a piece of code, innermost first.
type nesting struct {
	class *Class
	outer *nesting
}

func newClass(name string, super *Class) *Class {
	return &Class{name: name, super: super, methods: map[string]*method{}, statics: map[string]*method{}, constants: map[string]Value{}}
}

// ancestors visits the class, its modules and its superclasses in the order of a search.
func (c *Class) ancestors(yield func(*Class) bool) {
	for ; c != nil; c = c.super {
		if !yield(c) {
			return
		}
		for _, module := range c.includes {
			if !yield(module) {
				return
			}
		}
	}
}

func (c *Class) inherits(from *Class) bool {
	for ancestor := range c.ancestors {
		if ancestor == from {
			return true
		}
	}
	return false
}

func (c *Class) include(module *Class) {
	c.includes = slices.Concat([]*Class{module}, module.includes, c.includes)
}

// method returns the instance method of that name, or nil.
func (c *Class) method(name string) *method {
	for ancestor := range c.ancestors {
		if found := ancestor.methods[name]; found != nil {
			return found
		}
	}
	return nil
}

// staticMethod returns the method that a call on the class itself finds, or nil.
func (c *Class) staticMethod(name string) *method {
	for each := c; each != nil; each = each.super {
		if found := each.statics[name]; found != nil {
			return found
		}
	}
	if found := c.methods[name]; found != nil && c.extendsSelf {
		return found
	}
	return classOf(c).method(name)
}

func (c *Class) constant(name string) (Value, bool) {
	for ancestor := range c.ancestors {
		if v, ok := ancestor.constants[name]; ok {
			return v, true
		}
	}
	return nil, false
}

func (n *nesting) constant(name string) (Value, bool) {
	for each := n; each != nil; each = each.outer {
		if v, ok := each.class.constants[name]; ok {
			return v, true
		}
	}
	if v, ok := n.class.constant(name); ok {
		return v, true
	}
	return lib.object.constant(name)
}

// selector is the name in a call, with the method that it means for each built-in kind.
type selector struct {
	name  string
	table [kinds]*method
}

func newSelector(name string) *selector {
	s := &selector{name: name}
	for k := kindNil; k < kinds; k++ {
		if found := lib.byKind[k].method(name); found != nil && !found.private {
			s.table[k] = found
		}
	}
	return s
}

// methodOf returns the method of v, which may be private, or nil.
func methodOf(v Value, name string) *method {
	if c, ok := v.(*Class); ok {
		return c.staticMethod(name)
	}
	return classOf(v).method(name)
}

func respondsTo(v Value, name string) bool {
	found := methodOf(v, name)
	return found != nil && !found.private
}

// find returns the method that a call with a written receiver means.
func (m *Machine) find(self Value, s *selector) *method {
	if found := s.table[kindOf(self)]; found != nil {
		return found
	}
	found := methodOf(self, s.name)
	if found == nil || found.private {
		m.noMethod(self, s.name)
	}
	return found
}

func (m *Machine) noMethod(self Value, name string) Value {
	const longest = 65
	shown := "#<" + classOf(self).name + ">"
	if kindOf(self) != kindObject && kindOf(self) != kindEvent {
		if text := m.inspect(self); len(text) <= longest {
			shown = text + ":" + classOf(self).name
		}
	}
	return raise("NoMethodError", "undefined method `%s' for %s", name, shown)
}

func (m *Machine) invoke(what *method, self Value, args []Value, block *Proc) Value {
	if what.code != nil {
		return m.callMethod(what, self, args, block)
	}
	if len(args) < what.min || len(args) > what.max {
		wrongCount(len(args), what.min, what.max)
	}
	if what.enumerates && block == nil {
		return &Enumerator{self, what, slices.Clone(args)}
	}
	return what.run(call{m, args, block}, self)
}

// send calls a method by its name.
func (m *Machine) send(self Value, name string, args ...Value) Value {
	return m.sendWith(self, name, args, nil)
}

func (m *Machine) sendWith(self Value, name string, args []Value, block *Proc) Value {
	found := methodOf(self, name)
	if found == nil {
		m.noMethod(self, name)
	}
	base := len(m.stack)
	m.stack = append(m.stack, args...)
	m.enter(nil, 0) // the library can recurse through here without any code
	v := m.invoke(found, self, m.stack[base:], block)
	m.leave()
	m.stack = m.stack[:base]
	return v
}
