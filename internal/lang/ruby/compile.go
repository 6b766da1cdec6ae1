package ruby

import (
	"math/big"
	"slices"
	"strconv"

	"github.com/sluice/sluice/internal/lang/ruby/syntax"
)

type node = syntax.Node

// compiler turns the trees of linked scripts into closures.
type compiler struct {
	*findings
	world     *world
	program   *Program
	selectors map[string]*selector
	scope     *scope
	unused    map[*node]bool // the calls whose results nothing reads
}

// scope is the function that is being compiled.
type scope struct {
	outer  *scope
	kind   syntax.Kind // Block, Lambda, Def, or Class for a class or an init
	source *syntax.Function
	code   *function
	// jumps counts the statements so far that may leave Machine.jump set, and throws those of them
	// that are inside a value, and so panic.
	jumps, throws int
	loops         int
	rescues       int
	returnedTo    bool // a block inside it has a return
}

func constant(v Value) expr { return func(*frame) Value { return v } }

func (c *compiler) function(source *syntax.Function, kind syntax.Kind) *function {
	code := &function{slots: len(source.Locals), plain: true}
	s := &scope{outer: c.scope, kind: kind, source: source, code: code}
	c.scope = s
	for i, p := range source.Params {
		c.param(code, p)
		code.plain = code.plain && p.Kind == syntax.Required && p.Target.Kind == syntax.Local && p.Target.Slot == i
	}
	code.spreads = len(code.params) > 1 || source.Spreads
	code.body = c.statement(source.Body)
	if s.throws > 0 || s.returnedTo {
		code.body = catching(code.body, nextJump, breakJump, returnJump)
	}
	c.scope = s.outer
	return code
}

func (c *compiler) param(code *function, source syntax.Param) {
	p := param{set: c.setter(source.Target), rest: source.Kind == syntax.Rest}
	if source.Default != nil {
		p.fallback = c.value(source.Default)
	}
	switch source.Kind {
	case syntax.Required:
		code.required++
	case syntax.Optional:
		code.optional++
	case syntax.Rest:
		code.rest = true
	case syntax.Keyword:
		p.name = Symbol(source.Target.Text)
		code.keywords = append(code.keywords, p)
	case syntax.KeywordRest:
		code.keywordRest = p.set
	case syntax.BlockParam:
		code.block = p.set
	}
	if source.Kind <= syntax.Rest {
		code.params = append(code.params, p)
	}
}

// catching turns the panic of one of these jumps to the frame back into Machine.jump.
func catching(body expr, jumps ...jump) expr {
	return func(f *frame) Value {
		v, thrown := f.try(body)
		if thrown == nil {
			return v
		}
		u, ok := thrown.(*unwind)
		if !ok || u.to != f || u.from != nil || !slices.Contains(jumps, u.jump) {
			panic(thrown)
		}
		f.jump = u.jump
		return u.value
	}
}

// value compiles code whose result is used, so that a jump out of it has to panic.
func (c *compiler) value(n *node) expr {
	before := c.scope.jumps
	e := c.statement(n)
	if c.scope.jumps == before {
		return e
	}
	c.scope.throws++
	return func(f *frame) Value {
		v := e(f)
		if f.jump != noJump {
			panic(&unwind{to: f, jump: f.jump, value: v})
		}
		return v
	}
}

// operand compiles a value that is only read, so that a written string need not be made each time.
func (c *compiler) operand(n *node) expr {
	if n.Is(syntax.String) {
		return constant(frozenString(n.Text))
	}
	return c.value(n)
}

// statement compiles code after which the caller looks at Machine.jump.
func (c *compiler) statement(n *node) expr {
	if v, ok := c.literal(n); ok {
		return constant(v)
	}
	switch n.Kind {
	case syntax.Self:
		return func(f *frame) Value { return f.self }
	case syntax.String:
		return func(f *frame) Value { return f.str(n.Text) }
	case syntax.Interpolate:
		return c.interpolate(n)
	case syntax.Regexp:
		source, options := c.value(n.Kids[0]), regexpOptions(n.Text)
		return func(f *frame) Value { return f.regexp(toString(source(f)), options) }
	case syntax.Array:
		return c.array(n)
	case syntax.Hash:
		return c.hash(n)
	case syntax.Range:
		first, last := c.value(n.Kids[0]), c.value(n.Kids[1])
		return func(f *frame) Value { return f.newRange(first(f), last(f), n.Flag) }
	case syntax.Local, syntax.InstanceVar, syntax.ClassVar, syntax.Global, syntax.Constant:
		return c.variable(n)
	case syntax.Assign:
		return c.assign(n)
	case syntax.Update:
		return c.update(n)
	case syntax.Defined:
		return c.defined(n.Kids[0])
	case syntax.Call:
		return c.call(n)
	case syntax.Super:
		return c.super(n)
	case syntax.Yield:
		return c.yield(n)
	case syntax.Lambda:
		code := c.function(n.Function, syntax.Lambda)
		return func(f *frame) Value { return (&Proc{code: code, outer: f, lambda: true, borrowed: true}).keep() }
	case syntax.Def:
		return c.def(n)
	case syntax.Class:
		return c.class(n)
	}
	return c.control(n)
}

// literal returns the value of n if that is the same each time, and can never change.
func (c *compiler) literal(n *node) (Value, bool) {
	if n == nil {
		return nil, true
	}
	switch n.Kind {
	case syntax.Nil:
		return nil, true
	case syntax.True, syntax.False:
		return Bool(n.Kind == syntax.True), true
	case syntax.Integer:
		i, _ := new(big.Int).SetString(n.Text, 0) // the parser has checked it
		if i.BitLen() > maxBits {
			lacks(n.At, "a number this large")
		}
		return bigValue(i), true
	case syntax.Float:
		f, _ := strconv.ParseFloat(n.Text, 64) // out of range is infinity, as in Ruby
		return Float(f), true
	case syntax.Symbol:
		return Symbol(n.Text), true
	case syntax.Regexp:
		if !n.Kids[0].Is(syntax.String) {
			return nil, false
		}
		re, err := newRegexp(n.Kids[0].Text, regexpOptions(n.Text))
		if err != nil {
			malformed(n.At, "%v", err)
		}
		return re, true
	case syntax.Range:
		if n.Kids[0].Is(syntax.Integer) && n.Kids[1].Is(syntax.Integer) {
			first, _ := c.literal(n.Kids[0])
			last, _ := c.literal(n.Kids[1])
			return &Range{first, last, n.Flag}, true
		}
	}
	return nil, false
}

func (c *compiler) interpolate(n *node) expr {
	var parts []expr
	for _, kid := range n.Kids {
		if kid.Kind != syntax.String || kid.Text != "" {
			parts = append(parts, c.operand(kid))
		}
	}
	return func(f *frame) Value {
		out := f.build()
		for _, part := range parts {
			out.add(f.Machine, part(f))
		}
		return out.finish(f.Machine)
	}
}

// pusher compiles a list, which may have splats, to code that pushes its values on the stack.
func (c *compiler) pusher(nodes []*node, compile func(*node) expr) func(*frame) {
	exprs, splats := make([]expr, len(nodes)), make([]bool, len(nodes))
	for i, n := range nodes {
		splats[i] = n.Kind == syntax.Splat
		if splats[i] {
			n = n.Kids[0]
		}
		exprs[i] = compile(n)
	}
	return func(f *frame) {
		for i, e := range exprs {
			v := e(f)
			if splats[i] {
				items := f.toArray(v).items
				f.charge(len(items), valueSize)
				f.stack = append(f.stack, items...)
			} else {
				f.stack = append(f.stack, v)
			}
		}
	}
}

func (c *compiler) array(n *node) expr {
	push := c.pusher(n.Kids, c.value)
	return func(f *frame) Value {
		base := len(f.stack)
		push(f)
		a := f.arrayOf(f.stack[base:]...)
		f.stack = f.stack[:base]
		return a
	}
}

func (c *compiler) hash(n *node) expr {
	var keys, values []expr
	written, distinct := map[string]bool{}, true
	for pair := range slices.Chunk(n.Kids, 2) {
		var key expr
		if pair[0] != nil {
			key = c.operand(pair[0])
		}
		if pair[0].Is(syntax.String) || pair[0].Is(syntax.Symbol) {
			distinct = distinct && !written[pair[0].Text]
			written[pair[0].Text] = true
		} else {
			distinct = false
		}
		keys, values = append(keys, key), append(values, c.value(pair[1]))
	}
	return func(f *frame) Value {
		h := f.newHash(len(keys))
		for i, key := range keys {
			switch {
			case distinct:
				h.add(f.Machine, key(f), values[i](f))
			case key == nil:
				h.merge(call{Machine: f.Machine}, as[*Hash](values[i](f)))
			default:
				h.set(f.Machine, key(f), values[i](f))
			}
		}
		return h
	}
}
