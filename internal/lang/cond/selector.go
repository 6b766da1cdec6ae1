package cond

import "github.com/sluice/sluice/event"

// selector returns a field and texts such that x is false, and cannot fail, while that field is
// missing or is a string other than those. The field is zero if x is not of such a form.
func (c *compiler) selector(x *expr) (field event.Path, texts []string) {
	switch {
	case x.op == "and":
		return c.selector(x.left)
	case x.op == "or":
		field, texts = c.selector(x.left)
		if other, more := c.selector(x.right); !field.IsZero() && field.Equal(other) {
			return field, append(more, texts...)
		}
	case x.op == "==" && x.a.kind == isField && x.b.kind == isString:
		return c.field(x.a), []string{c.constant(x.b).Text()}
	case x.op == "in" && x.a.kind == isField && x.b.kind == isList:
		for _, item := range c.constant(x.b).Items() {
			texts = append(texts, string(item.AppendJavaText(nil)))
		}
		return c.field(x.a), texts
	}
	return event.Path{}, nil
}
