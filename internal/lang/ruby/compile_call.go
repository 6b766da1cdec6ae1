package ruby

import (
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby/syntax"
)

func (c *compiler) selector(name string) *selector {
	if c.selectors[name] == nil {
		c.selectors[name] = newSelector(name)
	}
	return c.selectors[name]
}

func (c *compiler) receiver(n *node) expr {
	if n.Kids[0] == nil {
		return func(f *frame) Value { return f.self }
	}
	return c.value(n.Kids[0])
}

func (c *compiler) call(n *node) expr {
	if c.program.Role == Predicate && n.Text == "[]" && isEvent(n.Kids[0]) {
		n.Text = "get"
	}
	if quick := c.textComparison(n); quick != nil {
		return quick
	}
	receiver := c.receiver(n)
	c.checkCall(n)
	if quick := c.shortcut(n, receiver); quick != nil {
		return quick
	}
	compile := c.value
	if onlyReadsArguments(n.Text) && !c.methods[n.Text] {
		compile = c.operand
	}
	find, push := c.finder(n), c.pusher(n.Kids[1:], compile)
	return c.withBlock(n, func(block func(*frame) *Proc) expr {
		at, safe := n.At, n.Flag
		return func(f *frame) Value {
			self, base := receiver(f), len(f.stack)
			if safe && self == nil {
				return nil
			}
			push(f)
			f.at = at
			v := f.invoke(find(f, self), self, f.stack[base:], block(f))
			f.stack = f.stack[:base]
			return v
		}
	})
}

// onlyReadsArguments reports whether the built-in methods of that name neither keep nor return a
// string that they are given.
func onlyReadsArguments(name string) bool {
	switch name {
	case "[]", "include?", "key?", "has_key?", "start_with?", "end_with?", "split", "join", "sub", "gsub", "sub!", "gsub!", "tr", "index",
		"delete", "dig", "tag", "strftime", "pack", "unpack", "unpack1", "eql?", "chomp", "rjust", "ljust", "count", "match", "match?":
		return true
	}
	return false
}

// finder compiles the search for the method of a call.
func (c *compiler) finder(n *node) func(*frame, Value) *method {
	name := n.Text
	if c.isBuiltInClass(n.Kids[0]) {
		class, _ := c.builtIn(n.Kids[0])
		if found := methodOf(class, name); found != nil {
			return func(*frame, Value) *method { return found }
		}
	}
	if n.Kids[0] != nil && n.Kids[0].Kind != syntax.Self {
		s := c.selector(name)
		return func(f *frame, self Value) *method { return f.find(self, s) }
	}
	return func(f *frame, self Value) *method {
		found := methodOf(self, name)
		if found == nil && len(n.Kids) == 1 {
			raise("NameError", "undefined local variable or method `%s' for #<%s>", name, classOf(self).name)
		}
		if found == nil {
			f.noMethod(self, name)
		}
		return found
	}
}

// withBlock compiles the block of a call, has build make the call, and ends that at a break.
func (c *compiler) withBlock(n *node, build func(block func(*frame) *Proc) expr) expr {
	switch {
	case n.Block == nil:
		return build(func(*frame) *Proc { return nil })
	case n.Block.Kind == syntax.Symbol:
		c.checkName(n.Block, n.Block.Text)
		s := c.selector(n.Block.Text)
		block := &Proc{lambda: true, native: func(c call) Value {
			if len(c.args) == 0 {
				raise("ArgumentError", "no receiver given")
			}
			return c.invoke(c.find(c.args[0], s), c.args[0], c.args[1:], c.block)
		}}
		return build(func(*frame) *Proc { return block })
	case n.Block.Kind != syntax.Block:
		value := c.value(n.Block)
		return build(func(f *frame) *Proc { return toProc(value(f)) })
	}
	code := c.function(n.Block.Function, syntax.Block)
	call := build(func(f *frame) *Proc {
		f.passed = Proc{code: code, outer: f, borrowed: true}
		return &f.passed
	})
	if !code.breaks {
		return call
	}
	return func(f *frame) Value {
		v, thrown := f.try(call)
		if u, ok := thrown.(*unwind); ok && u.to == f && u.from == code {
			return u.value
		}
		if thrown != nil {
			panic(thrown)
		}
		return v
	}
}

// shortcut compiles the commonest calls without the stack, or returns nil.
func (c *compiler) shortcut(n *node, receiver expr) expr {
	args, at := n.Kids[1:], n.At
	if n.Kids[0] == nil || n.Flag || n.Block != nil || slices.ContainsFunc(args, func(n *node) bool { return n.Kind == syntax.Splat }) {
		return c.frameCall(n)
	}
	switch name := n.Text; {
	case c.methods[name]:
	case name == "!" && len(args) == 0:
		return func(f *frame) Value { return Bool(!truthy(receiver(f))) }
	case name == "nil?" && len(args) == 0:
		return func(f *frame) Value { return Bool(receiver(f) == nil) }
	case len(args) == 1 && (name == "is_a?" || name == "kind_of?") && c.isBuiltInClass(args[0]):
		class, _ := c.builtIn(args[0])
		c.checkConstant(args[0])
		return func(f *frame) Value { return Bool(classOf(receiver(f)).inherits(class.(*Class))) }
	case len(args) == 1 && isOperator(name):
		operate, right := c.operator(name, at), c.operand(args[0])
		return func(f *frame) Value { return operate(f, receiver(f), right(f)) }
	case len(args) == 1 && (name == "get" || name == "remove" || name == "include?" && isEvent(n.Kids[0])), len(args) == 2 && name == "set":
		return c.fieldCall(n, receiver)
	case len(args) == 0 && !n.Kids[0].Is(syntax.Self) && !n.Kids[0].Is(syntax.Constant):
		s := c.selector(name)
		return func(f *frame) Value {
			self := receiver(f)
			f.at = at
			return f.invoke(f.find(self, s), self, nil, nil)
		}
	}
	return nil
}

// frameCall compiles the functions that look at their caller, or returns nil.
func (c *compiler) frameCall(n *node) expr {
	if n.Kids[0] != nil || n.Text != "block_given?" {
		return nil
	}
	_, depth := c.method(n)
	return func(f *frame) Value { return Bool(f.up(depth).block != nil) }
}

func isOperator(name string) bool {
	switch name {
	case "+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">=", "&":
		return true
	}
	return false
}

// operator compiles `a op b`, which needs no search for two small integers.
func (c *compiler) operator(name string, at int) func(f *frame, a, b Value) Value {
	if (name == "==" || name == "!=") && !c.methods[name] {
		wanted := name == "=="
		return func(f *frame, a, b Value) Value { return Bool(f.equal(a, b, 0) == wanted) }
	}
	s, small := c.selector(name), smallOperator(name)
	return func(f *frame, a, b Value) Value {
		x, isInt := a.(Int)
		y, bothInts := b.(Int)
		if isInt && bothInts {
			if v := small(x, y); v != nil {
				return v
			}
		}
		f.stack, f.at = append(f.stack, b), at
		base := len(f.stack) - 1
		v := f.invoke(f.find(a, s), a, f.stack[base:], nil)
		f.stack = f.stack[:base]
		return v
	}
}

// textComparison compiles `value.to_s == 'text'`, or returns nil.
func (c *compiler) textComparison(n *node) expr {
	if n.Text != "==" && n.Text != "!=" || len(n.Kids) != 2 || !n.Kids[0].Is(syntax.Call) || n.Kids[1].Kind != syntax.String {
		return nil
	}
	left, text, wanted := n.Kids[0], n.Kids[1].Text, n.Text == "=="
	if left.Text != "to_s" || len(left.Kids) != 1 || left.Flag || !isASCII(text) {
		return nil
	}
	subject := c.receiver(left)
	return func(f *frame) Value { return Bool(f.hasText(subject(f), text) == wanted) }
}

func (c *compiler) isBuiltInClass(n *node) bool {
	v, _ := c.builtIn(n)
	return kindOf(v) == kindClass
}

func isEvent(n *node) bool { return n.Is(syntax.Local) && n.Text == "event" }

// fieldCall compiles get, set, remove or include? with a written field reference, or returns nil.
func (c *compiler) fieldCall(n *node, receiver expr) expr {
	ref := n.Kids[1]
	path, err := event.ParsePath(ref.Text)
	if ref.Kind != syntax.String || err != nil {
		return nil
	}
	at, s, text := n.At, c.selector(n.Text), frozenString(ref.Text)
	if n.Text == "set" {
		value := c.value(n.Kids[2])
		return func(f *frame) Value {
			self, v := receiver(f), value(f)
			f.at = at
			if e, ok := self.(*Event); ok {
				return f.setField(e, path, v)
			}
			return f.invoke(f.find(self, s), self, []Value{text, v}, nil)
		}
	}
	act := (*Machine).getField
	switch n.Text {
	case "get":
		c.program.Reads = append(c.program.Reads, FieldRead{path, ref.At})
	case "remove":
		act = (*Machine).removeField
		if c.unused[n] {
			act = (*Machine).discardField
		}
	default:
		act = (*Machine).hasField
	}
	return func(f *frame) Value {
		self := receiver(f)
		if e, ok := self.(*Event); ok {
			return act(f.Machine, e, path)
		}
		f.at = at
		return f.invoke(f.find(self, s), self, []Value{text}, nil)
	}
}

// method returns the method that encloses n, and the number of blocks between them.
func (c *compiler) method(n *node) (s *scope, depth int) {
	for s = c.scope; s != nil && (s.kind == syntax.Block || s.kind == syntax.Lambda); s = s.outer {
		depth++
	}
	if s == nil || s.kind != syntax.Def {
		lacks(n.At, "`yield`, `super` or `block_given?` outside a method")
	}
	return s, depth
}

func (c *compiler) yield(n *node) expr {
	_, depth := c.method(n)
	push := c.pusher(n.Kids, c.value)
	return func(f *frame) Value {
		base := len(f.stack)
		push(f)
		v := f.yieldAll(f.up(depth).block, f.stack[base:]...)
		f.stack = f.stack[:base]
		return v
	}
}

func (c *compiler) super(n *node) expr {
	s, depth := c.method(n)
	args := n.Kids[1:]
	if n.Flag {
		for _, p := range s.source.Params {
			arg := &node{Kind: syntax.Local, Depth: depth, Slot: p.Target.Slot}
			switch p.Kind {
			case syntax.Required, syntax.Optional:
				args = append(args, arg)
			case syntax.Rest:
				args = append(args, &node{Kind: syntax.Splat, Kids: []*node{arg}})
			case syntax.Keyword, syntax.KeywordRest:
				lacks(n.At, "`super` that passes on keywords")
			}
		}
	}
	push := c.pusher(args, c.value)
	return c.withBlock(n, func(block func(*frame) *Proc) expr {
		return func(f *frame) Value {
			home, base := f.up(depth), len(f.stack)
			push(f)
			given := home.block
			if n.Block != nil {
				given = block(f)
			}
			v := f.invoke(home.method.overridden(home.self), home.self, f.stack[base:], given)
			f.stack = f.stack[:base]
			return v
		}
	})
}
