package sluice

import (
	"context"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Receiver describes an output that hands events to the program. Add it to the plugins, and name it
// in the config as any output.
//
// receive gets copies, which it may change and keep. Workers call it at the same time, unless the
// pipeline keeps order. Returning nil acknowledges the events. After an error it gets them again,
// with back-off, unless the error is plugin.Rejected, which dead-letters them. It must return when
// ctx ends, which is after a minute or when a stop can wait no longer.
func Receiver(name string, receive func(ctx context.Context, events []*event.Event) error) plugin.Spec {
	build := func(struct{}, *plugin.Env) (plugin.Output, error) { return receiver(receive), nil }
	return plugin.DefineOutput(name, "Hands events to the program that runs the pipeline.", build)
}

type receiver func(context.Context, []*event.Event) error

func (r receiver) Send(ctx context.Context, events []*event.Event, _ *plugin.Results) error {
	return r(ctx, copies(events))
}
