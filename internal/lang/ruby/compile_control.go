package ruby

import (
	"slices"

	"github.com/sluice/sluice/internal/lang/ruby/syntax"
)

// control compiles branches, loops, jumps and rescues.
func (c *compiler) control(n *node) expr {
	switch n.Kind {
	case syntax.Sequence:
		return c.sequence(n.Kids)
	case syntax.And, syntax.Or:
		left, right, goesOn := c.value(n.Kids[0]), c.statement(n.Kids[1]), n.Kind == syntax.And
		return func(f *frame) Value {
			if v := left(f); truthy(v) != goesOn {
				return v
			}
			return right(f)
		}
	case syntax.If:
		test, then, otherwise := c.value(n.Kids[0]), c.statement(n.Kids[1]), c.statement(n.Kids[2])
		return func(f *frame) Value {
			if truthy(test(f)) {
				return then(f)
			}
			return otherwise(f)
		}
	case syntax.While:
		return c.while(n)
	case syntax.For:
		return c.forLoop(n)
	case syntax.Case:
		return c.cases(n)
	case syntax.Begin:
		return c.begin(n)
	case syntax.Return, syntax.Break, syntax.Next, syntax.Retry:
		return c.jump(n)
	}
	lacks(n.At, "this use of `*`")
	return nil
}

// discard notes that nothing reads the value of n.
func (c *compiler) discard(n *node) {
	switch {
	case n.Is(syntax.Call):
		c.unused[n] = true
	case n.Is(syntax.If):
		c.discard(n.Kids[1])
		c.discard(n.Kids[2])
	case n.Is(syntax.Sequence) && len(n.Kids) > 0:
		c.discard(n.Kids[len(n.Kids)-1])
	}
}

func (c *compiler) sequence(nodes []*node) expr {
	var steps []expr
	for i, n := range nodes {
		if i < len(nodes)-1 {
			c.discard(n)
		}
		steps = append(steps, c.statement(n))
	}
	if len(steps) == 1 {
		return steps[0]
	}
	return func(f *frame) (v Value) {
		for _, step := range steps {
			v = step(f)
			if f.jump != noJump {
				break
			}
		}
		return v
	}
}

func (c *compiler) jump(n *node) expr {
	s, how, result := c.scope, retryJump, constant(nil)
	if n.Kind != syntax.Retry {
		result = c.value(n.Kids[0])
	}
	switch n.Kind {
	case syntax.Return:
		how = returnJump
		for ; s.kind == syntax.Block; s = s.outer {
			s.outer.returnedTo = true
		}
	case syntax.Break:
		how, s.code.breaks = breakJump, s.code.breaks || s.loops == 0
	case syntax.Next:
		how = nextJump
	}
	inBlock := c.scope.kind == syntax.Block || c.scope.kind == syntax.Lambda
	if how == retryJump && s.rescues == 0 || how < returnJump && s.loops == 0 && !inBlock {
		malformed(n.At, "there is nothing here to leave or to try again")
	}
	c.scope.jumps++
	return func(f *frame) Value {
		v := result(f)
		f.jump = how
		return v
	}
}

// loopBody compiles one turn of a loop. Its result says whether the loop goes on.
func (c *compiler) loopBody(n *node) func(*frame) (Value, bool) {
	before := c.scope.throws
	c.scope.loops++
	body := c.statement(n)
	c.scope.loops--
	if c.scope.throws > before {
		body = catching(body, nextJump, breakJump)
	}
	return func(f *frame) (Value, bool) {
		f.step(1)
		v := body(f)
		how := f.jump
		if how <= breakJump {
			f.jump = noJump
		}
		return v, how <= nextJump
	}
}

func (c *compiler) while(n *node) expr {
	test, turn := c.value(n.Kids[0]), c.loopBody(n.Kids[1])
	return func(f *frame) Value {
		for first := n.Flag; first || truthy(test(f)); first = false {
			if v, more := turn(f); !more {
				return v
			}
		}
		return nil
	}
}

func (c *compiler) forLoop(n *node) expr {
	set, collection, turn := c.setter(n.Kids[0]), c.value(n.Kids[1]), c.loopBody(n.Kids[2])
	return func(f *frame) Value {
		result, how := collection(f), noJump
		for item := range f.each(result) {
			set(f, item)
			if v, more := turn(f); !more {
				result, how, f.jump = v, f.jump, noJump
				break
			}
		}
		f.jump = how
		return result
	}
}

// patterns compiles the list of a when or a rescue to a test of a subject.
func (c *compiler) patterns(nodes []*node, matches func(m *Machine, pattern, subject Value) bool) func(*frame, Value) bool {
	exprs := make([]expr, len(nodes))
	for i, n := range nodes {
		if n.Kind == syntax.Splat {
			n = n.Kids[0]
		}
		exprs[i] = c.operand(n)
	}
	return func(f *frame, subject Value) bool {
		for i, e := range exprs {
			if nodes[i].Kind != syntax.Splat {
				if matches(f.Machine, e(f), subject) {
					return true
				}
			} else if slices.ContainsFunc(f.toArray(e(f)).items, func(p Value) bool { return matches(f.Machine, p, subject) }) {
				return true
			}
		}
		return false
	}
}

func (c *compiler) cases(n *node) expr {
	subject, matches := c.value(n.Kids[0]), (*Machine).matches
	if n.Kids[0] == nil {
		matches = func(_ *Machine, pattern, _ Value) bool { return truthy(pattern) }
	}
	var tests []func(*frame, Value) bool
	var bodies []expr
	for _, when := range n.Kids[2:] {
		tests, bodies = append(tests, c.patterns(when.Kids[1:], matches)), append(bodies, c.statement(when.Kids[0]))
	}
	otherwise := c.statement(n.Kids[1])
	return func(f *frame) Value {
		v := subject(f)
		for i, test := range tests {
			if test(f, v) {
				return bodies[i](f)
			}
		}
		return otherwise(f)
	}
}

type rescueClause struct {
	takes func(*frame, Value) bool
	set   setter
	body  expr
}

func (c *compiler) rescueClause(n *node) rescueClause {
	standard := lib.classes["StandardError"]
	clause := rescueClause{takes: func(_ *frame, e Value) bool { return classOf(e).inherits(standard) }, set: c.setter(n.Kids[1])}
	if len(n.Kids) > 2 {
		clause.takes = c.patterns(n.Kids[2:], (*Machine).matches)
	}
	before := c.scope.throws
	c.scope.rescues++
	clause.body = c.statement(n.Kids[0])
	c.scope.rescues--
	if c.scope.throws > before {
		clause.body = catching(clause.body, retryJump)
	}
	return clause
}

func (c *compiler) begin(n *node) expr {
	body := c.statement(n.Kids[0])
	if len(n.Kids) > 3 {
		body = c.rescuing(body, n)
	}
	if n.Kids[2] == nil {
		return body
	}
	ensure := c.statement(n.Kids[2])
	return func(f *frame) Value {
		v, thrown := f.try(body)
		if e, ok := thrown.(*Exception); ok && e.Class == limitError {
			panic(thrown)
		}
		how := f.jump
		f.jump = noJump
		if instead := ensure(f); f.jump != noJump {
			return instead
		}
		if thrown != nil {
			panic(thrown)
		}
		f.jump = how
		return v
	}
}

func (c *compiler) rescuing(body expr, n *node) expr {
	var clauses []rescueClause
	for _, kid := range n.Kids[3:] {
		clauses = append(clauses, c.rescueClause(kid))
	}
	otherwise := c.statement(n.Kids[1])
	return func(f *frame) Value {
		for around := f.rescuing; ; f.jump = noJump {
			v, thrown := f.try(body)
			if thrown == nil && n.Kids[1] != nil && f.jump == noJump {
				return otherwise(f)
			}
			if thrown == nil {
				return v
			}
			e := f.rescuable(thrown)
			i := slices.IndexFunc(clauses, func(clause rescueClause) bool { return e != nil && clause.takes(f, e) })
			if i < 0 {
				panic(thrown)
			}
			f.step(20)
			f.rescuing = e
			clauses[i].set(f, e)
			v = clauses[i].body(f)
			f.rescuing = around
			if f.jump != retryJump {
				return v
			}
		}
	}
}
