package ruby

import "github.com/sluice/sluice/event"

type compiler struct {
	Options
	program    *Program
	loop       *block // the innermost block or while loop
	hidesMatch *node  // a call that may set $~ in Ruby, and does not here
}

// statement compiles n in a place where a jump is noticed as soon as n ends.
func (c *compiler) statement(n *node) expr {
	switch n.kind {
	case nSequence, nIf, nCase, nAnd, nOr, nWhile:
		return c.control(n, c.statement)
	case nJump:
		return c.jump(n)
	}
	return c.value(n)
}

func (c *compiler) jump(n *node) expr {
	how, value := jumpNext, c.value(n.kids[0])
	switch {
	case n.name == "return":
		how = jumpReturn
	case n.name == "break" && c.loop == nil:
		lacks(n.at, "`break` outside a loop")
	case n.name == "break":
		how, c.loop.breaks = jumpBreak, true
	}
	return func(m *Machine) Value {
		v := value(m)
		m.jump = how
		return v
	}
}

// control compiles a node that chooses what runs, and has branch compile those parts.
func (c *compiler) control(n *node, branch func(*node) expr) expr {
	switch n.kind {
	case nIf:
		test, yes, no := c.value(n.kids[0]), branch(n.kids[1]), branch(n.kids[2])
		return func(m *Machine) Value {
			if test(m).truthy() {
				return yes(m)
			}
			return no(m)
		}
	case nAnd, nOr:
		left, right, goOn := c.value(n.kids[0]), branch(n.kids[1]), n.kind == nAnd
		return func(m *Machine) Value {
			if v := left(m); v.truthy() != goOn {
				return v
			}
			return right(m)
		}
	case nCase:
		return c.choice(n, branch)
	case nWhile:
		return c.while(n)
	}
	steps := each(n.kids, branch)
	if len(steps) == 1 {
		return steps[0]
	}
	return func(m *Machine) (v Value) {
		for _, step := range steps {
			v = step(m)
			if m.jump != jumpNone {
				break
			}
		}
		return v
	}
}

func each[T any](nodes []*node, compile func(*node) T) []T {
	out := make([]T, len(nodes))
	for i, n := range nodes {
		out[i] = compile(n)
	}
	return out
}

func (c *compiler) while(n *node) expr {
	outer := c.loop
	c.loop = new(block)
	test, body := c.value(n.kids[0]), c.statement(n.kids[1])
	c.loop = outer
	return func(m *Machine) Value {
		for test(m).truthy() {
			m.step(1)
			v := body(m)
			switch m.jump {
			case jumpBreak:
				m.jump = jumpNone
				return v
			case jumpReturn:
				return v
			}
			m.jump = jumpNone
		}
		return Value{}
	}
}

func (c *compiler) choice(n *node, branch func(*node) expr) expr {
	type arm struct {
		tests []func(*Machine, Value) bool
		body  expr
	}
	subject := c.value(n.kids[0])
	arms := each(n.kids[1:len(n.kids)-1], func(when *node) arm {
		last := len(when.kids) - 1
		return arm{each(when.kids[:last], c.when), branch(when.kids[last])}
	})
	otherwise := branch(n.kids[len(n.kids)-1])
	return func(m *Machine) Value {
		v := subject(m)
		for _, a := range arms {
			for _, test := range a.tests {
				if test(m, v) {
					return a.body(m)
				}
			}
		}
		return otherwise(m)
	}
}

// when compiles `n === value`.
func (c *compiler) when(n *node) func(*Machine, Value) bool {
	n = n.bare()
	switch n.kind {
	case nConstant:
		return classTest(n)
	case nRegexp:
		p := c.pattern(n)
		return func(m *Machine, v Value) bool {
			s, ok := v.str()
			if !ok {
				m.last = nil
			}
			return ok && p.search(m, s) >= 0
		}
	case nRange:
		low, high := n.kids[0].value, n.kids[1].value
		if !low.v.IsNumber() || !high.v.IsNumber() {
			lacks(n.at, "a range whose ends are not written as numbers")
		}
		return func(m *Machine, v Value) bool {
			above, ok := m.compare(low, v, 0)
			below, _ := m.compare(v, high, 0)
			return ok && above <= 0 && (below < 0 || below == 0 && n.name == "..")
		}
	}
	test := c.value(n)
	return func(m *Machine, v Value) bool { return m.equal(test(m), v, 0) }
}

// value compiles n for its value.
func (c *compiler) value(n *node) expr {
	switch n.kind {
	case nLiteral:
		v := n.value
		return func(*Machine) Value { return v }
	case nLocal:
		slot := n.local.slot
		return func(m *Machine) Value { return m.slots[slot] }
	case nGroup:
		c.program.groups = true
		group := int(n.name[0] - '0')
		return func(m *Machine) Value { return m.last.group(group) }
	case nText, nArray, nHash:
		return c.collection(n)
	case nAssign:
		return c.assign(n)
	case nSpread:
		value, slots := c.value(n.kids[0]), each(n.kids[1:], func(n *node) int { return n.local.slot })
		return func(m *Machine) Value {
			v := value(m)
			m.spread(slots, v)
			return v
		}
	case nSequence, nIf, nCase, nAnd, nOr:
		return c.control(n, c.value)
	case nCall:
		return c.call(n)
	case nFunction:
		return c.method(n, functionOf(n.name), func(*Machine) Value { return Value{} }, n.kids)
	}
	lacks(n.at, "%s", map[nodeKind]string{
		nSymbol: "a symbol as a value", nRegexp: "a regular expression as a value", nRange: "a range as a value",
		nConstant: "the constant `" + n.name + "`", nEvent: "the event as a value", nWhile: "a loop as a value",
		nJump: "`" + n.name + "` inside a value",
	}[n.kind])
	return nil
}

// push evaluates the expressions onto the stack. The caller drops them again.
func (m *Machine) push(values []expr) (pushed []Value, height int) {
	height = len(m.stack)
	for _, value := range values {
		v := value(m)
		m.stack = append(m.stack, v)
	}
	return m.stack[height:], height
}

func (c *compiler) collection(n *node) expr {
	parts, kind := each(n.kids, c.value), n.kind
	return func(m *Machine) (v Value) {
		values, height := m.push(parts)
		switch kind {
		case nText:
			b := m.scratch[:0]
			for _, part := range values {
				b = m.appendText(b, part)
			}
			v = m.text(b)
		case nArray:
			v = m.newArray(append([]Value(nil), values...))
		default:
			h := new(Hash)
			for i := 0; i < len(values); i += 2 {
				h.set(m, values[i], values[i+1])
			}
			v = Value{o: h}
		}
		m.stack = m.stack[:height]
		return v
	}
}

// combine compiles the right side of an assignment. The result reports whether to store its value.
func (c *compiler) combine(n *node) func(m *Machine, old Value) (Value, bool) {
	value := c.value(n.kids[1])
	switch n.name {
	case "":
		return func(m *Machine, _ Value) (Value, bool) { return value(m), true }
	case "||", "&&":
		keep := n.name == "||"
		return func(m *Machine, old Value) (Value, bool) {
			if old.truthy() == keep {
				return old, false
			}
			return value(m), true
		}
	}
	op := c.operator(callNode(n.at, n.name, n.kids...))
	return func(m *Machine, old Value) (Value, bool) { return op(m, old, value(m)), true }
}

func (c *compiler) assign(n *node) expr {
	target := n.kids[0]
	if target.kind == nLocal {
		slot, combine := target.local.slot, c.combine(n)
		return func(m *Machine) Value {
			v, _ := combine(m, m.slots[slot])
			m.slots[slot] = v
			return v
		}
	}
	if target.kids[0].kind == nEvent {
		c.refuseWrite(target.kids[0].at, "event[...] =")
		lacks(target.at, "`event[...] =`")
	}
	if target.kids[0].shape()&shapeString != 0 {
		lacks(target.at, "`[]=` on a value that could be a string")
	}
	receiver, index, combine, reads := c.value(target.kids[0]), c.value(target.kids[1]), c.combine(n), n.name != ""
	return func(m *Machine) Value {
		r, key, old := receiver(m), index(m), Value{}
		if reads {
			old = m.index(r, key)
		}
		v, store := combine(m, old)
		if store {
			m.setIndex(r, key, v)
		}
		return v
	}
}

func classTest(n *node) func(*Machine, Value) bool {
	var kinds []kind
	n = n.bare()
	switch {
	case n.kind != nConstant:
		lacks(n.at, "a class that is not written out")
	case n.name == "Numeric":
		kinds = []kind{kindInteger, kindFloat, kindDecimal}
	case n.name == "TrueClass" || n.name == "FalseClass":
		want := event.Bool(n.name == "TrueClass")
		return func(_ *Machine, v Value) bool { return event.Equal(v.v, want) }
	default:
		for k, name := range classNames {
			if name == n.name {
				kinds = append(kinds, kind(k))
			}
		}
	}
	if kinds == nil {
		lacks(n.at, "the constant `%s`", n.name)
	}
	first, last := kinds[0], kinds[len(kinds)-1]
	return func(_ *Machine, v Value) bool { k := v.kind(); return first <= k && k <= last }
}
