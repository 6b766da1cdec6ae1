package http

import (
	"net/url"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// format writes the body for one event.
type format struct {
	name    string
	message event.Template
	mapping *mapping
}

func newFormat(o Options, env *plugin.Env) format {
	f := format{name: o.Format, message: o.Message}
	switch {
	case o.Format != "message" && env.IsSet("message"):
		env.Warnf(plugin.CodeIgnored, env.At("message"), "message has no effect with the format %s", o.Format).Hintf("set format to message")
	case o.Format != "message":
	case !env.IsSet("message"):
		env.Errorf(plugin.CodeMissingOption, env.At("format"), "the format message needs the option message")
	case o.Mapping != nil:
		env.Warnf(plugin.CodeIgnored, env.At("mapping"), "mapping has no effect with the format message")
	}
	if o.Mapping != nil {
		whole := new(event.Object)
		for _, pair := range *o.Mapping {
			whole.Set(nil, pair.Key, pair.Value)
		}
		f.mapping = new(compile(whole.Value()))
	}
	return f
}

func (f format) contentType() string {
	switch f.name {
	case "form":
		return "application/x-www-form-urlencoded"
	case "message":
		return "text/plain"
	}
	return "application/json"
}

func (f format) append(dst []byte, e *event.Event) ([]byte, error) {
	if f.name == "message" {
		return f.message.Append(dst, e)
	}
	if f.mapping == nil && f.name != "form" {
		return e.AppendJSON(dst), nil
	}
	data := e.Root().Value()
	if f.mapping != nil {
		var err error
		if data, err = f.mapping.fill(e); err != nil {
			return dst, err
		}
	}
	if f.name != "form" {
		return data.AppendJSON(dst), nil
	}
	for i, field := range data.Object().Fields() {
		if i > 0 {
			dst = append(dst, '&')
		}
		dst = append(append(append(dst, formText(field.Key)...), '='), formText(field.Value.Text())...)
	}
	return dst, nil
}

// formText escapes as Ruby's CGI.escape does.
func formText(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "%2A", "*") }

// mapping is a hash, a list or a template. Every value that it makes is text.
type mapping struct {
	kind     event.Kind
	keys     []string
	children []mapping
	text     event.Template
}

func compile(v event.Value) mapping {
	m := mapping{kind: v.Kind()}
	switch m.kind {
	case event.KindObject:
		for _, f := range v.Object().Fields() {
			m.keys, m.children = append(m.keys, f.Key), append(m.children, compile(f.Value))
		}
	case event.KindArray:
		for _, item := range v.Items() {
			m.children = append(m.children, compile(item))
		}
	default:
		m.text = event.ParseTemplate(v.Text())
	}
	return m
}

func (m *mapping) fill(e *event.Event) (event.Value, error) {
	if m.kind != event.KindObject && m.kind != event.KindArray {
		text, err := m.text.Append(nil, e)
		return event.String(textview.Of(text)), err
	}
	values := make([]event.Value, len(m.children))
	for i := range m.children {
		var err error
		if values[i], err = m.children[i].fill(e); err != nil {
			return event.Null(), err
		}
	}
	if m.kind == event.KindArray {
		return event.Array(values...), nil
	}
	o := new(event.Object)
	for i, key := range m.keys {
		o.Set(nil, key, values[i])
	}
	return o.Value(), nil
}
