package ui

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
)

// fieldTerm is a part of a tap's filter, such as host.name=web1. The server picks its samples by
// these, so that a rare event is not missed. assets/live/filter.js reads them, and applies the
// same rules to the samples that a page has already.
type fieldTerm struct {
	// Field is a path in brackets or with dots.
	Field   string `json:"field"`
	Negated bool   `json:"negated"`
	Text    string `json:"text"`
}

// testOf returns whether an event meets all the terms, or nil if there are none.
func testOf(terms []fieldTerm) func(*event.Event) bool {
	if len(terms) == 0 {
		return nil
	}
	tests := each(terms, fieldTerm.test)
	return func(e *event.Event) bool {
		for i, equal := range tests {
			if equal(e) == terms[i].Negated {
				return false
			}
		}
		return true
	}
}

// test returns whether an event's field has the term's text.
func (t fieldTerm) test() func(*event.Event) bool {
	if path, err := event.ParsePath(t.Field); err == nil && strings.HasPrefix(t.Field, "[") {
		return func(e *event.Event) bool {
			v, found := e.Get(path)
			return found && t.equals(v)
		}
	}
	if name, found := strings.CutPrefix(t.Field, event.MetadataKey+"."); found {
		return func(e *event.Event) bool { return t.within(e.Metadata(), name) }
	}
	return func(e *event.Event) bool { return t.within(e.Root(), t.Field) }
}

// within looks for a dotted name, in which each dot may lead into an object or be part of a key.
func (t fieldTerm) within(o *event.Object, name string) bool {
	for _, f := range o.Fields() {
		rest, found := strings.CutPrefix(name, f.Key)
		if found && rest == "" && t.equals(f.Value) {
			return true
		}
		if found && strings.HasPrefix(rest, ".") && t.within(f.Value.Object(), rest[1:]) {
			return true
		}
	}
	return false
}

// equals reports whether a value, or a member of it, is spelled as the term's text.
func (t fieldTerm) equals(v event.Value) bool {
	if text, isString := v.Str(); isString {
		return text == t.Text
	}
	var room [64]byte
	return slices.ContainsFunc(v.Items(), t.equals) || strings.Trim(string(v.AppendJSON(room[:0])), `"`) == t.Text
}
