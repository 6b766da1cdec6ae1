package pick

import (
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// Mapping makes a value of an event, from hashes and lists of templates. It is safe for concurrent use.
type Mapping struct {
	written  event.Value
	typed    bool
	children []Mapping
	text     event.Template
	// field is set for a template that is one field, where types are kept.
	field event.Path
}

// NewMapping compiles a hash option. Unless typed is set, every value that it makes is text. If it
// is, numbers and booleans stay so, and a template that is one field gives that field's value.
func NewMapping(written plugin.Map[string, event.Value], typed bool) *Mapping {
	whole := new(event.Object)
	for _, pair := range written {
		whole.Set(nil, pair.Key, pair.Value)
	}
	return new(compile(whole.Value(), typed))
}

func compile(v event.Value, typed bool) Mapping {
	m := Mapping{written: v, typed: typed}
	switch v.Kind() {
	case event.KindObject:
		for _, f := range v.Object().Fields() {
			m.children = append(m.children, compile(f.Value, typed))
		}
	case event.KindArray:
		for _, item := range v.Items() {
			m.children = append(m.children, compile(item, typed))
		}
	default:
		m.text = event.ParseTemplate(v.Text())
		if typed && isOneField(m.text) {
			m.field = m.text.Fields()[0]
		}
	}
	return m
}

func isOneField(t event.Template) bool {
	text := t.String()
	return len(t.Fields()) == 1 && strings.HasPrefix(text, "%{") && strings.IndexByte(text, '}') == len(text)-1
}

// Fill returns the value for e, which it only reads and may share parts with. Where types are kept,
// a field that is missing or null is left out of a hash, and is null in a list.
func (m *Mapping) Fill(e *event.Event) (event.Value, error) {
	switch kind := m.written.Kind(); {
	case kind == event.KindObject:
		return m.fillHash(e)
	case kind == event.KindArray:
		return m.fillList(e)
	case !m.field.IsZero():
		v, _ := e.Get(m.field)
		return v, nil
	case m.typed && kind != event.KindString:
		return m.written, nil
	}
	text, err := m.text.Append(nil, e)
	return event.String(textview.Of(text)), err
}

func (m *Mapping) fillHash(e *event.Event) (event.Value, error) {
	hash := new(event.Object)
	for i, f := range m.written.Object().Fields() {
		v, err := m.children[i].Fill(e)
		if err != nil {
			return v, err
		}
		if !v.IsNull() || f.Value.IsNull() {
			hash.Set(nil, f.Key, v)
		}
	}
	return hash.Value(), nil
}

func (m *Mapping) fillList(e *event.Event) (event.Value, error) {
	items := make([]event.Value, len(m.children))
	for i := range m.children {
		v, err := m.children[i].Fill(e)
		if err != nil {
			return v, err
		}
		items[i] = v
	}
	return event.Array(items...), nil
}
