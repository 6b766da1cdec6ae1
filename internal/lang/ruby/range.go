package ruby

import "math"

// Range is a Range. Either end may be nil.
type Range struct {
	first, last Value
	exclusive   bool
}

func (*Range) kind() kind { return kindRange }

func (m *Machine) newRange(first, last Value, exclusive bool) *Range {
	if first != nil && last != nil {
		if _, ok := m.compare(first, last, 0); !ok {
			raise("ArgumentError", "bad value for range")
		}
	}
	m.charge(2, valueSize)
	return &Range{first, last, exclusive}
}

// reaches reports whether v is not past the end, for a count in the direction of sign.
func (r *Range) reaches(m *Machine, v Value, sign int) bool {
	if r.last == nil {
		return true
	}
	order, ok := m.compare(v, r.last, 0)
	return ok && (order*sign < 0 || order == 0 && !r.exclusive)
}

func (r *Range) covers(m *Machine, v Value) bool {
	if r.first != nil {
		if order, ok := m.compare(r.first, v, 0); !ok || order > 0 {
			return false
		}
	}
	return r.reaches(m, v, 1)
}

func (r *Range) each(m *Machine, yield func(Value) bool) {
	if first, ok := r.first.(*String); ok && r.last != nil {
		r.eachString(m, first, yield)
		return
	}
	if !respondsTo(r.first, "succ") {
		raise("TypeError", "can't iterate from %s", classOf(r.first).name)
	}
	for v := r.first; r.reaches(m, v, 1) && yield(v); {
		m.step(1)
		if v.kind() == kindInteger {
			v = m.arithmetic('+', v, Int(1))
		} else {
			v = m.send(v, "succ")
		}
	}
}

func (r *Range) eachString(m *Machine, first *String, yield func(Value) bool) {
	last := toString(r.last)
	if len(first.text) == len(last) && first.text > last {
		return
	}
	for text := first.text; len(text) <= len(last) && text != "" && (text != last || !r.exclusive); {
		m.step(1)
		if !yield(m.like(first, text)) || text == last {
			return
		}
		if len(last) == 1 {
			text = string([]byte{text[0] + 1})
		} else {
			text = successor(text)
		}
	}
}

// stepThrough yields the numbers of a range, so far apart. A nil step is 1.
func (c call) stepThrough(r *Range, step Value) {
	if step == nil {
		step = Int(1)
	}
	direction := c.mustCompare(step, Int(0))
	if direction == 0 {
		raise("ArgumentError", "step can't be 0")
	}
	if r.last != nil {
		c.mustCompare(r.first, r.last)
	}
	if kindOf(r.first) != kindFloat && kindOf(step) != kindFloat && (kindOf(r.last) != kindFloat || !isFinite(r.last)) {
		for v := r.first; r.reaches(c.Machine, v, direction); v = c.arithmetic('+', v, step) {
			c.yield(c.block, v)
		}
		return
	}
	first, last, unit := toFloat(r.first), math.Inf(direction), toFloat(step)
	if r.last != nil {
		last = toFloat(r.last)
	}
	slack := min((math.Abs(first)+math.Abs(last)+math.Abs(last-first))/math.Abs(unit)*0x1p-52, 0.5)
	if r.exclusive {
		slack = -slack
	}
	for i := 0.0; i <= (last-first)/unit+slack; i++ {
		x := i*unit + first
		if (x-last)*unit > 0 {
			x = last
		}
		c.yield(c.block, Float(x))
	}
}

func rangeStep(c call, r *Range) Value {
	if isNumber(r.first) {
		c.stepThrough(r, c.arg(0))
		return r
	}
	i, step := 0, c.intArg(0, 1)
	if step <= 0 {
		raise("ArgumentError", "step can't be 0 or negative")
	}
	for v := range c.each(r) {
		if i%step == 0 {
			c.yield(c.block, v)
		}
		i++
	}
	return r
}

func (r *Range) dots() string {
	if r.exclusive {
		return "..."
	}
	return ".."
}

func defineRange() {
	d := classFor[*Range](kindRange, "Range", lib.enumerable)
	d.static("new", 2, 3, func(c call) Value { return c.newRange(c.args[0], c.args[1], truthy(c.arg(2))) })
	d.get("begin", func(_ call, r *Range) Value { return r.first })
	d.get("end", func(_ call, r *Range) Value { return r.last })
	d.get("exclude_end?", func(_ call, r *Range) Value { return Bool(r.exclusive) })
	d.def("first", 0, 1, func(c call, r *Range) Value {
		if len(c.args) == 0 {
			return r.first
		}
		return take(c, r)
	})
	d.def("last", 0, 1, func(c call, r *Range) Value {
		if len(c.args) == 0 {
			return r.last
		}
		return c.send(c.toArray(r), "last", c.args[0])
	})
	for name, sign := range map[string]int{"min": -1, "max": 1} {
		d.def(name, 0, 1, func(c call, r *Range) Value {
			switch {
			case len(c.args) > 0 || c.block != nil || r.exclusive && sign > 0:
				return c.invoke(lib.enumerable.methods[name], r, c.args, c.block)
			case !r.reaches(c.Machine, r.first, 1):
				return nil
			case sign < 0:
				return r.first
			}
			return r.last
		})
	}
	d.get("size", func(c call, r *Range) Value {
		if !isNumber(r.first) {
			return nil
		}
		if r.last == nil || !isFinite(r.last) {
			return Float(math.Inf(1))
		}
		width := c.arithmetic('-', r.last, r.first)
		n := c.arithmetic('+', round(width, nil, toFloor), Int(1))
		if r.exclusive {
			n = round(width, nil, toCeiling)
		}
		return c.send(n, "clamp", &Range{first: Int(0)})
	})
	d.def("=== cover?", 1, 1, func(c call, r *Range) Value {
		if inner, ok := c.args[0].(*Range); ok {
			return Bool(r.covers(c.Machine, inner.first) && r.covers(c.Machine, c.send(inner, "max")))
		}
		return Bool(r.covers(c.Machine, c.args[0]))
	})
	d.def("include? member?", 1, 1, func(c call, r *Range) Value {
		if kindOf(r.first) == kindString {
			return Bool(findIndex(c, r) != nil)
		}
		return Bool(r.covers(c.Machine, c.args[0]))
	})
	d.iter("each", 0, 0, eachItem)
	d.iter("bsearch", 0, 0, func(c call, r *Range) Value { return bsearch(c, c.toArray(r)) })
	d.iter("step %", 0, 1, rangeStep)
	d.def("==", 1, 1, func(c call, r *Range) Value {
		other, ok := c.args[0].(*Range)
		return Bool(ok && r.exclusive == other.exclusive && c.equal(r.first, other.first, 0) && c.equal(r.last, other.last, 0))
	})
	d.get("to_s", func(c call, r *Range) Value { return c.made(c.toText(r.first) + r.dots() + c.toText(r.last)) })
	d.get("inspect", func(c call, r *Range) Value {
		show := func(end Value) string {
			if end == nil {
				return ""
			}
			return c.inspect(end)
		}
		return c.made(show(r.first) + r.dots() + show(r.last))
	})
}
