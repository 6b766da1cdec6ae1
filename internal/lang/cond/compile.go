package cond

import (
	"errors"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/regex"
)

// Options are the settings that bear on a condition.
type Options struct {
	// SupportEscapes makes \n, \t and the like work in strings.
	SupportEscapes bool
	// Expand, if set, replaces the variables in a string. It is not applied to regexes.
	Expand func(string) (string, error)
	// MaxNesting and RegexSteps are limits; 0 is the default of each.
	MaxNesting, RegexSteps int
}

// Condition is a compiled condition. It is safe for concurrent use.
type Condition struct {
	test test
	// Reads are the fields that are compared in a way that is never true while they are missing.
	Reads   []Read
	Outline Outline
}

// Read is a field, and the offset at which the condition names it.
type Read struct {
	Field  event.Path
	Offset int
}

// Test evaluates the condition. It fails, and is then false, where Logstash raises: on ordering
// values that are missing or of different types, on looking for a missing field in a list field,
// and on a regex that runs out of steps. It allocates only to fail, and to
// look for a timestamp, big integer, list or object in a written list.
func (c *Condition) Test(e *event.Event) (bool, error) { return c.test(e) }

// Compile returns the condition, or nil if any of the notes is an error.
func Compile(text string, o Options) (*Condition, []Note) {
	p := newParser(text, o.MaxNesting)
	tree := p.condition()
	if p.at < len(text) {
		p.unexpected("an operator")
	}
	if p.err != nil {
		return nil, []Note{*p.err}
	}
	c := compiler{Options: o, notes: p.warnings}
	t := c.expr(tree)
	if slices.ContainsFunc(c.notes, func(n Note) bool { return n.Class != Suspicious }) {
		return nil, c.notes
	}
	return &Condition{test: t, Reads: c.reads, Outline: outline(tree, t, o)}, c.notes
}

type compiler struct {
	Options
	notes []Note
	reads []Read
}

func (c *compiler) note(class Class, offset int, message, hint string) {
	c.notes = append(c.notes, Note{class, offset, message, hint})
}

func (c *compiler) expr(x *expr) test {
	switch x.op {
	case "and", "or":
		return chain(x.op == "or", c.terms(nil, x, x.op))
	case "!", "xor", "nand", "!=", "!~", "not in":
		// A missing field can make any of these true.
		defer func(n int) { c.reads = c.reads[:n] }(len(c.reads))
	}
	switch x.op {
	case "":
		return c.truthy(x.a)
	case "!":
		return not(c.expr(x.left))
	case "xor":
		return xor(c.expr(x.left), c.expr(x.right))
	case "nand":
		return not(chain(false, []test{c.expr(x.left), c.expr(x.right)}))
	case "==":
		return c.equal(x)
	case "!=":
		return not(c.equal(x))
	case "=~":
		return c.match(x)
	case "!~":
		return not(c.match(x))
	case "in":
		return c.in(x)
	case "not in":
		return not(c.in(x))
	}
	return c.order(x)
}

// terms flattens a run of one operator.
func (c *compiler) terms(tests []test, x *expr, op string) []test {
	for ; x.op == op; x = x.right {
		tests = c.terms(tests, x.left, op)
	}
	return append(tests, c.expr(x))
}

func (c *compiler) field(o operand) event.Path {
	path, err := event.ParsePath(o.text)
	if err != nil {
		c.note(Syntax, o.offset, err.Error(), "")
		return event.PathOf(o.text)
	}
	return path
}

// needed is field for one whose absence makes the test false.
func (c *compiler) needed(o operand) event.Path {
	path := c.field(o)
	if !quotedName(o) {
		c.reads = append(c.reads, Read{path, o.offset})
	}
	return path
}

// quotedName reports whether a field reference looks like a list of one string.
func quotedName(o operand) bool {
	return o.kind == isField && strings.IndexAny(strings.TrimLeft(o.text, "[ \t\n"), `"'`) == 0
}

func (c *compiler) unescaped(o operand) string {
	if o.kind == isString && c.SupportEscapes {
		return Unescape(o.text)
	}
	return o.text
}

func (c *compiler) constant(o operand) event.Value {
	switch o.kind {
	case isNumber:
		return o.number
	case isList:
		items := make([]event.Value, len(o.items))
		for i, item := range o.items {
			items[i] = c.constant(item)
		}
		return event.Array(items...)
	}
	text := c.unescaped(o)
	if o.kind == isString && c.Expand != nil {
		var err error
		if text, err = c.Expand(text); err != nil {
			c.note(Variable, o.offset, err.Error(), "set it in the environment, or give a default: ${NAME:default}")
		}
	}
	return event.String(text)
}

func (c *compiler) truthy(o operand) test {
	if o.kind == isField {
		return fieldTruthy(c.field(o))
	}
	if !strings.Contains(o.text, "${") {
		c.note(Suspicious, o.offset, "a constant on its own is the same for every event", `a field is written [name]; to allow several values, write [name] in ["a", "b"]`)
	}
	return always(truthy(c.constant(o)))
}

// compared returns the operands of ==, < and the like as Logstash sees them.
func (c *compiler) compared(x *expr) (a, b operand) {
	a, b = x.a, x.b
	for b.kind == isList && len(b.items) > 0 {
		b = b.items[0]
	}
	switch {
	case a.kind == isRegex || b.kind == isRegex:
		c.note(Syntax, x.offset, x.op+" cannot compare with a regex", "match with [name] =~ /regex/")
	case a.kind == isList:
		c.note(Syntax, a.offset, "a list cannot come before "+x.op, `write [name] in ["a", "b"]`)
	case x.b.kind == isList && len(x.b.items) > 0:
		c.note(Suspicious, x.b.offset, "as in Logstash, "+x.op+" looks only at the first item of a list", `to allow several values, write [name] in ["a", "b"]`)
	case quotedName(b):
		c.note(Suspicious, b.offset, "as in Logstash, this names a field with quotes in its name", "remove the brackets for text, or the quotes for a field")
	}
	return a, b
}

func (c *compiler) equal(x *expr) test {
	a, b := c.compared(x)
	switch {
	case a.kind == isField && b.kind == isField:
		return fieldsEqual(c.field(a), c.field(b))
	case a.kind == isField:
		return fieldEquals(c.needed(a), c.constant(b))
	case b.kind == isField:
		return fieldEquals(c.needed(b), c.constant(a))
	}
	return always(event.Equal(c.constant(a), c.constant(b)))
}

func (c *compiler) order(x *expr) test {
	a, b := c.compared(x)
	o := &ordering{op: x.op, below: x.op[0] == '<', same: len(x.op) == 2, above: x.op[0] == '>'}
	for i, from := range []operand{a, b} {
		if from.kind == isField {
			o.sides[i].field = c.needed(from)
		} else {
			o.sides[i].constant = c.constant(from)
		}
	}
	if a.kind != isField && b.kind != isField {
		result, err := o.test(nil)
		if err != nil {
			c.note(Syntax, x.offset, err.Error(), "compare text with text, and numbers with numbers")
		}
		return always(result)
	}
	return o.test
}

func (c *compiler) match(x *expr) test {
	if x.b.kind != isRegex && x.b.kind != isString {
		c.note(Syntax, x.b.offset, x.op+" needs a regex after it", "write /regex/")
		return always(false)
	}
	pattern := c.unescaped(x.b)
	if at := strings.Index(x.b.text, "${"); at >= 0 && WordLen(x.b.text[at+2:]) > 0 && !strings.HasSuffix(x.b.text[:at], `\`) {
		c.note(Suspicious, x.b.offset+1+at, "as in Logstash, a variable is not expanded in a regex", `compare with == or in, where "${NAME}" works`)
	}
	re, err := regex.Compile(pattern, regex.Options{})
	if bad, ok := errors.AsType[*regex.SyntaxError](err); ok {
		c.note(Syntax, x.b.offset+1+bad.Offset, "invalid regex: "+bad.Msg, "")
		return always(false)
	}
	matches := matcher(re, c.RegexSteps)
	if x.a.kind == isField {
		return fieldMatches(c.needed(x.a), matches)
	}
	result, err := matches(c.constant(x.a))
	if err != nil {
		c.note(Limit, x.offset, err.Error(), "")
	}
	return always(result)
}

func (c *compiler) in(x *expr) test {
	a, b := x.a, x.b
	if b.kind == isField && (quotedName(b) || strings.Trim(b.text[1:len(b.text)-1], "0123456789 ") == "") {
		c.note(Suspicious, b.offset, "as in Logstash, a list of one item is read as the name of a field", "compare with == or != instead")
	}
	switch {
	case a.kind == isField && b.kind == isField:
		return fieldInField(c.needed(a), c.needed(b))
	case a.kind == isField && b.kind == isList:
		return fieldInList(c.needed(a), c.constant(b).Items())
	case a.kind == isField:
		return fieldInText(c.needed(a), string(c.constant(b).AppendJavaText(nil)))
	case a.kind == isList && b.kind == isField:
		c.note(Syntax, a.offset, "a list cannot come before "+x.op, `test each item: "a" in [name] or "b" in [name]`)
		return always(false)
	case b.kind == isField:
		return constantInField(c.constant(a), c.needed(b))
	}
	c.note(Suspicious, x.offset, "as in Logstash, `in` between two constants holds only if they are equal", "compare with ==, or put the value in a field first")
	return always(event.Equal(c.constant(a), c.constant(b)))
}
