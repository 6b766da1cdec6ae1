package ruby

import (
	"math/big"
	"slices"

	"github.com/sluice/sluice/event"
)

type blockRule uint8

const (
	noBlock blockRule = iota
	mayBlock
	needsBlock // without one, Ruby returns an Enumerator
)

// many is the most arguments of a method that takes any number.
const many = 1000

// method is a method, for every type that has it.
type method struct {
	least, most int
	block       blockRule
	run         func(m *Machine, c call) Value
}

// call is one call of a method. args is valid until the method returns.
type call struct {
	name  string
	self  Value
	args  []Value
	block *block
}

func (c call) undefined() Value { return noMethod(c.name, c.self) }

func methodOf(name string) method {
	for _, table := range [...]func(string) method{objectMethod, numberMethod, stringMethod, collectionMethod, enumerableMethod} {
		if found := table(name); found.run != nil {
			return found
		}
	}
	return method{}
}

func (c *compiler) call(n *node) expr {
	receiver, args := n.kids[0].bare(), n.kids[1:]
	switch {
	case receiver.kind == nEvent:
		return c.eventCall(n)
	case receiver.kind == nRange && n.name != "!":
		return c.rangeCall(n, receiver)
	case n.name == "!":
		operand := c.value(receiver)
		return func(m *Machine) Value { return boolValue(!operand(m).truthy()) }
	case n.name == "**":
		return c.value(power(n))
	}
	if compiled := c.patternCall(n); compiled != nil {
		return compiled
	}
	if compiled := c.membership(n); compiled != nil {
		return compiled
	}
	self := c.value(receiver)
	if !isLetter(n.name[0]) && n.name != "[]" && n.name != "-@" {
		op, right := c.operator(n), c.value(args[0])
		return func(m *Machine) Value { return op(m, self(m), right(m)) }
	}
	if special, args := c.special(n); special.run != nil {
		return c.method(n, special, self, args)
	}
	return c.method(n, methodOf(n.name), self, args)
}

// membership compiles the two usual forms of include? so that they build no array: on a written
// list of scalars, and on a field. It returns nil for any other call.
func (c *compiler) membership(n *node) expr {
	if n.name != "include?" || len(n.kids) != 2 || n.block != nil {
		return nil
	}
	receiver := n.kids[0].bare()
	if receiver.kind == nArray && !slices.ContainsFunc(receiver.kids, func(item *node) bool { return item.kind != nLiteral }) {
		list := Value{o: &array{each(receiver.kids, func(item *node) Value { return item.value })}}
		return c.method(n, methodOf(n.name), func(*Machine) Value { return list }, n.kids[1:])
	}
	wanted := n.kids[1].bare()
	field, isField := c.fixedRead(receiver)
	if !isField || wanted.kind != nLiteral {
		return nil
	}
	otherwise := c.method(n, methodOf(n.name), c.value(receiver), n.kids[1:])
	return func(m *Machine) Value {
		v, _ := m.event.Get(field)
		if v.Kind() != event.KindArray {
			return otherwise(m)
		}
		m.step(len(v.Items()))
		return boolValue(slices.ContainsFunc(v.Items(), func(item event.Value) bool {
			return item.Kind() < event.KindArray && m.equal(Value{v: item}, wanted.value, 0)
		}))
	}
}

// special returns the method for a call that depends on how its arguments are written, and the
// arguments that are left to evaluate.
func (c *compiler) special(n *node) (method, []*node) {
	args := n.kids[1:]
	if len(args) == 0 {
		return method{}, nil
	}
	first := args[0].bare()
	switch n.name {
	case "is_a?", "kind_of?":
		test := classTest(first)
		return method{run: func(m *Machine, c call) Value { return boolValue(test(m, c.self)) }}, args[1:]
	case "[]":
		return indexMethod(first, args)
	case "inject", "reduce":
		if first.kind == nSymbol && (first.name == "+" || first.name == "*") {
			op := c.operator(callNode(first.at, first.name, n, n))
			return method{run: func(m *Machine, c call) Value {
				return m.fold(c, func(sum, v Value) Value { return op(m, sum, v) })
			}}, args[1:]
		}
	case "round", "to_i", "to_s":
		least, most := int64(2), int64(36)
		if n.name == "round" {
			least, most = 0, 12
		}
		if k, ok := first.integer(); !ok || k < least || k > most {
			lacks(first.at, "`%s` with an argument other than a number from %d to %d", n.name, least, most)
		}
	case "tr":
		return translateMethod(n), nil
	case "delete":
		if n.kids[0].shape()&shapeString != 0 {
			return deleteMethod(n), nil
		}
	case "start_with?", "split":
		if first.shape() != shapeString {
			c.hidesMatch = n
		}
	}
	return method{}, nil
}

// method compiles the call of a method on self.
func (c *compiler) method(n *node, found method, self expr, argNodes []*node) expr {
	switch {
	case found.run == nil:
		lacks(n.at, "the method `%s`", n.name)
	case len(argNodes) < found.least || len(argNodes) > found.most:
		lacks(n.at, "`%s` with this number of arguments", n.name)
	case n.block != nil && found.block == noBlock:
		lacks(n.at, "`%s` with a block", n.name)
	case n.block == nil && found.block == needsBlock:
		lacks(n.at, "`%s` without a block", n.name)
	case n.kind == nFunction && (n.name == "format" || n.name == "sprintf"):
		checkFormat(argNodes[0])
	}
	args, b, name, safe, run := each(argNodes, c.value), c.block(n), n.name, n.safe, found.run
	invoke := func(m *Machine) Value {
		v := self(m)
		if safe && v.isNil() {
			return v
		}
		values, height := m.push(args)
		v = run(m, call{name, v, values, b})
		m.stack = m.stack[:height]
		return v
	}
	if b != nil && b.breaks {
		return func(m *Machine) Value { return b.catch(m, invoke) }
	}
	return invoke
}

func (c *compiler) block(n *node) *block {
	if n.block == nil {
		return nil
	}
	b, outer := new(block), c.loop
	for _, v := range n.block.params {
		b.params, b.symbol = append(b.params, v.slot), v.name == ""
		if b.symbol && !slices.Contains(symbolBlockTakers[:], n.name) {
			lacks(n.at, "`%s` with a symbol for a block", n.name)
		}
	}
	for _, v := range n.block.locals {
		b.locals = append(b.locals, v.slot)
	}
	c.loop = b
	b.body = c.statement(n.block.body)
	c.loop = outer
	return b
}

// symbolBlockTakers are the methods that may take &:name for a block.
var symbolBlockTakers = [...]string{"map", "collect", "each", "all?", "any?", "count", "sum", "find", "flat_map",
	"transform_values", "select", "reject"}

// rangeCall compiles a method of a range that is written in place.
func (c *compiler) rangeCall(n, span *node) expr {
	switch n.name {
	case "include?", "cover?", "===":
		test := c.when(span)
		return c.method(n, method{1, 1, noBlock, func(m *Machine, c call) Value { return boolValue(test(m, c.args[0])) }},
			c.value(span.kids[0]), n.kids[1:])
	case "each", "map", "to_a", "select":
	default:
		lacks(n.at, "`%s` on a range", n.name)
	}
	if span.kids[0].shape() != shapeInteger || span.kids[1].shape() != shapeInteger {
		lacks(span.at, "a range whose ends could be other than integers")
	}
	low, high := c.value(span.kids[0]), c.value(span.kids[1])
	return c.method(n, methodOf(n.name), func(m *Machine) Value {
		from, to := toInt(low(m)), toInt(high(m))
		if span.name == ".." {
			to++
		}
		var items []Value
		for i := from; i < to; i++ {
			m.charge(1, valueSize)
			items = append(items, intValue(i))
		}
		return Value{o: &array{items}}
	}, n.kids[1:])
}

// power works out a power of two written integers. Other powers can be fractions or complex.
func power(n *node) *node {
	base, ok := n.kids[0].integer()
	exponent, ok2 := n.kids[1].integer()
	if !ok || !ok2 || exponent < 0 || exponent > 256 {
		lacks(n.at, "`**` on anything but small written integers")
	}
	return literal(n.at, Value{v: event.BigInt(new(big.Int).Exp(big.NewInt(base), big.NewInt(exponent), nil))})
}

// operator returns the binary operator that n calls.
func (c *compiler) operator(n *node) func(*Machine, Value, Value) Value {
	left, right := n.kids[0], n.kids[1]
	switch op := n.name; op {
	case "==", "!=":
		want := op == "=="
		return func(m *Machine, a, b Value) Value { return boolValue(m.equal(a, b, 0) == want) }
	case "<", "<=", ">", ">=":
		less, same := op[0] == '<', len(op) == 2
		return func(m *Machine, a, b Value) Value { return boolValue(m.ordered(op, a, b, less, same)) }
	case "%":
		if _, ok := left.text(); ok {
			checkFormat(left)
		} else if k, _ := right.integer(); left.shape()&shapeString != 0 && k == 0 {
			lacks(n.at, "`%%` on a value that could be a string")
		}
		fallthrough
	case "+", "-", "*", "/":
		return func(m *Machine, a, b Value) Value { return m.arithmetic(op[0], a, b) }
	case "<<":
		if left.shape() == shapeContainer || right.shape() == shapeContainer { // a string takes neither
			return func(m *Machine, a, b Value) Value { return push(m, call{name: op, self: a, args: []Value{b}}) }
		}
		fallthrough
	case "&", "|", ">>":
		shift, fixed := right.integer()
		if left.shape() == shapeInteger && right.shape() == shapeInteger && (len(op) == 1 || fixed && shift >= 0 && shift <= 256) {
			return func(m *Machine, a, b Value) Value { return m.bitwise(op, a, b) }
		}
		if op == "<<" {
			lacks(n.at, "`<<` on a value that could be a string")
		}
		lacks(n.at, "`%s` on values that could be other than integers", op)
	}
	lacks(n.at, "the operator `%s`", n.name)
	return nil
}
