// Package stdout is the output that prints events.
package stdout

import (
	"context"
	_ "embed"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Codec plugin.Codec `opt:"codec" default:"rubydebug" help:"How each event is written."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("stdout", doc, newOutput).With(plugin.Forgets) }

type output struct {
	codec  plugin.Codec
	writer *stream.Writer
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	env.Sets()
	return &output{o.Codec, stream.NewWriter(env.Stdout)}, nil
}

// Policy sets no deadline: a pager may wait as long as it likes, and a retry would print twice.
func (*output) Policy() plugin.Policy { return plugin.Policy{Local: true, Timeout: -1} }

func (o *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	b := stream.Encode(o.codec, events, r)
	defer b.Release()
	if n, err := o.writer.Write(ctx, b); err != nil {
		b.Fail(r, n, err)
	}
	return nil
}
