// Package framing cuts bytes into lines or whole messages of valid UTF-8 and bounded size. A codec
// supplies only the Handler that makes events of them.
package framing

import (
	"log/slog"
	"strings"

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
	Charset string `opt:"charset" default:"UTF-8" help:"The encoding of what is read, by Ruby's name, such as Windows-1252 or Shift_JIS. A byte order mark overrides it. Output is always UTF-8."`
}

// LineOptions are the options of every codec that reads and writes lines.
type LineOptions struct {
	Options
	Delimiter string `opt:"delimiter" default:"\n" help:"The text that ends a line. With the default, a newline, a carriage return before it is dropped too."`
}

// Format makes the decoders of one codec. It is safe for concurrent use.
type Format struct {
	raw                     bool
	charset                 charset.Charset
	charsetName             string
	delimiter               string
	limit                   int
	limitName               string
	log                     *slog.Logger
	invalid, tooBig, bareCR notice.Limiter
}

// Format returns the format of whole messages, and reports a wrong option to env.
func (o Options) Format(env *plugin.Env) *Format {
	found, ok := charset.Find(o.Charset)
	if !ok {
		env.Errorf(plugin.CodeInvalidOption, env.At("charset"), "Sluice has no charset named %q", o.Charset).
			Hintf("%s", spelling.Hint(o.Charset, charset.Names(), "use Ruby's name, such as UTF-8, ISO-8859-1, Windows-1252 or Shift_JIS"))
	}
	return &Format{charset: found, charsetName: o.Charset, limit: env.Limits.EventBytes, limitName: "limits.event_bytes", log: env.Log}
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
	frame.Text = strings.TrimPrefix(frame.Text, "\uFEFF") // where saved files were joined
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
func (f *Format) Messages(handle Handler) plugin.Decoder { return &messages{f, handle} }

type messages struct {
	format *Format
	handle Handler
}

func (m *messages) Decode(b *event.Batch, data string) {
	c, mark := m.format.charset.Detect(data)
	m.format.deliver(b, m.handle, &c, data[mark:], false)
}

func (*messages) Flush(*event.Batch) {}

func (*messages) Held() int { return 0 }

func (m *messages) textFormat() *Format { return m.format }

func (l *lines) textFormat() *Format { return l.format }

// ReadsASCII reports whether a decoder reads text in a charset that extends ASCII, rather than
// UTF-16, UTF-32, bytes as they are or a binary format.
func ReadsASCII(d plugin.Decoder) bool {
	switch d := d.(type) {
	case interface{ textFormat() *Format }:
		c := d.textFormat().charset
		_, mark := c.Detect("\uFEFF") // only bytes as they are have no byte order mark
		return c.Unit() == 1 && mark > 0
	case interface{ Unwrap() plugin.Decoder }:
		return ReadsASCII(d.Unwrap())
	case plugin.BinaryReader:
		return false
	}
	return true
}
