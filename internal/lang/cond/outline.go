package cond

import (
	"slices"

	"github.com/sluice/sluice/event"
)

// Outline is what the engine may know about a condition; load.Outline explains the fields.
type Outline struct {
	Field event.Path
	Texts []string
	Needs event.Path
	Sole  event.Path
	Quick func(*event.Event) (bool, error)
}

func outline(tree *expr, whole test, o Options) Outline {
	c := &compiler{Options: o} // whose notes would repeat those of the first
	var out Outline
	out.Field, out.Texts = c.selector(tree)
	out.Needs = c.needs(tree)
	fields := c.appendFields(nil, tree)
	if len(fields) > 0 && !slices.ContainsFunc(fields, func(f event.Path) bool { return !f.Equal(fields[0]) }) {
		out.Sole = fields[0]
	}
	if isQuick(tree) {
		out.Quick = whole
	}
	return out
}

func (c *compiler) appendFields(fields []event.Path, x *expr) []event.Path {
	switch {
	case x == nil:
		return fields
	case x.left != nil:
		return c.appendFields(c.appendFields(fields, x.left), x.right)
	case x.a.kind == isField:
		fields = append(fields, c.field(x.a))
	}
	if x.op != "" && x.b.kind == isField {
		fields = append(fields, c.field(x.b))
	}
	return fields
}

// needs returns a field without which x is false and cannot fail, or the zero Path.
func (c *compiler) needs(x *expr) event.Path {
	switch x.op {
	case "and":
		return c.needs(x.left)
	case "or":
		if field := c.needs(x.left); field.Equal(c.needs(x.right)) {
			return field
		}
	case "":
		if x.a.kind == isField {
			return c.field(x.a)
		}
	case "==", "=~", "in":
		if x.a.kind == isField && x.b.kind != isField && (x.op == "in" || x.b.kind != isList) {
			return c.field(x.a)
		}
		if x.a.kind != isField && x.b.kind == isField {
			return c.field(x.b)
		}
	}
	return event.Path{}
}

// isQuick reports whether x has no regex, and nothing that can fail.
func isQuick(x *expr) bool {
	if x.left != nil {
		return isQuick(x.left) && (x.right == nil || isQuick(x.right))
	}
	switch x.op {
	case "", "==", "!=":
		return true
	case "in", "not in":
		return x.a.kind != isField || x.b.kind != isField
	}
	return false
}

// selector returns a field and texts such that x is false, and cannot fail, while that field is
// missing, or is a string or integer with another text. The field is zero if x is not of such a form.
func (c *compiler) selector(x *expr) (field event.Path, texts []string) {
	switch {
	case x.op == "and":
		return c.selector(x.left)
	case x.op == "or":
		field, texts = c.selector(x.left)
		if other, more := c.selector(x.right); !field.IsZero() && field.Equal(other) {
			return field, append(more, texts...)
		}
	case x.op == "==" && x.a.kind == isField && (x.b.kind == isString || x.b.kind == isNumber):
		return c.field(x.a), []string{c.constant(x.b).Text()}
	case x.op == "in" && x.a.kind == isField && x.b.kind == isList:
		for _, item := range c.constant(x.b).Items() {
			texts = append(texts, string(item.AppendJavaText(nil)))
		}
		return c.field(x.a), texts
	}
	return event.Path{}, nil
}
