// Package json is the codec for JSON that its transport has framed already.
package json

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
	framing.Options
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineCodec("json", doc, newCodec).With(plugin.Pure | plugin.Forgets)
}

type codec struct {
	json   *jsonevent.Format
	frames *framing.Format
	ecs    bool
}

func newCodec(o Options, env *plugin.Env) (plugin.Codec, error) {
	return &codec{o.Target.Format(env), o.Options.Format(env).Independent(), env.ECS()}, nil
}

func (c *codec) NewDecoder() plugin.Decoder {
	parser := c.json.NewParser()
	if c.ecs {
		parser.Original = jsonevent.OriginalIfAlone
	}
	return c.frames.Messages(parser.Parse)
}

func (*codec) Encode(dst []byte, e *event.Event) ([]byte, error) {
	return e.AppendJSON(dst), nil
}
