// Package stdin is the input that reads standard input.
package stdin

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/message"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Codec plugin.Codec `opt:"codec,stream" default:"line" help:"How the stream becomes events. plain is read as line, and json as json_lines."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("stdin", doc, newInput).With(plugin.Finite) }

type input struct {
	host   *message.Host // nil for records
	codec  plugin.Codec
	from   io.Reader
	ecs    bool
	read   atomic.Int64
	total  int64
	memory *budget.Account
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	if env.ECS() {
		env.Sets(load.Original())
	}
	in := &input{
		codec: o.Codec, from: env.Stdin, ecs: env.ECS(), total: remaining(env.Stdin),
		memory: env.Memory(plugin.Reading),
	}
	if !record.IsCodec(o.Codec) {
		in.host = message.NewHost(env, "hostname")
	}
	hooks := load.SiteOf(env).Hooks
	hooks.Progress, hooks.Decoder = in.Progress, in.newDecoder
	return in, nil
}

// Annotate implements plugin.Annotator.
func (in *input) Annotate(events []*event.Event) {
	if in.host != nil {
		in.host.Annotate(events)
	}
}

// remaining returns how much of a regular file is left to read, and 0 for anything else.
func remaining(r io.Reader) int64 {
	f, ok := r.(*os.File)
	if !ok {
		return 0
	}
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	offset, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0
	}
	return max(info.Size()-offset, 0)
}

func (in *input) Progress() (read, total int64) {
	read, total = in.read.Load(), in.total
	if total > 0 {
		total = max(total, read) // the file may have grown
	}
	return read, total
}

func (in *input) newDecoder() plugin.Decoder {
	d := in.codec.NewDecoder()
	if keeper, ok := d.(message.OriginalKeeper); ok && in.ecs {
		keeper.KeepOriginal()
	}
	return d
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	d := in.newDecoder()
	claim := budget.NewClaims(in.memory).New()
	defer claim.Shrink(0)
	counted := counter{d, framing.AsCutter(d), framing.AsDivider(d), &in.read, claim}
	to := stream.Route{Push: sink.Push, Parcels: stream.NewParcels(sink, in.newDecoder)}
	if err := stream.Read(ctx, in.from, counted, to); err != nil {
		return fmt.Errorf("reading standard input: %w", err)
	}
	return nil
}

// counter counts the bytes that a decoder is given, and charges those that it keeps.
type counter struct {
	plugin.Decoder
	lines   framing.Cutter  // may be nil
	divider framing.Divider // may be nil
	bytes   *atomic.Int64
	claim   *budget.Claim
}

// Unwrap lets framing.AsJoiner see the decoder.
func (c counter) Unwrap() plugin.Decoder { return c.Decoder }

func (c counter) Decode(b *event.Batch, data string) {
	if c.bytes.Load() == 0 && len(data) >= charset.MaxMark {
		framing.StartFile(c.Decoder, data)
	}
	c.Decoder.Decode(b, data)
	c.count(data)
}

// Divide implements framing.Divider.
func (c counter) Divide(data string) (held, lines string, ok bool) {
	if c.divider != nil {
		held, lines, ok = c.divider.Divide(data)
	}
	if ok {
		c.count(data)
	}
	return held, lines, ok
}

func (c counter) count(data string) {
	c.bytes.Add(int64(len(data)))
	if c.lines != nil {
		c.claim.Shrink(c.lines.Buffered())
		c.claim.TryGrow(c.lines.Buffered()) // the only claim is never refused
	}
}
