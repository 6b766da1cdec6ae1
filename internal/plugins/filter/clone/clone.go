// Package clone is the filter that adds named copies of each event.
package clone

import (
	"context"
	_ "embed"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Clones []string `opt:"clones,required" help:"A name for each copy. With ECS it is added to the copy's tags; without, it is the copy's type."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("clone", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

type filter struct {
	names []string
	field event.Path
	mark  func(*event.Event, event.Path, event.Value) error
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if len(o.Clones) == 0 {
		env.Warnf(plugin.CodeSuspicious, env.At("clones"), "clones is empty, so the filter does nothing").Hintf("give a name for each copy")
	}
	f := &filter{o.Clones, event.MustPath("type"), (*event.Event).Set}
	if env.ECS() {
		f.field, f.mark = event.MustPath(event.TagsKey), (*event.Event).Append
	}
	env.Sets(f.field)
	return f, nil
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		for _, name := range f.names {
			c := e.Clone(b.Arena)
			b.Emit(c)
			if err := f.mark(c, f.field, event.String(name)); err != nil {
				b.Fail(c, err, plugin.FilterFailureTag)
			} else {
				b.Matched(c)
			}
		}
	}
	return nil
}
