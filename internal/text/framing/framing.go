// Package framing cuts bytes into lines or whole messages of valid UTF-8 and bounded size. A codec
// supplies only the Handler that makes events of them.
package framing

import (
	"cmp"
	"log/slog"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/plugin"
)

// The tags of events whose bytes were not in the codec's charset, were more than the limit, or are
// one piece of a line whose sender stalled while others needed the memory.
const (
	TagCharset = "_charsetfailure"
	TagTooLong = "_toolong"
	TagPiece   = "_linepiece"
)

// Frame is one line or message.
type Frame struct {
	// Text is valid UTF-8, without a byte order mark or delimiter.
	Text string
	// Invalid says that some bytes were escaped or replaced, and Cut that the end is missing.
	Invalid, Cut bool
}

// Handler adds to b the events of one frame. The decoder then tags them if the frame is Invalid
// or Cut.
type Handler func(b *event.Batch, f Frame)

// Options are the options of every codec that reads text.
type Options struct {
	Charset string `opt:"charset" help:"The encoding of what is read, by Ruby's name, such as Windows-1252 or Shift_JIS. Without it, text is UTF-8, or UTF-16 if its byte order mark says so. Output is always UTF-8."`
}

// LineOptions are the options of every codec that reads and writes lines.
type LineOptions struct {
	Options
	Delimiter string `opt:"delimiter" default:"\n" help:"The text that ends a line. With the default, a newline, a carriage return before it is dropped too."`
}

// Format makes the decoders of one codec. It is safe for concurrent use.
type Format struct {
	raw, independent        bool
	charset                 charset.Charset
	charsetName             string
	undeclared              bool // the config names no charset, so a byte order mark may choose one
	delimiter               string
	limit                   int
	limitName               string
	log                     *slog.Logger
	invalid, tooBig, bareCR notice.Limiter
}

// Format returns the format of whole messages, and reports a wrong option to env.
func (o Options) Format(env *plugin.Env) *Format {
	name := cmp.Or(o.Charset, "UTF-8")
	found, ok := charset.Find(name)
	if !ok {
		env.Errorf(plugin.CodeInvalidOption, env.At("charset"), "Sluice has no charset named %q", o.Charset).
			Hintf("%s", spelling.Hint(o.Charset, charset.Names(), "use Ruby's name, such as UTF-8, ISO-8859-1, Windows-1252 or Shift_JIS"))
	}
	return &Format{
		charset: found, charsetName: name, undeclared: o.Charset == "",
		limit: env.Limits.EventBytes, limitName: "limits.event_bytes", log: env.Log,
	}
}

// Format returns the format of lines, and reports a wrong option to env.
func (o LineOptions) Format(env *plugin.Env) *Format {
	switch {
	case o.Delimiter == "" && load.SiteOf(env).Vertex.Kind() == plugin.KindInput:
		env.Errorf(plugin.CodeInvalidOption, env.At("delimiter"), "an input cannot split at an empty delimiter").Hintf("leave the option out to split at newlines")
	case strings.Contains(o.Delimiter, `\n`):
		env.Warnf(plugin.CodeSuspicious, env.At("delimiter"), "this delimiter holds a backslash and an n, not a newline").
			Hintf("leave the option out, or turn on config.support_escapes")
	}
	f := o.Options.Format(env)
	f.delimiter = o.Delimiter
	return f
}

// Tighten lowers the size limit to that of the named option, if it is less. Call it before use.
func (f *Format) Tighten(option string, limit int) {
	if limit < f.limit {
		f.limit, f.limitName = limit, option
	}
}

// deliver hands one frame of raw bytes to handle. checked says that they are valid UTF-8.
func (f *Format) deliver(b *event.Batch, handle Handler, c *charset.Charset, raw string, checked bool) {
	if f.raw {
		handle(b, Frame{Text: raw})
		return
	}
	frame := Frame{Text: raw, Cut: len(raw) > f.limit}
	if frame.Cut {
		frame.Text = c.Cut(raw, f.limit)
	}
	if !checked {
		text, ok := c.Decode(&b.Arena, frame.Text)
		frame.Text, frame.Invalid = text, !ok
	}
	frame.Text = strings.TrimPrefix(frame.Text, charset.Mark) // also where saved files were joined
	before := b.Mark()
	handle(b, frame)
	if frame.Cut || frame.Invalid {
		f.report(b.Since(before), frame)
	}
}

func (f *Format) report(events []*event.Event, frame Frame) {
	var tags []string
	if frame.Invalid {
		tags = append(tags, TagCharset)
		f.invalid.Warn(f.log, "received bytes that are not valid in the charset; set the codec's option charset",
			"charset", f.charsetName, "tag", TagCharset, "text", notice.Excerpt(frame.Text))
	}
	if frame.Cut {
		tags = append(tags, TagTooLong)
		f.tooBig.Warn(f.log, "cut a line or message that is longer than "+f.limitName,
			"limit", f.limit, "tag", TagTooLong, "text", notice.Excerpt(frame.Text))
	}
	for _, e := range events {
		e.Tag(tags...)
	}
}

// Messages returns a decoder for which each call of Decode is one frame.
func (f *Format) Messages(handle Handler) plugin.Decoder {
	return &messages{source: source{format: f}, handle: handle}
}

type messages struct {
	source
	handle Handler
}

func (m *messages) Decode(b *event.Batch, data string) {
	if m.readsUTF8() && utf8.ValidString(data) {
		m.format.deliver(b, m.handle, &charset.Charset{}, data, true)
		return
	}
	c, mark := m.charsetOf(data)
	m.format.deliver(b, m.handle, &c, data[mark:], false)
}

func (*messages) Flush(*event.Batch) {}

func (*messages) Held() int { return 0 }
