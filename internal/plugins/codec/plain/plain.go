// Package plain is the codec for text that its transport has framed already.
package plain

import (
	_ "embed"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/message"
	"github.com/sluice/sluice/plugin"
)

// Options are the codec's options.
type Options struct {
	Format *event.Template `opt:"format" help:"What to write for each event. Without it: the time, the host and the message."`
	framing.Options
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineCodec("plain", doc, newCodec).With(plugin.Pure | plugin.Forgets)
}

type codec struct {
	text   message.Text
	frames *framing.Format
}

func newCodec(o Options, env *plugin.Env) (plugin.Codec, error) {
	return &codec{message.New(o.Format, env), o.Options.Format(env).Independent()}, nil
}

func (c *codec) NewDecoder() plugin.Decoder {
	return c.frames.Messages(func(b *event.Batch, f framing.Frame) { c.text.Add(b, f.Text) })
}

func (c *codec) Encode(dst []byte, e *event.Event) ([]byte, error) { return c.text.Append(dst, e) }
