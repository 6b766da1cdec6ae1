// Package nest is Fluent Bit's filter that moves keys into an object, or out of one.
package nest

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Operation    string   `opt:"operation,required" enum:"nest,lift" help:"Whether keys move into the object, or out of it."`
	Under        string   `opt:"under,required" help:"The top-level key of the object."`
	Wildcard     []string `opt:"wildcard" help:"The keys to nest. One that ends in * is a prefix."`
	AddPrefix    string   `opt:"add_prefix" help:"Text to put before each key that moves."`
	RemovePrefix string   `opt:"remove_prefix" help:"Text to take from the start of each key that moves."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("nest", doc, newFilter).With(plugin.Pure) }

type filter struct{ Options }

func newFilter(o Options, _ *plugin.Env) (plugin.Filter, error) {
	if o.AddPrefix != "" && o.RemovePrefix != "" {
		return nil, errors.New("add_prefix and remove_prefix exclude each other")
	}
	return &filter{o}, nil
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	move := f.nest
	if f.Operation == "lift" {
		move = f.lift
	}
	for e := range b.All() {
		if move(e) {
			b.Matched(e)
		}
	}
	return nil
}

func (f *filter) newKey(key string) string {
	return f.AddPrefix + strings.TrimPrefix(key, f.RemovePrefix)
}

func (f *filter) moves(field event.Field) bool {
	return slices.ContainsFunc(f.Wildcard, func(pattern string) bool { return record.Fits(field.Key, pattern) })
}

func (f *filter) nest(e *event.Event) bool {
	if !slices.ContainsFunc(e.Root().Fields(), f.moves) {
		return false
	}
	a := e.Arena()
	nested := a.Object(0)
	fields := record.Edit(a, e.Root(), func(field *event.Field) bool {
		moves := f.moves(*field)
		if moves {
			nested.Set(a, f.newKey(field.Key), field.Value)
		}
		return !moves
	})
	fields.Set(a, f.Under, nested.Value())
	record.Replace(e, fields)
	return true
}

func (f *filter) lift(e *event.Event) bool {
	nested, _ := e.Root().Get(f.Under)
	if nested.Kind() != event.KindObject {
		return false
	}
	e.Root().Delete(f.Under)
	for _, field := range nested.Object().Fields() {
		e.Root().Set(e.Arena(), f.newKey(field.Key), field.Value)
	}
	return true
}
