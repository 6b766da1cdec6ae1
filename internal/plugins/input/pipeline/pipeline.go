// Package pipeline is the input that takes events from the other pipelines of the process.
package pipeline

import (
	"context"
	_ "embed"

	"github.com/sluice/sluice/internal/bus"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Address string `opt:"address,required" help:"The name that pipeline outputs send to. One input in the process may have it."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin, which listens on the given bus.
func Spec(b *bus.Bus) plugin.Spec {
	return plugin.DefineInput("pipeline", doc, func(o Options, env *plugin.Env) (plugin.Input, error) {
		load.SiteOf(env).Hooks.Addresses = []string{o.Address}
		return input{b, o.Address}, nil
	}).With(plugin.Local)
}

type input struct {
	bus     *bus.Bus
	address string
}

func (in input) Run(ctx context.Context, sink plugin.Sink) error {
	stop, err := in.bus.Listen(in.address, sink)
	if err != nil {
		return err
	}
	<-ctx.Done()
	stop()
	return nil
}
