// Package truncate is the filter that shortens long strings.
package truncate

import (
	"context"
	_ "embed"
	"slices"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Fields []event.Path `opt:"fields" help:"The fields to shorten. Without any, all of them but @metadata."`
	Length int          `opt:"length_bytes,required" min:"0" help:"The most bytes that a string may keep."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("truncate", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

type filter struct{ Options }

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	env.Reads("fields", o.Fields...)
	env.Sets()
	return &filter{o}, nil
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		changed := false
		if len(f.Fields) == 0 {
			_, changed = f.shorten(e.Arena(), e.Root().Value())
		}
		for _, field := range f.Fields {
			old, _ := e.Get(field)
			if v, ok := f.shorten(e.Arena(), old); ok {
				changed = true
				_ = e.Set(field, v) // a field always takes a value of the kind that it has
			}
		}
		if changed {
			b.Matched(e)
		}
	}
	return nil
}

// shorten returns what v becomes, and whether that differs. It edits a mutable object in place.
func (f *filter) shorten(a *event.Arena, v event.Value) (_ event.Value, changed bool) {
	switch v.Kind() {
	case event.KindObject:
		for _, field := range v.Object().Fields() {
			if short, ok := f.shorten(a, field.Value); ok {
				v, changed = v.Mutable(a), true
				v.Object().Set(a, field.Key, short)
			}
		}
	case event.KindArray:
		if changed = slices.ContainsFunc(v.Items(), f.tooLong); changed {
			items := slices.Clone(v.Items())
			for i, item := range items {
				items[i] = f.cut(item)
			}
			v = event.Array(items...)
		}
	default:
		return f.cut(v), f.tooLong(v)
	}
	return v, changed
}

func (f *filter) tooLong(v event.Value) bool {
	text, _ := v.Str()
	return len(text) > f.Length
}

func (f *filter) cut(v event.Value) event.Value {
	if !f.tooLong(v) {
		return v
	}
	text, n := v.Text(), f.Length
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return event.String(text[:n])
}
