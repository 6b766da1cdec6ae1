// Package stdout is the filter that prints events as they pass.
package stdout

import (
	"context"
	_ "embed"

	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Codec plugin.Codec `opt:"codec" default:"rubydebug" help:"How each event is written."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("stdout", doc, newFilter) }

type filter struct {
	codec  plugin.Codec
	writer *stream.Writer
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	env.Sets()
	return &filter{o.Codec, stream.NewWriter(env.Stdout)}, nil
}

func (f *filter) Process(ctx context.Context, b *plugin.Batch) error {
	text := stream.Encode(f.codec, b.Peek(), new(plugin.Results))
	defer text.Release()
	_, _ = f.writer.Write(ctx, text) // the events go on as they are, printed or not
	for e := range b.All() {
		b.Matched(e)
	}
	return nil
}
