// Package multiline is the codec that joins lines, such as those of a stack trace, into one event.
package multiline

import (
	_ "embed"
	"log/slog"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/message"
	"github.com/sluice/sluice/internal/text/patterns"
	"github.com/sluice/sluice/plugin"
)

// Options are the codec's options.
type Options struct {
	Pattern     string        `opt:"pattern,required" help:"The grok pattern or regular expression of a line that belongs with another."`
	What        string        `opt:"what,required" enum:"previous,next" help:"Whether such a line belongs with the line before it or the line after it."`
	Negate      bool          `opt:"negate" default:"false" help:"Join the lines that do not match instead."`
	PatternsDir []string      `opt:"patterns_dir" type:"list of path" help:"Folders, files or globs with more grok patterns."`
	Tag         string        `opt:"multiline_tag" default:"multiline" help:"The tag of an event of more than one line, or empty for none."`
	MaxLines    int           `opt:"max_lines" default:"500" min:"0" help:"An event ends once it has more lines than this, and is tagged multiline_codec_max_lines_reached."`
	MaxBytes    plugin.Size   `opt:"max_bytes" default:"10 MiB" help:"An event ends once its lines have this many bytes, and is tagged multiline_codec_max_bytes_reached."`
	AutoFlush   time.Duration `opt:"auto_flush_interval" min:"0" help:"An event ends when no line has come for this long. Without it, the last event waits for the next line."`
	framing.LineOptions
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineCodec("multiline", doc, newCodec).With(plugin.Pure) }

type codec struct {
	Options
	regexp   *regex.Regexp
	steps    int
	text     message.Text
	frames   *framing.Format
	log      *slog.Logger
	timeouts notice.Limiter
}

func newCodec(o Options, env *plugin.Env) (plugin.Codec, error) {
	o.MaxBytes = min(o.MaxBytes, plugin.Size(env.Limits.EventBytes))
	if env.IsSet("auto_flush_interval") {
		o.AutoFlush = max(o.AutoFlush, time.Millisecond)
	}
	return &codec{
		Options: o, regexp: compile(o, env), steps: env.Limits.RegexSteps,
		text: message.New(nil, env), frames: o.Format(env), log: env.Log,
	}, nil
}

// compile returns the pattern, or nil after reporting why not.
func compile(o Options, env *plugin.Env) *regex.Regexp {
	library := patterns.Files{Entries: o.PatternsDir, Glob: "*", LeaveOut: "move it out of patterns_dir", Lenient: true}.Read(env)
	pattern, problems := library.Compile(o.Pattern, true)
	for _, p := range problems {
		library.Report(p, env.At("pattern"))
	}
	if pattern == nil {
		return nil
	}
	return pattern.Regexp
}

func (c *codec) NewDecoder() plugin.Decoder {
	d := &decoder{codec: c}
	d.lines, d.messages = c.frames.PlacedLines(d.streamLine), c.frames.Messages(d.messageLines)
	return d
}

// Encode writes the event's text, as the plain codec does.
func (c *codec) Encode(dst []byte, e *event.Event) ([]byte, error) { return c.text.Append(dst, e) }
