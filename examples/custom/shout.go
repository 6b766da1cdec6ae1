package main

import (
	"context"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

func shoutSpec() plugin.Spec {
	return plugin.DefineFilter("shout", "Puts the text of a field in capitals.", newShout).With(plugin.Pure)
}

type shout struct {
	Source event.Path `opt:"source" default:"message" help:"The field to shout."`
}

func newShout(s shout, env *plugin.Env) (plugin.Filter, error) {
	env.Reads("source", s.Source)
	env.Sets(s.Source)
	return s, nil
}

func (s shout) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		text, ok := e.Text(s.Source)
		if !ok {
			continue
		}
		if err := e.Set(s.Source, event.String(strings.ToUpper(text))); err != nil {
			b.Fail(e, err, "_shoutfailure")
			continue
		}
		b.Matched(e) // applies add_field, add_tag and the like
	}
	return nil
}
