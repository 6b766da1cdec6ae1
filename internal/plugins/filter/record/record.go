// Package record is the filter that turns an event into a Fluent Bit record.
package record

import (
	"context"
	_ "embed"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Source event.Path `opt:"source" default:"message" help:"The field that becomes the record."`
	Key    string     `opt:"key" default:"log" help:"The record's key for a source that is not an object."`
	Tag    string     `opt:"tag" help:"The record's tag."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("record", doc, func(o Options, _ *plugin.Env) (plugin.Filter, error) { return &filter{o}, nil }).With(plugin.Pure)
}

type filter struct{ Options }

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		if source, found := e.Get(f.Source); found {
			fields := source.Object()
			if fields == nil {
				fields = e.Arena().Object(2)
				fields.Set(e.Arena(), f.Key, source)
			}
			record.Replace(e, fields)
		}
		record.SetTag(e, f.Tag)
		b.Matched(e)
	}
	return nil
}
