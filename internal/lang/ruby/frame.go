package ruby

import (
	"math"
	"slices"
	"strconv"
)

// expr is compiled code.
type expr func(*frame) Value

// frame is one call of a method or a block. Frames are used again, unless a Proc has captured them.
type frame struct {
	*Machine
	self    Value
	vars    []Value
	outer   *frame // where its block was written
	nesting *nesting
	method  *method
	block   *Proc // what its method was given
	passed  Proc  // the block of the call that it is making
	returns bool  // a return ends it, since it is a method or a lambda

	captured, shared bool
}

// jump is a return, next, break or retry on its way out of the statements that enclose it.
type jump uint8

const (
	noJump jump = iota
	nextJump
	breakJump
	returnJump
	retryJump
)

// unwind is the panic of a jump that has to pass through a call or out of a value.
type unwind struct {
	to    *frame
	jump  jump
	from  *function // for a break out of a block
	value Value
	tag   Value // for a throw
}

// function is the compiled body of a method or a block.
type function struct {
	body  expr
	slots int
	// The positional parameters are required, but for optional ones and a rest.
	params             []param
	required, optional int
	rest               bool
	keywords           []param
	keywordRest, block setter
	// plain says that it has only required parameters, which are its first slots.
	plain bool
	// spreads says that as a block it takes the items of a lone array.
	spreads bool
	breaks  bool
}

type setter func(*frame, Value)

type param struct {
	set      setter
	fallback expr
	rest     bool
	name     Value // of a keyword
}

// Proc is a block or a lambda.
type Proc struct {
	code   *function
	outer  *frame
	lambda bool
	// borrowed says that it is a frame's passed. Call keep before it may outlive the call.
	borrowed bool
	native   func(call) Value
	// receiver is what a native Proc holds on to, so that share can find it.
	receiver Value
}

func (*Proc) kind() kind { return kindProc }

// keep returns p in a form that may be called at any later time.
func (p *Proc) keep() *Proc {
	if p == nil || !p.borrowed {
		return p
	}
	kept := *p
	kept.borrowed = false
	for f := p.outer; f != nil && !f.captured; f = f.outer {
		f.captured, f.block = true, f.block.keep()
		if f.current != nil {
			f.current.captured = true
		}
	}
	return &kept
}

// takesPairs reports whether the block names at least two parameters.
func (p *Proc) takesPairs() bool { return p.code != nil && p.code.spreads }

func (m *Machine) enter(self Value, slots int) *frame {
	m.step(1)
	if m.depth == len(m.frames) {
		if m.depth == maxFrames {
			raise("SystemStackError", "stack level too deep")
		}
		m.frames = append(m.frames, &frame{Machine: m})
	}
	f := m.frames[m.depth]
	m.depth++
	f.self = self
	f.vars = slices.Grow(f.vars, slots)[:slots]
	return f
}

func (m *Machine) leave() {
	m.depth--
	f := m.frames[m.depth]
	if f.captured {
		m.memory -= (8 + len(f.vars)) * valueSize
		m.frames[m.depth] = &frame{Machine: m}
		return
	}
	clear(f.vars)
	f.vars, f.self, f.outer, f.method, f.block, f.returns = f.vars[:0], nil, nil, nil, nil, false
}

func (m *Machine) callMethod(what *method, self Value, args []Value, block *Proc) Value {
	f := m.enter(self, what.code.slots)
	f.nesting, f.method, f.block, f.returns = what.nesting, what, block, true
	f.bind(what.code, args, block, true)
	last := m.last
	m.last = nil
	v := what.code.body(f)
	m.jump, m.last = noJump, last
	m.leave()
	return v
}

func (m *Machine) callProc(p *Proc, args []Value, block *Proc) Value {
	if p.native != nil {
		m.enter(nil, 0)
		v := p.native(call{m, args, block})
		m.leave()
		return v
	}
	f := m.enterBlock(p, p.outer.self)
	f.bind(p.code, args, block, p.lambda)
	return f.runBlock(p.code)
}

// callAs calls a block with another self, as instance_eval does.
func (m *Machine) callAs(p *Proc, self Value) Value {
	if p.code == nil {
		return m.yield(p, self)
	}
	f := m.enterBlock(p, self)
	f.bind(p.code, []Value{self}, nil, false)
	return f.runBlock(p.code)
}

func (m *Machine) enterBlock(p *Proc, self Value) *frame {
	f := m.enter(self, p.code.slots)
	f.outer, f.nesting, f.returns = p.outer, p.outer.nesting, p.lambda
	return f
}

func (f *frame) runBlock(code *function) Value {
	v := code.body(f)
	if f.jump > nextJump && !f.returns {
		f.throwFromBlock(code, v)
	}
	f.jump = noJump
	f.leave()
	return v
}

func (f *frame) throwFromBlock(code *function, v Value) {
	u := &unwind{to: f.outer, jump: f.jump, value: v}
	if f.jump == breakJump {
		u.from = code
		panic(u)
	}
	for u.to != nil && !u.to.returns {
		u.to = u.to.outer
	}
	panic(u)
}

// yield calls a block with one value.
func (m *Machine) yield(p *Proc, v Value) Value {
	if p == nil {
		raise("LocalJumpError", "no block given (yield)")
	}
	if code := p.code; code != nil && code.plain && code.required == 1 && !code.spreads {
		f := m.enterBlock(p, p.outer.self)
		f.vars[0] = v
		return f.runBlock(code)
	}
	return m.yieldAll(p, v)
}

// yieldAll calls a block with several values.
func (m *Machine) yieldAll(p *Proc, values ...Value) Value {
	if p == nil {
		raise("LocalJumpError", "no block given (yield)")
	}
	base := len(m.stack)
	m.stack = append(m.stack, values...)
	v := m.callProc(p, m.stack[base:], nil)
	m.stack = m.stack[:base]
	return v
}

// yieldPair calls a block with [first, second], and makes that array only if the block needs it.
func (m *Machine) yieldPair(p *Proc, first, second Value) Value {
	if p != nil && p.takesPairs() {
		return m.yieldAll(p, first, second)
	}
	return m.yield(p, m.arrayOf(first, second))
}

func wrongCount(given, least, most int) {
	expected := strconv.Itoa(least)
	if most == many {
		expected += "+"
	} else if most > least {
		expected += ".." + strconv.Itoa(most)
	}
	raise("ArgumentError", "wrong number of arguments (given %d, expected %s)", given, expected)
}

// many is the most arguments of a method that takes any number.
const many = math.MaxInt

// bind gives the parameters their values. Unless it is strict, the count of arguments may be wrong.
func (f *frame) bind(code *function, args []Value, block *Proc, strict bool) {
	if !strict && code.spreads && len(args) == 1 {
		if a, ok := args[0].(*Array); ok {
			args = a.items
		}
	}
	if code.plain && (!strict || len(args) == code.required) {
		copy(f.vars[:code.required], args)
		return
	}
	var keywords *Hash
	if (code.keywords != nil || code.keywordRest != nil) && len(args) > code.required {
		if h, ok := args[len(args)-1].(*Hash); ok {
			keywords, args = h, args[:len(args)-1]
		}
	}
	most := code.required + code.optional
	if code.rest {
		most = many
	}
	if strict && (len(args) < code.required || len(args) > most) {
		wrongCount(len(args), code.required, most)
	}
	f.bindPositional(code, args)
	f.bindKeywords(code, keywords)
	if code.block != nil && block != nil {
		code.block(f, block.keep())
	}
}

func (f *frame) bindPositional(code *function, args []Value) {
	spare := max(len(args)-code.required, 0)
	for _, p := range code.params {
		switch {
		case p.rest:
			p.set(f, f.arrayOf(args[:spare]...))
			args = args[spare:]
		case p.fallback != nil && spare == 0:
			p.set(f, p.fallback(f))
		case len(args) > 0:
			if p.fallback != nil {
				spare--
			}
			p.set(f, args[0])
			args = args[1:]
		}
	}
}

func (f *frame) bindKeywords(code *function, given *Hash) {
	if code.keywords == nil && code.keywordRest == nil {
		return
	}
	left := new(Hash)
	if given != nil {
		left = given.copy(f.Machine)
	}
	for _, p := range code.keywords {
		v, ok := left.remove(f.Machine, p.name)
		if !ok && p.fallback == nil {
			raise("ArgumentError", "missing keyword: %s", f.inspect(p.name))
		}
		if !ok {
			v = p.fallback(f)
		}
		p.set(f, v)
	}
	if code.keywordRest != nil {
		code.keywordRest(f, left)
	} else if left.size > 0 {
		raise("ArgumentError", "unknown keyword: %s", f.inspect(left.keys()[0]))
	}
}
