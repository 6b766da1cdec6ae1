package ruby

import "github.com/sluice/sluice/internal/lang/ruby/syntax"

// def compiles the definition of a method. Inline code runs it for every event, so defining what
// is defined already changes nothing, and leaves the world parallel.
func (c *compiler) def(n *node) expr {
	switch n.Text {
	case "method_missing", "respond_to_missing?", "const_missing", "hash", "eql?", "coerce", "to_str", "to_ary", "inherited", "included":
		lacks(n.At, "defining `%s`", n.Text)
	}
	code, name := c.function(n.Function, syntax.Def), n.Text
	result := Value(Symbol(name))
	return func(f *frame) Value {
		owner, static := f.nesting.class, false
		if n.Flag {
			owner, static = f.self.(*Class)
		}
		if owner == nil {
			owner = classOf(f.self)
		}
		table := owner.methods
		if static {
			table = owner.statics
		}
		if old := table[name]; old != nil && old.code == code {
			return result
		}
		if owner.frozen {
			raise("FrozenError", "can't modify frozen class")
		}
		f.exclude()
		table[name] = &method{name: name, code: code, owner: owner, nesting: f.nesting, static: static}
		return result
	}
}

// overridden returns what super means in the method, when it was called on self.
func (what *method) overridden(self Value) *method {
	if what.static && what.owner.super != nil {
		if found := what.owner.super.staticMethod(what.name); found != nil {
			return found
		}
	}
	passed := false
	for class := range classOf(self).ancestors {
		if found := class.methods[what.name]; passed && found != nil {
			return found
		}
		passed = passed || class == what.owner
	}
	raise("NoMethodError", "super: no superclass method `%s'", what.name)
	return nil
}

// qualify returns the full name of a class that is defined here.
func (n *nesting) qualify(name string) string {
	if n.class.inherits(lib.script) {
		return name
	}
	return n.class.name + "::" + name
}

func (c *compiler) class(n *node) expr {
	if _, taken := lib.object.constants[n.Text]; taken {
		lacks(n.At, "a class named as the built-in `%s`", n.Text)
	}
	if parent, _ := c.builtIn(n.Kids[0]); kindOf(parent) == kindClass && !parent.(*Class).isOpen() {
		lacks(n.At, "a subclass of `%s`", parent.(*Class).name)
	}
	super, body := constant(lib.object), c.function(n.Function, syntax.Class)
	if n.Kids[0] != nil {
		super = c.value(n.Kids[0])
	}
	return func(f *frame) Value {
		around := f.nesting.class
		f.change(around)
		class, exists := around.constants[n.Text].(*Class)
		if !exists {
			class = newClass(f.nesting.qualify(n.Text), nil)
			class.module = n.Flag
			if !n.Flag {
				class.super = as[*Class](super(f))
			}
			around.constants[n.Text] = class
		}
		return f.inClass(class, body, nil, f.nesting)
	}
}

// inClass runs the body of a class, which sees the variables of outer.
func (m *Machine) inClass(class *Class, body *function, outer *frame, around *nesting) Value {
	f := m.enter(class, body.slots)
	f.outer, f.nesting = outer, &nesting{class, around}
	v := body.body(f)
	m.jump = noJump
	m.leave()
	return v
}

// isOpen reports whether the instances of a class are Objects, so that it may have subclasses.
func (c *Class) isOpen() bool {
	return !c.module && (!c.frozen || c == lib.object || c.inherits(lib.classes["Exception"]))
}
