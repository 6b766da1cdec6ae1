package file

import (
	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/shared/charset"
	"github.com/sluice/sluice/internal/plugins/shared/framing"
	"github.com/sluice/sluice/internal/plugins/shared/message"
)

// format is how the bytes of any file become events.
type format struct {
	codec                         plugin.Codec
	charset                       charset.Charset
	frames                        *framing.Format
	host                          *message.Host
	hostname                      event.Value
	pathField, metaPath, metaHost event.Path
}

func newFormat(o Options, env *plugin.Env) *format {
	c := codecCharset(env)
	f := &format{
		codec: o.Codec, charset: c, frames: framing.Raw(env, c, o.Delimiter), host: message.NewHost(env, "name"),
		hostname: event.String(env.Hostname), pathField: event.MustPath(env.Pick("path", "[log][file][path]")),
		metaPath: event.MustPath("[@metadata][path]"), metaHost: event.MustPath("[@metadata][host]"),
	}
	env.Sets(f.pathField, f.metaPath, f.metaHost)
	return f
}

// codecCharset returns the codec's charset, which decides what the delimiter looks like.
func codecCharset(env *plugin.Env) (c charset.Charset) {
	if codec := graph.Find(env.Vertex.Options, "codec"); codec != nil && len(codec.Value.Entries) == 1 {
		if option := graph.Find(codec.Value.Entries[0].Value.Entries, "charset"); option != nil {
			name, _ := env.Variables.Expand(option.Value.Text) // the codec reports what is wrong with it
			c, _ = charset.Find(name)
		}
	}
	return c
}

// annotate says where the events are from. A field that is in the way stays as it is.
func (f *format) annotate(events []*event.Event, path string) {
	name := event.String(path)
	f.host.Annotate(events)
	for _, e := range events {
		_, _, _ = e.SetNew(f.pathField, name)
		_, _ = e.Set(f.metaPath, name), e.Set(f.metaHost, f.hostname)
	}
}

// lines cuts one file into lines, gives each to the codec, and knows how far events have been made.
type lines struct {
	split   framing.Placed
	decoder plugin.Decoder
	joiner  plugin.Joiner // the decoder, if it is one
	// bom is the file's byte order mark, which the codec needs before each line.
	bom string
	// end is the offset after the bytes given, and held that of the joiner's first line.
	end, held int64
}

// lines returns the state for reading on from offset, in a file that starts with head.
func (f *format) lines(head []byte, offset int64) *lines {
	l := &lines{decoder: f.codec.NewDecoder(), end: offset}
	l.joiner, l.split = plugin.AsJoiner(l.decoder), f.frames.PlacedLines(l.line)
	_, size := f.charset.Detect(string(head))
	if l.bom = string(head[:size]); offset >= int64(size) {
		l.split.Decode(nil, l.bom)
	}
	return l
}

func (l *lines) line(b *event.Batch, frame framing.Frame) {
	text := l.bom + frame.Text
	if l.joiner == nil {
		l.decoder.Decode(b, text)
		if l.decoder.Held() > 0 { // a codec that splits lines itself
			l.decoder.Flush(b)
		}
	} else if l.joiner.Join(b, text); l.joiner.Held() <= len(text) {
		l.held = l.end - int64(l.split.Behind())
	}
}

func (l *lines) decode(b *event.Batch, data string) {
	l.end += int64(len(data))
	l.split.Decode(b, data)
}

// flush takes the file as finished.
func (l *lines) flush(b *event.Batch) {
	l.split.Flush(b)
	l.decoder.Flush(b)
}

func (l *lines) joining() bool { return l.joiner != nil && l.joiner.Held() > 0 }

// offset returns the start of the first line that is not in an event yet.
func (l *lines) offset() int64 {
	if l.joining() {
		return l.held
	}
	return l.end - int64(l.split.Held())
}
