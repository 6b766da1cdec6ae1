// Package udp is the input that reads UDP datagrams.
package udp

import (
	"context"
	_ "embed"
	"maps"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Host               string       `opt:"host" default:"0.0.0.0" help:"The address to listen on."`
	Port               int          `opt:"port,required" min:"0" max:"65535" help:"The port to listen on."`
	Codec              plugin.Codec `opt:"codec" default:"plain" help:"How a datagram becomes events."`
	SourceField        event.Path   `opt:"source_ip_fieldname" help:"The field for the sender's address. Default: [host][ip], or host with ECS off."`
	BufferSize         plugin.Size  `opt:"buffer_size,advanced" default:"65536" min:"1" help:"The longest datagram. A longer one is cut, and tagged _toolong."`
	ReceiveBufferBytes plugin.Size  `opt:"receive_buffer_bytes,advanced" min:"1" max:"1073741824" help:"The system's buffer for the port. Default: 4 MiB, or as much of that as the system allows."`
	QueueSize          int          `opt:"queue_size,advanced" default:"65536" min:"1" help:"How many datagrams may wait in memory for the pipeline, within limits.memory."`
	Workers            struct{}     `opt:"workers" ignored:"datagrams are decoded in batches and in order, apart from reading"`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("udp", doc, newInput) }

type input struct {
	*listen.UDP
	opts Options
	// sources holds the sender of each event that is being pushed, for Annotate.
	sources []event.Value
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	if o.SourceField.IsZero() && !record.IsCodec(o.Codec) {
		o.SourceField = event.MustPath(env.Pick("host", "[host][ip]"))
	}
	if !o.SourceField.IsZero() {
		env.Sets(o.SourceField)
	}
	port := &listen.UDP{
		Address: listen.Address(o.Host, o.Port), SystemBuffer: int(o.ReceiveBufferBytes), QueueSize: o.QueueSize,
		KeptBytes: int(o.BufferSize) + 1, // one more shows that it is too long
		Advice:    "raise queue_size or receive_buffer_bytes", Memory: budget.NewClaims(env.Memory(plugin.Reading)), Log: env.Log,
	}
	in := &input{UDP: port, opts: o}
	load.SiteOf(env).Hooks.Decoder = in.sampleDecoder
	return in, nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	push := func(events []*event.Event, senders []event.Value) error {
		in.sources = senders
		return sink.Push(events)
	}
	return in.Serve(ctx, listen.DecodeDatagrams(in.opts.Codec.NewDecoder(), int(in.opts.BufferSize), push))
}

// Drops implements plugin.Dropping.
func (in *input) Drops() map[string]int64 {
	drops := in.UDP.Drops()
	if codec, ok := in.opts.Codec.(plugin.Dropping); ok {
		maps.Copy(drops, codec.Drops())
	}
	return drops
}

// Annotate sets the sender after add_field, as Logstash does. A scalar above its field stays.
func (in *input) Annotate(events []*event.Event) {
	if in.opts.SourceField.IsZero() {
		return
	}
	for i, e := range events {
		if old, exists, _ := e.SetNew(in.opts.SourceField, in.sources[i]); exists && old.IsNull() {
			_ = e.Set(in.opts.SourceField, in.sources[i]) // cannot fail where there is a field
		}
	}
}
