// Package pick takes from an event the text and values that an output sends beside it, such as a label
// or the name of an index. Unlike a bare template, it tells when the event lacks a field.
package pick

import (
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// Syntax is the option that chooses the language of an output's templates.
type Syntax struct {
	Accessors bool `opt:"record_accessors,advanced" help:"Reads this output's templates as Fluent Bit's record accessors, such as $pod['name'] and $TAG."`
}

// Template is a template of either language. It is safe for concurrent use.
type Template struct {
	source    string
	static    bool
	logstash  event.Template
	fields    []event.Path
	fluentBit record.Template // nil for Logstash's language
	accessors []record.Accessor
	// alone says that the template is one reference and nothing else.
	alone bool
}

// Template compiles text from the named option, and reports a malformed one to env.
func (s Syntax) Template(env *plugin.Env, option, text string) Template {
	t := Template{source: text}
	if s.Accessors {
		t.static = !strings.Contains(text, "$")
		t.fluentBit = record.ParseTemplate(text)
		t.accessors, t.alone = t.fluentBit.Reads()
		return t
	}
	t.logstash = event.ParseTemplate(text)
	t.static = t.logstash.IsStatic()
	t.fields = t.logstash.Fields()
	t.alone = isOneField(t.logstash)
	if err := t.logstash.Err(); err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.Within(option, text), "%s: %v", option, err)
	}
	env.Reads(option, t.fields...)
	return t
}

// IsStatic reports whether the text is the same for every event.
func (t Template) IsStatic() bool { return t.static }

// EventChooses reports whether a field of the event, rather than only its time, is part of the text.
func (t Template) EventChooses() bool { return len(t.fields) > 0 || t.fluentBit != nil && !t.static }

// Append appends the text for e, and reports whether e has every field that it names. If not,
// Logstash's language appends nothing, and Fluent Bit's leaves gaps.
func (t Template) Append(dst []byte, e *event.Event) (out []byte, whole bool) {
	if t.fluentBit != nil {
		return t.fluentBit.Append(dst, e, nil)
	}
	for _, field := range t.fields {
		if v, _ := e.Get(field); v.IsNull() {
			return dst, false
		}
	}
	out, err := t.logstash.Append(dst, e)
	if err != nil { // the event has no time
		return dst, false
	}
	return out, true
}

// Text is Append for text of its own, which may point into e.
func (t Template) Text(e *event.Event) (text string, whole bool) {
	if t.static {
		return t.source, true
	}
	if t.alone {
		v, _ := t.Value(e)
		if text, ok := v.Str(); ok {
			return text, true
		}
	}
	out, whole := t.Append(nil, e)
	return textview.Of(out), whole
}

// Value returns the field, with its type, if the template is one reference, and otherwise the text.
func (t Template) Value(e *event.Event) (v event.Value, found bool) {
	switch {
	case !t.alone:
		text, whole := t.Text(e)
		return event.String(text), whole
	case t.fluentBit != nil:
		return t.accessors[0].Get(e.Root())
	}
	return e.Get(t.fields[0])
}

// Choice is templates in order of preference.
type Choice []Template

// Choice compiles the texts of the named option.
func (s Syntax) Choice(env *plugin.Env, option string, texts []string) Choice {
	var c Choice
	for _, text := range texts {
		c = append(c, s.Template(env, option, text))
	}
	return c
}

// Text returns the first text that is not empty, or "".
func (c Choice) Text(e *event.Event) string {
	for _, t := range c {
		if text, _ := t.Text(e); text != "" {
			return text
		}
	}
	return ""
}

// EventChooses reports whether a field of the event can decide the text.
func (c Choice) EventChooses() bool { return len(c) > 0 && c[0].EventChooses() }

// Named is a template with the name that its text is sent under.
type Named struct {
	Name string
	Template
}

// Hash compiles the names and templates of the named option.
func (s Syntax) Hash(env *plugin.Env, option string, written plugin.Map[string, string]) []Named {
	var all []Named
	for _, pair := range written {
		all = append(all, Named{pair.Key, s.Template(env, option, pair.Value)})
	}
	return all
}

// Plain returns text as it is, a time as in ISO 8601, and any other value as JSON.
func Plain(v event.Value) string {
	if v.Kind() == event.KindString || v.Kind() == event.KindTime {
		return v.Text()
	}
	return textview.Of(v.AppendJSON(nil))
}
