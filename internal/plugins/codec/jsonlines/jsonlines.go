// Package jsonlines is the codec that reads and writes a JSON object a line.
package jsonlines

import (
	_ "embed"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/jsonevent"
	"github.com/sluice/sluice/plugin"
)

// Options are the codec's options.
type Options struct {
	jsonevent.Target
	framing.LineOptions
	SizeLimit int `opt:"decode_size_limit_bytes" default:"536870912" min:"1" help:"The longest line to read. The setting limits.event_bytes holds if it is less."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineCodec("json_lines", doc, newCodec).With(plugin.Pure | plugin.Forgets)
}

type codec struct {
	json      *jsonevent.Format
	frames    *framing.Format
	delimiter string
}

func newCodec(o Options, env *plugin.Env) (plugin.Codec, error) {
	c := &codec{o.Target.Format(env), o.LineOptions.Format(env).Independent(), o.Delimiter}
	c.frames.Tighten("decode_size_limit_bytes", o.SizeLimit)
	return c, nil
}

type decoder struct {
	plugin.Decoder
	parser *jsonevent.Parser
}

func (c *codec) NewDecoder() plugin.Decoder {
	parser := c.json.NewParser()
	return &decoder{c.frames.Lines(parser.Parse), parser}
}

// Unwrap lets framing.AsCutter see the lines.
func (d *decoder) Unwrap() plugin.Decoder { return d.Decoder }

// KeepOriginal implements message.OriginalKeeper.
func (d *decoder) KeepOriginal() { d.parser.Original = jsonevent.OriginalAlways }

func (c *codec) Encode(dst []byte, e *event.Event) ([]byte, error) {
	return append(e.AppendJSON(dst), c.delimiter...), nil
}
