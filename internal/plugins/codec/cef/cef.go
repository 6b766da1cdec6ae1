// Package cef is the codec for ArcSight's Common Event Format.
package cef

import (
	"cmp"
	_ "embed"
	"log/slog"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
)

// Options are the codec's options.
type Options struct {
	Delimiter       string         `opt:"delimiter" help:"The text that ends each message of a stream; \\r and \\n stand for line endings. Without it, each read is one message."`
	RawDataField    event.Path     `opt:"raw_data_field" help:"A field that keeps the text that was read."`
	Device          string         `opt:"device" default:"observer" enum:"observer,host" help:"With ECS, what the device fields describe."`
	DefaultTimezone string         `opt:"default_timezone" help:"With ECS, the zone of times that name none. By default the machine's."`
	Locale          string         `opt:"locale" help:"With ECS, the language of month names. By default English."`
	Vendor          event.Template `opt:"vendor" help:"The vendor to write; Elasticsearch if empty."`
	Product         event.Template `opt:"product" help:"The product to write; Logstash if empty."`
	Version         event.Template `opt:"version" help:"The product's version to write; 1.0 if empty."`
	Signature       event.Template `opt:"signature" help:"The event class ID to write; Logstash if empty."`
	Name            event.Template `opt:"name" help:"The name to write; Logstash if empty."`
	Severity        event.Template `opt:"severity" help:"The severity to write; 6 unless it is a whole number from 0 to 10."`
	Fields          []event.Path   `opt:"fields" help:"The fields to write as extensions."`
	ReverseMapping  bool           `opt:"reverse_mapping" default:"false" help:"Write the short keys, such as src for sourceAddress."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineCodec("cef", doc, newCodec).With(plugin.Pure) }

type codec struct {
	Options
	names
	frames  *framing.Format
	clock   clock
	keys    []string // those of Fields
	log     *slog.Logger
	notices notice.Limiter
}

func newCodec(o Options, env *plugin.Env) (plugin.Codec, error) {
	o.Delimiter = strings.NewReplacer(`\r`, "\r", `\n`, "\n").Replace(o.Delimiter)
	c := &codec{Options: o, names: newNames(&o, env), clock: newClock(&o, env), log: env.Log}
	c.frames = framing.LineOptions{Delimiter: cmp.Or(o.Delimiter, "\n")}.Format(env)
	for _, field := range o.Fields {
		c.keys = append(c.keys, strings.Map(func(r rune) rune {
			if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
				return r
			}
			return -1
		}, cmp.Or(c.written[field.String()], field.String())))
	}
	return c, nil
}

func (c *codec) Encode(dst []byte, e *event.Event) ([]byte, error) {
	dst = append(dst, "CEF:0|"...)
	var scratch [128]byte
	fallbacks := [...]string{"Elasticsearch", "Logstash", "1.0", "Logstash", "Logstash"}
	for i, t := range [...]*event.Template{&c.Vendor, &c.Product, &c.Version, &c.Signature, &c.Name} {
		text, err := t.Append(scratch[:0], e)
		if err != nil {
			return dst, err
		}
		dst = append(appendEscaped(dst, cmp.Or(string(text), fallbacks[i]), '|', " "), '|')
	}
	text, err := c.Severity.Append(scratch[:0], e)
	severity := event.Int(6)
	if n, ok := rubystr.Float(string(text)); ok && n == math.Trunc(n) && 0 <= n && n <= 10 {
		severity = event.ToInt(string(text))
	}
	dst = append(severity.AppendJSON(dst), '|')
	separator := ""
	for i, field := range c.Fields {
		v, _ := e.Get(field)
		if v.IsNull() {
			continue
		}
		if v.Kind() >= event.KindArray {
			v = event.String(string(v.AppendJSON(nil)))
		}
		dst = append(append(append(dst, separator...), c.keys[i]...), '=')
		dst, separator = appendEscaped(dst, v.Text(), '=', `\n`), " "
	}
	return append(dst, c.Delimiter...), err
}

func appendEscaped(dst []byte, s string, special byte, lineBreak string) []byte {
	for i := range len(s) {
		switch c := s[i]; {
		case c == '\\' || c == special:
			dst = append(dst, '\\', c)
		case c != '\r' && c != '\n':
			dst = append(dst, c)
		case !strings.HasPrefix(s[i:], "\r\n"):
			dst = append(dst, lineBreak...)
		}
	}
	return dst
}
