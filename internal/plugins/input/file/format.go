package file

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/message"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

// format is how the bytes of any file become events.
type format struct {
	codec                         plugin.Codec
	charset                       charset.Charset
	delimiter                     string
	limit                         int
	frames                        *framing.Format
	host                          *message.Host
	hostname                      event.Value
	pathField, metaPath, metaHost event.Path
	// gather, if set, returns the decoder of the file at a path that starts with head, in place of the codec's.
	gather func(path, head string) *gathering
}

func newFormat(o Options, env *plugin.Env) *format {
	c := codecCharset(env)
	f := &format{
		codec: o.Codec, charset: c, delimiter: o.Delimiter, limit: env.Limits.EventBytes,
		frames: framing.Raw(env, c, o.Delimiter), host: message.NewHost(env, "name"),
		hostname: event.String(env.Hostname), pathField: event.MustPath(env.Pick("path", "[log][file][path]")),
		metaPath: event.MustPath("[@metadata][path]"), metaHost: event.MustPath("[@metadata][host]"),
	}
	if j := newJoining(o, env); j != nil {
		f.gather = j.gather
	}
	env.Sets(f.pathField, f.metaPath, f.metaHost)
	return f
}

// codecCharset returns the codec's charset, which decides what the delimiter looks like.
func codecCharset(env *plugin.Env) (c charset.Charset) {
	if codec := graph.Find(load.SiteOf(env).Vertex.Options, "codec"); codec != nil && len(codec.Value.Entries) == 1 {
		if option := graph.Find(codec.Value.Entries[0].Value.Entries, "charset"); option != nil {
			name, _ := load.SiteOf(env).Variables.Expand(option.Value.Text) // the codec reports what is wrong with it
			c, _ = charset.Find(name)
		}
	}
	return c
}

// parcels returns nil unless each line gives its events by itself.
func (f *format) parcels(sink plugin.Sink) *stream.Parcels {
	if f.gather != nil || !framing.IsIndependent(f.codec.NewDecoder()) {
		return nil
	}
	return stream.NewParcels(sink, func() plugin.Decoder {
		d := f.codec.NewDecoder()
		framing.StartFile(d, "")
		return f.frames.Lines(func(b *event.Batch, line framing.Frame) { decodeWhole(d, b, line.Text) })
	})
}

// annotate says where the events are from. A field that is in the way stays as it is.
func (f *format) annotate(events []*event.Event, path string) {
	if f.codec == nil { // records have no such fields
		return
	}
	name := event.String(path)
	f.host.Annotate(events)
	for _, e := range events {
		_, _, _ = e.SetNew(f.pathField, name)
		_, _ = e.Set(f.metaPath, name), e.Set(f.metaHost, f.hostname)
	}
}
