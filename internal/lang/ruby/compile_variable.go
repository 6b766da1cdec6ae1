package ruby

import (
	"slices"
	"strconv"

	"github.com/sluice/sluice/internal/lang/ruby/syntax"
)

func (f *frame) up(depth int) *frame {
	for range depth {
		f = f.outer
	}
	return f
}

// holderOf compiles the search for what holds an instance, class or global variable.
func (c *compiler) holderOf(n *node) func(*frame) holder {
	name, inFile := n.Text, c.program.Role == ScriptFile
	switch n.Kind {
	case syntax.InstanceVar:
		return func(f *frame) holder { return f.self.(holder) }
	case syntax.Global:
		if !isPlainGlobal(name) {
			lacks(n.At, "`%s`", name)
		}
		return func(f *frame) holder { return f.globals }
	}
	return func(f *frame) holder {
		if inFile && f.nesting.outer == nil {
			return f.globals
		}
		for class := range f.nesting.class.ancestors {
			if class.find(name) != nil {
				return class
			}
		}
		return f.nesting.class
	}
}

func (c *compiler) variable(n *node) expr {
	name, depth, slot := n.Text, n.Depth, n.Slot
	switch {
	case n.Kind == syntax.Local && depth == 0:
		return func(f *frame) Value { return f.vars[slot] }
	case n.Kind == syntax.Local:
		return func(f *frame) Value { return f.up(depth).vars[slot] }
	case n.Kind == syntax.Constant:
		return c.constant(n)
	case n.Kind == syntax.Global && !isPlainGlobal(name):
		return specialGlobal(n)
	}
	holder := c.holderOf(n)
	return func(f *frame) Value {
		if place := holder(f).vars().find(name); place != nil {
			return *place
		}
		if n.Kind == syntax.ClassVar {
			raise("NameError", "uninitialized class variable %s in %s", name, f.nesting.class.name)
		}
		return nil
	}
}

func specialGlobal(n *node) expr {
	method, isPart := map[string]string{"$~": "itself", "$&": "to_s", "$`": "pre_match", "$'": "post_match"}[n.Text]
	group, err := strconv.Atoi(n.Text[1:])
	switch {
	case isPart:
		return func(f *frame) Value {
			if f.last == nil {
				return nil
			}
			return f.send(f.last, method)
		}
	case err == nil && group > 0:
		return func(f *frame) Value { return f.last.group(f.Machine, group) }
	case n.Text == "$!":
		return func(f *frame) Value {
			if f.rescuing == nil {
				return nil
			}
			return f.rescuing
		}
	case n.Text == "$/":
		return constant(frozenString("\n"))
	case n.Text == "$stdout" || n.Text == "$stderr":
		return constant(Stream{})
	}
	lacks(n.At, "`%s`", n.Text)
	return nil
}

// builtIn returns the value of a constant that is sure to be the library's.
func (c *compiler) builtIn(n *node) (Value, bool) {
	if !n.Is(syntax.Constant) {
		return nil, false
	}
	if len(n.Kids) == 0 {
		v, ok := lib.object.constants[n.Text]
		return v, ok && (n.Flag || !c.constants[n.Text])
	}
	parent, _ := c.builtIn(n.Kids[0])
	if class, ok := parent.(*Class); ok {
		v, ok := class.constants[n.Text]
		return v, ok
	}
	return nil, false
}

// lookup compiles the search for a constant.
func (c *compiler) lookup(n *node) func(*frame) (Value, bool) {
	c.checkConstant(n)
	if v, ok := c.builtIn(n); ok {
		return func(*frame) (Value, bool) { return v, true }
	}
	if len(n.Kids) == 0 {
		return func(f *frame) (Value, bool) { return f.nesting.constant(n.Text) }
	}
	parent := c.value(n.Kids[0])
	return func(f *frame) (Value, bool) { return as[*Class](parent(f)).constant(n.Text) }
}

func (c *compiler) constant(n *node) expr {
	lookup := c.lookup(n)
	return func(f *frame) Value {
		v, ok := lookup(f)
		if !ok {
			raise("NameError", "uninitialized constant %s", n.Text)
		}
		return v
	}
}

// exists compiles the test whether a variable or a constant has been set.
func (c *compiler) exists(n *node) func(*frame) bool {
	switch n.Kind {
	case syntax.InstanceVar, syntax.ClassVar, syntax.Global:
		holder := c.holderOf(n)
		return func(f *frame) bool { return holder(f).vars().find(n.Text) != nil }
	case syntax.Constant:
		lookup := c.lookup(n)
		return func(f *frame) bool {
			_, ok := lookup(f)
			return ok
		}
	}
	return func(*frame) bool { return true }
}

func (c *compiler) defined(n *node) expr {
	for n.Kind == syntax.Sequence && len(n.Kids) == 1 {
		n = n.Kids[0]
	}
	word, ok := map[syntax.Kind]string{syntax.Local: "local-variable", syntax.InstanceVar: "instance-variable", syntax.Call: "method",
		syntax.ClassVar: "class variable", syntax.Global: "global-variable", syntax.Constant: "constant",
		syntax.String: "expression", syntax.Integer: "expression", syntax.Nil: "expression"}[n.Kind]
	if !ok {
		lacks(n.At, "this use of `defined?`")
	}
	answer, exists := frozenString(word), c.exists(n)
	if n.Kind == syntax.Call {
		c.checkCall(n)
		receiver := c.receiver(n)
		exists = func(f *frame) bool {
			return truthy(f.attempt("Exception", func() Value { return Bool(methodOf(receiver(f), n.Text) != nil) }))
		}
	}
	return func(f *frame) Value {
		if exists(f) {
			return answer
		}
		return nil
	}
}

func (c *compiler) setter(n *node) setter {
	if n == nil {
		return func(*frame, Value) {}
	}
	name, depth, slot := n.Text, n.Depth, n.Slot
	switch n.Kind {
	case syntax.Local:
		return func(f *frame, v Value) {
			home := f.up(depth)
			f.claim(home.shared)
			home.vars[slot] = v
		}
	case syntax.Constant:
		if len(n.Kids) > 0 || n.Flag {
			lacks(n.At, "setting a constant of another class")
		}
		return func(f *frame, v Value) {
			f.change(f.nesting.class)
			f.nesting.class.constants[name] = v
			if class, ok := v.(*Class); ok && class.name == "" {
				class.name = f.nesting.qualify(name)
			}
		}
	case syntax.Targets:
		return c.spreader(n.Kids)
	case syntax.Splat:
		return c.setter(n.Kids[0])
	case syntax.Call:
		write := c.writer(n)
		receiver, push, s := c.value(n.Kids[0]), c.pusher(n.Kids[1:], c.operand), c.selector(write.Text)
		return func(f *frame, v Value) {
			self, base := receiver(f), len(f.stack)
			push(f)
			f.stack = append(f.stack, v)
			f.invoke(f.find(self, s), self, f.stack[base:], nil)
			f.stack = f.stack[:base]
		}
	}
	holder := c.holderOf(n)
	return func(f *frame, v Value) { f.setVariable(holder(f), name, v) }
}

// writer returns the call that an assignment to `a.b` or `a[b]` makes.
func (c *compiler) writer(target *node) *node {
	write := *target
	write.Text, write.Kids = target.Text+"=", append(slices.Clone(target.Kids), &node{Kind: syntax.Nil})
	c.checkCall(&write)
	return &write
}

// spreader compiles the targets of a multiple assignment.
func (c *compiler) spreader(targets []*node) setter {
	var setters []setter
	for _, target := range targets {
		setters = append(setters, c.setter(target))
	}
	splat := slices.IndexFunc(targets, func(n *node) bool { return n.Kind == syntax.Splat })
	return func(f *frame, v Value) {
		items := []Value{v}
		if a, ok := v.(*Array); ok {
			items = a.items
		}
		for i, set := range setters {
			switch {
			case i == splat:
				n := max(len(items)-(len(setters)-i-1), 0)
				set(f, f.arrayOf(items[:n]...))
				items = items[n:]
			case len(items) == 0:
				set(f, nil)
			default:
				set(f, items[0])
				items = items[1:]
			}
		}
	}
}

func (c *compiler) assign(n *node) expr {
	if n.Kids[0].Kind == syntax.Call {
		return c.assignThroughCall(n)
	}
	target, value := n.Kids[0], c.value(n.Kids[1])
	if target.Kind == syntax.Local && target.Depth == 0 {
		slot := target.Slot
		return func(f *frame) Value {
			v := value(f)
			f.vars[slot] = v
			return v
		}
	}
	set := c.setter(target)
	return func(f *frame) Value {
		v := value(f)
		set(f, v)
		return v
	}
}

// combiner compiles the `op= value` of an update. Its result says whether to store the new value.
func (c *compiler) combiner(n *node) func(f *frame, old Value) (Value, bool) {
	value := c.value(n.Kids[1])
	if n.Text == "||" || n.Text == "&&" {
		stores := n.Text == "&&"
		return func(f *frame, old Value) (Value, bool) {
			if truthy(old) != stores {
				return old, false
			}
			return value(f), true
		}
	}
	operate := c.operator(n.Text, n.At)
	return func(f *frame, old Value) (Value, bool) { return operate(f, old, value(f)), true }
}

// update compiles `target op= value`. Arithmetic claims a shared target before it reads it, so that
// no count is lost.
func (c *compiler) update(n *node) expr {
	target := n.Kids[0]
	if target.Kind == syntax.Call {
		return c.assignThroughCall(n)
	}
	get, set, combine := c.variable(target), c.setter(target), c.combiner(n)
	if n.Text == "||" {
		read, exists := get, c.exists(target)
		get = func(f *frame) Value {
			if exists(f) {
				return read(f)
			}
			return nil
		}
	}
	claims := target.Kind == syntax.Local && n.Text != "||"
	return func(f *frame) Value {
		f.claim(claims && f.up(target.Depth).shared)
		v, stores := combine(f, get(f))
		if stores {
			set(f, v)
		}
		return v
	}
}

// assignThroughCall compiles an assignment or an update of `a.b` or `a[b]`.
func (c *compiler) assignThroughCall(n *node) expr {
	target := n.Kids[0]
	write := c.selector(c.writer(target).Text)
	receiver, push := c.value(target.Kids[0]), c.pusher(target.Kids[1:], c.operand)
	var compute func(f *frame, self Value, args []Value) (Value, bool)
	if n.Kind == syntax.Assign {
		value := c.value(n.Kids[1])
		compute = func(f *frame, _ Value, _ []Value) (Value, bool) { return value(f), true }
	} else {
		c.checkCall(target)
		read, combine, claims := c.selector(target.Text), c.combiner(n), n.Text != "||"
		compute = func(f *frame, self Value, args []Value) (Value, bool) {
			if changed, ok := self.(mutable); ok && claims {
				f.claim(changed.head().shared)
			}
			return combine(f, f.invoke(f.find(self, read), self, args, nil))
		}
	}
	return func(f *frame) Value {
		self, base := receiver(f), len(f.stack)
		if self == nil && target.Flag {
			return nil
		}
		push(f)
		v, stores := compute(f, self, f.stack[base:])
		if stores {
			f.stack, f.at = append(f.stack, v), target.At
			f.invoke(f.find(self, write), self, f.stack[base:], nil)
		}
		f.stack = f.stack[:base]
		return v
	}
}
