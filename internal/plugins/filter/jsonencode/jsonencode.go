// Package jsonencode is the filter that writes a field as JSON text.
package jsonencode

import (
	"context"
	_ "embed"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Source event.Path `opt:"source,required" help:"The field to encode."`
	Target event.Path `opt:"target" help:"The field that takes the text. Without it, the source is replaced."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("json_encode", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

type filter struct{ Options }

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if o.Target.IsZero() {
		o.Target = o.Source
	}
	env.Reads("source", o.Source)
	env.Sets(o.Target)
	return &filter{o}, nil
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	var text []byte
	for e := range b.All() {
		v, _ := e.Get(f.Source)
		text = v.AppendJSON(text[:0])
		err := e.Set(f.Target, event.String(b.Arena.Text(text)))
		if err == nil {
			err = b.Decorate(e)
		}
		if err != nil {
			b.Fail(e, err, "_jsongeneratefailure")
		}
	}
	return nil
}
