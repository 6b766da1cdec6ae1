package ruby

// toProc converts the value after an &.
func toProc(v Value) *Proc {
	switch v := v.(type) {
	case nil:
		return nil
	case Symbol:
		return &Proc{lambda: true, native: func(c call) Value { return c.send(c.arg(0), string(v), c.args[min(len(c.args), 1):]...) }}
	case *Hash:
		return &Proc{lambda: true, receiver: v, native: func(c call) Value { return v.index(c.Machine, c.arg(0)) }}
	}
	return as[*Proc](v)
}

func keptBlock(c call) *Proc {
	if c.block == nil {
		raise("ArgumentError", "tried to create Proc object without a block")
	}
	return c.block.keep()
}

func defineProc() {
	d := classFor[*Proc](kindProc, "Proc")
	d.static("new", 0, 0, func(c call) Value { return keptBlock(c) })
	d.def("call [] === yield", 0, many, func(c call, self *Proc) Value {
		last := c.last
		v := c.callProc(self, c.args, c.block)
		if self.lambda {
			c.last = last
		}
		return v
	})
	d.get("to_proc", itself)
	d.get("lambda?", func(_ call, self *Proc) Value { return Bool(self.lambda) })
	compose := func(c call, first, second Value) Value {
		c.charge(4, valueSize)
		return &Proc{lambda: true, receiver: c.arrayOf(first, second), native: func(c call) Value {
			return c.send(second, "call", c.send(first, "call", c.args...))
		}}
	}
	d.def(">>", 1, 1, func(c call, self *Proc) Value { return compose(c, self, as[*Proc](c.args[0])) })
	d.def("<<", 1, 1, func(c call, self *Proc) Value { return compose(c, as[*Proc](c.args[0]), self) })

	kernel := definer[Value]{lib.object}
	kernel.private("proc", 0, 0, func(c call, _ Value) Value { return keptBlock(c) })
	kernel.private("lambda", 0, 0, func(c call, _ Value) Value {
		p := *keptBlock(c)
		p.lambda = p.lambda || c.block.borrowed
		return &p
	})
}
