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
	Format     string `opt:"format" default:"json_lines" enum:"json_lines,tagged" help:"How a record is written."`
	DateKey    string `opt:"date_key" default:"date" help:"The key of the record's time in JSON, or false for none."`
	DateFormat string `opt:"date_format" default:"double" enum:"double,iso8601" help:"How that time is written."`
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
	t, _ := e.Timestamp()
	if c.Format == "tagged" {
		dst = fmt.Appendf(dst, "%s: [%d.%09d, ", record.Tag(e), t.Unix(), t.Nanosecond())
		return append(e.AppendJSON(dst), "]\n"...), nil
	}
	if c.DateKey == "false" {
		return append(e.AppendJSON(dst), '\n'), nil
	}
	dst = append(event.AppendJSONString(append(dst, '{'), c.DateKey), ':')
	if c.DateFormat == "iso8601" {
		dst = t.AppendFormat(dst, `"2006-01-02T15:04:05.000000Z"`)
	} else {
		dst = fmt.Appendf(dst, "%d.%06d", t.Unix(), t.Nanosecond()/1000)
	}
	if e.Root().Len() == 0 {
		return append(dst, "}\n"...), nil
	}
	brace := len(dst)
	dst = e.AppendJSON(dst)
	dst[brace] = ','
	return append(dst, '\n'), nil
}
