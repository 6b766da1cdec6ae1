// Package record is the codec that writes events in Fluent Bit's formats.
package record

import (
	_ "embed"
	"fmt"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
)

// Options are the codec's options.
type Options struct {
	Format string `opt:"format" default:"json_lines" enum:"json_lines,json_stream,tagged" help:"How a record is written. json_stream is json_lines with nothing between the records."`
	record.Dated
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineCodec("record", doc, func(o Options, _ *plugin.Env) (plugin.Codec, error) { return &codec{o}, nil }).With(plugin.Pure)
}

type codec struct{ Options }

func (c *codec) NewDecoder() plugin.Decoder { return nil }

func (c *codec) Encode(dst []byte, e *event.Event) ([]byte, error) {
	switch c.Format {
	case "tagged":
		t, _ := e.Timestamp()
		dst = fmt.Appendf(dst, "%s: [%d.%09d, ", record.Tag(e), t.Unix(), t.Nanosecond())
		return append(e.AppendJSON(dst), "]\n"...), nil
	case "json_stream":
		return c.AppendJSON(dst, e), nil
	}
	return append(c.AppendJSON(dst, e), '\n'), nil
}
