// Package uuid is the filter that gives each event a random ID.
package uuid

import (
	"context"
	_ "embed"

	"github.com/google/uuid"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Target    event.Path `opt:"target,required" help:"The field that takes the ID."`
	Overwrite bool       `opt:"overwrite" default:"false" help:"Replace a value that the field has already."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("uuid", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

type filter struct{ Options }

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	env.Sets(o.Target)
	return &filter{o}, nil
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		if old, _ := e.Get(f.Target); f.Overwrite || old.IsNull() {
			if err := e.Set(f.Target, event.String(uuid.NewString())); err != nil {
				b.Fail(e, err, plugin.FilterFailureTag)
				continue
			}
		}
		b.Matched(e)
	}
	return nil
}
