package xml

import (
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/rubystr"
)

const contentKey = "content"

func blank(s string) bool { return rubystr.TrimSpace(s) == "" }

// collapse makes a value of an element, as Ruby's XmlSimple does.
func (f *filter) collapse(a *event.Arena, n *node) event.Value {
	var text string
	elements, texts, hasText := 0, 0, false
	for c := range n.children() {
		if c.kind == elementNode {
			elements++
		} else if c.isText() {
			text, texts, hasText = c.text, texts+1, hasText || !blank(c.raw)
		}
	}
	if elements == 0 && texts > 1 {
		text = n.value()
	}
	textOnly := elements == 0 && texts > 0
	if textOnly && n.attributes == nil {
		if blank(text) {
			return a.Object(0).Value()
		}
		if !f.ForceContent {
			return event.String(text)
		}
	}
	o := a.Object(min(elements, 16) + 2)
	for attribute := range n.attributes.andSiblings() {
		o.Set(a, attribute.name, event.String(attribute.text))
	}
	if textOnly {
		if old, taken := o.Get(contentKey); taken {
			o.Set(a, contentKey, a.Array(old, event.String(text)))
		} else {
			o.Set(a, contentKey, event.String(text))
		}
		return o.Value()
	}
	f.gather(a, o, n)
	if hasText {
		o.Set(a, contentKey, mixedContent(a, n))
	}
	if list, ok := anonymousArray(o); ok {
		return list
	}
	if o.Len() == 0 && f.SuppressEmpty {
		return event.Null()
	}
	return o.Value()
}

// gather adds the child elements to o. Those that share a name make an array.
func (f *filter) gather(a *event.Arena, o *event.Object, n *node) {
	var repeated map[string][]event.Value
	for c := range n.children() {
		if c.kind != elementNode {
			continue
		}
		v := f.collapse(a, c)
		empty := v.IsNull() || v.Kind() == event.KindObject && v.Object().Len() == 0
		if empty && f.SuppressEmpty && n.attributes == nil {
			continue
		}
		old, taken := o.Get(c.local)
		switch {
		case !taken && (v.Kind() == event.KindArray || f.ForceArray && c.local != contentKey):
			o.Set(a, c.local, a.Array(v))
		case !taken:
			o.Set(a, c.local, v)
		case repeated[c.local] != nil:
			repeated[c.local] = append(repeated[c.local], v)
		default:
			if old.Kind() == event.KindArray {
				old = old.Items()[0]
			}
			if repeated == nil {
				repeated = map[string][]event.Value{}
			}
			repeated[c.local] = []event.Value{old, v}
		}
	}
	for name, items := range repeated {
		o.Set(a, name, event.Array(items...))
	}
}

// mixedContent returns the pieces of text between child elements, with references as written.
func mixedContent(a *event.Arena, n *node) event.Value {
	var pieces []event.Value
	for c := range n.children() {
		if c.isText() {
			pieces = append(pieces, event.String(c.raw))
		}
	}
	if len(pieces) == 1 {
		return pieces[0]
	}
	return a.Array(pieces...)
}

// anonymousArray returns the elements named anon, if they are the only array in o.
func anonymousArray(o *event.Object) (event.Value, bool) {
	list, _ := o.Get("anon")
	return list, list.Kind() == event.KindArray && !slices.ContainsFunc(o.Fields(), func(f event.Field) bool {
		return f.Key != "anon" && f.Value.Kind() == event.KindArray
	})
}
