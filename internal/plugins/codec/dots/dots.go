// Package dots is the codec that writes a dot for each event.
package dots

import (
	_ "embed"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineCodec("dots", doc, func(_ struct{}, env *plugin.Env) (plugin.Codec, error) {
		env.Sets()
		return codec{}, nil
	}).With(plugin.Pure)
}

type codec struct{}

func (codec) NewDecoder() plugin.Decoder { return nil }

func (codec) Encode(dst []byte, _ *event.Event) ([]byte, error) { return append(dst, '.'), nil }
