// Package shout is the filter that CONTRIBUTING.md shows. It is not built into Sluice.
package shout

import (
	"context"
	_ "embed"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Options are what a config may set.
type Options struct {
	Source event.Path `opt:"source" default:"message" help:"The field to shout."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("shout", doc, newFilter) }

type filter struct{ Options }

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	env.Reads("source", o.Source)
	env.Sets(o.Source)
	return filter{o}, nil
}

func (f filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		text, ok := e.Text(f.Source)
		if !ok {
			continue
		}
		if err := e.Set(f.Source, event.String(strings.ToUpper(text))); err != nil {
			b.Fail(e, err, "_shoutfailure")
			continue
		}
		b.Matched(e) // applies add_field, add_tag and the like
	}
	return nil
}
