// Package urldecode is the filter that decodes %XX escapes.
package urldecode

import (
	"context"
	_ "embed"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Field        event.Path `opt:"field" default:"message" help:"The field to decode."`
	AllFields    bool       `opt:"all_fields" default:"false" help:"Decode every field but @metadata instead."`
	Charset      string     `opt:"charset" default:"UTF-8" help:"The encoding of the decoded bytes, by Ruby's name for it."`
	TagOnFailure []string   `opt:"tag_on_failure" default:"_urldecodefailure" help:"Tags for an event in which the result cannot be stored."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("urldecode", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

type filter struct {
	Options
	charset charset.Charset
	bytes   []byte
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	found, ok := charset.Find(o.Charset)
	if !ok {
		env.Errorf(plugin.CodeInvalidOption, env.At("charset"), "Sluice has no charset named %q", o.Charset).
			Hintf("%s", spelling.Hint(o.Charset, charset.Names(), "use Ruby's name, such as UTF-8, ISO-8859-1 or Shift_JIS"))
	}
	switch {
	case o.AllFields:
		env.Sets()
	case o.Field.IsZero():
		env.Errorf(plugin.CodeInvalidOption, env.At("field"), "field is empty").Hintf("name the field to decode")
	default:
		env.Reads("field", o.Field)
		env.Sets(o.Field)
	}
	return &filter{Options: o, charset: found}, nil
}

// Fork gives each worker a buffer of its own.
func (f *filter) Fork() plugin.Filter { return &filter{Options: f.Options, charset: f.charset} }

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		if f.AllFields {
			f.decode(e.Arena(), e.Root().Value())
		} else {
			v, _ := e.Get(f.Field)
			v, _ = f.decode(e.Arena(), v)
			if err := e.Set(f.Field, v); err != nil {
				b.Fail(e, err, f.TagOnFailure...)
			}
		}
		b.Matched(e)
	}
	return nil
}

// decode returns what v becomes, and whether that differs. It edits a mutable object in place.
func (f *filter) decode(a *event.Arena, v event.Value) (_ event.Value, changed bool) {
	switch v.Kind() {
	case event.KindString:
		text, _ := f.charset.Decode(a, f.unescape(a, v.Text())) // what it cannot read, it escapes or replaces
		return event.String(text), text != v.Text()
	case event.KindObject:
		for _, field := range v.Object().Fields() {
			if decoded, ok := f.decode(a, field.Value); ok {
				v, changed = v.Mutable(a), true
				v.Object().Set(a, field.Key, decoded)
			}
		}
	case event.KindArray:
		items := v.Items()
		for i, item := range items {
			if decoded, ok := f.decode(a, item); ok {
				if !changed {
					items, changed = slices.Clone(items), true
					v = event.Array(items...)
				}
				items[i] = decoded
			}
		}
	}
	return v, changed
}

// unescape keeps a % that two hexadecimal digits do not follow, where net/url would fail.
func (f *filter) unescape(a *event.Arena, text string) string {
	if strings.IndexByte(text, '%') < 0 {
		return text
	}
	f.bytes = append(f.bytes[:0], text...)
	buf, n := f.bytes, 0
	for i := 0; i < len(buf); i, n = i+1, n+1 {
		if buf[n] = buf[i]; buf[i] == '%' && i+2 < len(buf) {
			if decoded, _ := hex.Decode(buf[n:], buf[i+1:i+3]); decoded == 1 {
				i += 2
			}
		}
	}
	return a.Text(buf[:n])
}
