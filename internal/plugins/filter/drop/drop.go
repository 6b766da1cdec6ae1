// Package drop is the filter that ends events.
package drop

import (
	"context"
	_ "embed"
	"math/rand/v2"

	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Percentage float64 `opt:"percentage" default:"100" help:"The share of events to drop, chosen at random."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("drop", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

type filter struct{ percentage float64 }

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	env.Sets()
	return filter{o.Percentage}, nil
}

func (f filter) Process(_ context.Context, b *plugin.Batch) error {
	for range b.All() {
		if f.percentage >= 100 || rand.Float64()*100 < f.percentage {
			b.Drop()
		}
	}
	return nil
}
