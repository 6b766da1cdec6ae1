// Package rubydebug is the codec that writes events for people to read, in the layout of Ruby's
// Amazing Print.
package rubydebug

import (
	_ "embed"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Options are the codec's options.
type Options struct {
	Metadata bool `opt:"metadata" default:"false" help:"Write @metadata too."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineCodec("rubydebug", doc, newCodec).With(plugin.Pure | plugin.Forgets)
}

type codec struct {
	metadata, color bool
}

func newCodec(o Options, env *plugin.Env) (plugin.Codec, error) {
	env.Sets()
	f, isFile := env.Stdout.(*os.File)
	color := load.SiteOf(env).Vertex.Component == "output-stdout" && isFile && term.IsTerminal(int(f.Fd())) &&
		os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &codec{o.Metadata, color}, nil
}

func (*codec) NewDecoder() plugin.Decoder { return nil }

func (c *codec) Encode(dst []byte, e *event.Event) ([]byte, error) {
	fields := e.Root().Fields()
	if c.metadata && e.Metadata().Len() > 0 {
		fields = append(slices.Clip(fields), event.Field{Key: event.MetadataKey, Value: e.Metadata().Value()})
	}
	return append(c.appendObject(dst, fields, 0), '\n'), nil
}

const (
	step = 4
	// maxKeyWidth keeps one long key from padding every other, which would take quadratic space.
	maxKeyWidth = 256
	// maxPlainExponent keeps a short number such as 1E999999999 from being written out in full.
	maxPlainExponent = 400
)

// appendObject appends an object whose closing brace is indented by margin.
func (c *codec) appendObject(dst []byte, fields []event.Field, margin int) []byte {
	if len(fields) == 0 {
		return append(dst, "{}"...)
	}
	var scratch [64]byte
	keyWidth := func(key string) int { return utf8.RuneCount(eventops.AppendEscaped(scratch[:0], key)) }
	widest := 0
	for _, f := range fields {
		widest = min(max(widest, keyWidth(f.Key)), maxKeyWidth)
	}
	separator := "{\n"
	for _, f := range fields {
		dst = pad(append(dst, separator...), margin+step+max(widest-keyWidth(f.Key), 0))
		dst = append(event.String(f.Key).AppendInspect(dst), " => "...)
		dst, separator = c.appendValue(dst, f.Value, margin+step), ",\n"
	}
	return append(pad(append(dst, '\n'), margin), '}')
}

func (c *codec) appendArray(dst []byte, items []event.Value, margin int) []byte {
	if len(items) == 0 {
		return append(dst, "[]"...)
	}
	widest, separator := len(strconv.Itoa(len(items)-1)), "[\n"
	for i, item := range items {
		index := strconv.Itoa(i)
		dst = append(pad(append(dst, separator...), margin+step), '[')
		dst = append(append(pad(dst, widest-len(index)), index...), "] "...)
		dst, separator = c.appendValue(dst, item, margin+step), ",\n"
	}
	return append(pad(append(dst, '\n'), margin), ']')
}

func (c *codec) appendValue(dst []byte, v event.Value, margin int) []byte {
	switch v.Kind() {
	case event.KindObject:
		return c.appendObject(dst, v.Object().Fields(), margin)
	case event.KindArray:
		return c.appendArray(dst, v.Items(), margin)
	}
	if !c.color || v.Kind() == event.KindTime {
		return appendScalar(dst, v)
	}
	return append(appendScalar(append(dst, colorOf(v)...), v), "\x1b[0m"...)
}

func colorOf(v event.Value) string {
	switch {
	case v.Kind() == event.KindString:
		return "\x1b[0;33m"
	case v.IsNumber():
		return "\x1b[1;34m"
	case v.Bool():
		return "\x1b[1;32m"
	}
	return "\x1b[1;31m"
}

func appendScalar(dst []byte, v event.Value) []byte {
	if v.Kind() == event.KindDecimal {
		return append(dst, plainDecimal(v.Text())...)
	}
	return v.AppendInspect(dst)
}

// plainDecimal respells Ruby's 0.15e1 as 1.5.
func plainDecimal(text string) string {
	mantissa, power, _ := strings.Cut(text, "e")
	sign, digits, _ := strings.Cut(mantissa, "0.")
	switch point, err := strconv.Atoi(power); {
	case err != nil || max(point, -point) > maxPlainExponent:
		return text
	case point <= 0:
		return sign + "0." + strings.Repeat("0", -point) + digits
	case point >= len(digits):
		return sign + digits + strings.Repeat("0", point-len(digits)) + ".0"
	default:
		return sign + digits[:point] + "." + digits[point:]
	}
}

func pad(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, ' ')
	}
	return dst
}
