// Package null is the output that discards events.
package null

import (
	"context"
	_ "embed"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineOutput("null", doc, func(_ struct{}, env *plugin.Env) (plugin.Output, error) {
		env.Sets()
		return output{}, nil
	}).With(plugin.Forgets)
}

type output struct{}

func (output) Policy() plugin.Policy { return plugin.Policy{Local: true, Timeout: -1} }

func (output) Send(context.Context, []*event.Event, *plugin.Results) error { return nil }
