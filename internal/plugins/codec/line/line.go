// Package line is the codec that reads and writes an event a line.
package line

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
	framing.LineOptions
	KeepBlank bool `opt:"keep_blank_lines" default:"false" help:"Make an event of a line that is empty or holds only spaces and tabs, as Logstash does."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineCodec("line", doc, newCodec).With(plugin.Pure | plugin.Forgets)
}

type codec struct {
	text      message.Text
	frames    *framing.Format
	delimiter string
	keepBlank bool
}

func newCodec(o Options, env *plugin.Env) (plugin.Codec, error) {
	return &codec{message.New(o.Format, env), o.LineOptions.Format(env).Independent(), o.Delimiter, o.KeepBlank}, nil
}

func (c *codec) NewDecoder() plugin.Decoder {
	return c.frames.Lines(func(b *event.Batch, line framing.Frame) {
		if !isBlank(line.Text) || line.Cut || c.keepBlank {
			c.text.Add(b, line.Text)
		}
	})
}

func isBlank(text string) bool {
	for i := range len(text) {
		if c := text[i]; c != ' ' && c != '\t' {
			return false
		}
	}
	return true
}

func (c *codec) Encode(dst []byte, e *event.Event) ([]byte, error) {
	dst, err := c.text.Append(dst, e)
	return append(dst, c.delimiter...), err
}
