// Package typeconverter is Fluent Bit's filter that stores a value under another key, as another type.
package typeconverter

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Strings  []string `opt:"str_key" help:"Conversions of text. Each is a key or record accessor, the new key, and its type: int, uint, hex, float or bool."`
	Ints     []string `opt:"int_key" help:"The same for integers, to string, float or uint."`
	Unsigned []string `opt:"uint_key" help:"The same for integers that are never negative, to string, float or int."`
	Floats   []string `opt:"float_key" help:"The same for floats, to string, int or uint."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("type_converter", doc, newFilter).With(plugin.Pure)
}

type conversion struct {
	source  record.Accessor
	key, to string
	from    event.Kind
}

type filter []conversion

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	var f filter
	add := func(option string, written []string, from event.Kind, types ...string) {
		for _, text := range written {
			words := record.Words(text, `"`, "")
			if len(words) != 3 || !slices.Contains(types, strings.ToLower(words[2])) {
				env.Errorf(plugin.CodeInvalidOption, env.Within(option, text), "%s takes a key, a new key, and one of %s", option, strings.Join(types, ", "))
				continue
			}
			source, _ := record.ParseAccessor(words[0])
			f = append(f, conversion{source, words[1], strings.ToLower(words[2]), from})
		}
	}
	add("str_key", o.Strings, event.KindString, "int", "uint", "hex", "float", "bool")
	add("int_key", o.Ints, event.KindInt, "string", "str", "float", "uint")
	add("uint_key", o.Unsigned, event.KindInt, "string", "str", "float", "int")
	add("float_key", o.Floats, event.KindFloat, "string", "str", "int", "uint")
	return f, nil
}

func (f filter) Process(_ context.Context, b *plugin.Batch) error {
	results := make([]event.Field, 0, len(f))
	for e := range b.All() {
		results = results[:0]
		for _, c := range f {
			v, found := c.source.GetKeyed(e.Root())
			if !found {
				continue
			}
			converted, ok := c.apply(v)
			if !ok {
				converted = v.Clone(e.Arena())
				b.Fail(e, fmt.Errorf("the value for %s is no %s that can become a %s, so it is copied as it is", c.key, c.from, c.to))
			}
			results = append(results, event.Field{Key: c.key, Value: converted})
		}
		for _, result := range results { // only now, since every conversion reads the original record
			e.Root().Set(e.Arena(), result.Key, result.Value)
		}
		b.Matched(e)
	}
	return nil
}

func (c conversion) apply(v event.Value) (event.Value, bool) {
	switch {
	case v.Kind() != c.from && (v.Kind() != event.KindBigInt || c.from != event.KindInt):
		return v, false
	case c.from == event.KindString:
		return parse(v.Text(), c.to)
	case c.to == "float":
		return event.Float(v.Float()), true
	case c.to == "string" || c.to == "str":
		return event.String(record.NumberText(v)), true
	case c.to == "uint" && v.Float() < 0:
		return v, false
	case c.from == event.KindFloat:
		return event.Int(int64(v.Float())), math.Abs(v.Float()) < math.MaxInt64
	}
	return v, true
}

// parse reads the value that text starts with. As in Fluent Bit, an integer of 0 counts as a failure.
func parse(text, to string) (event.Value, bool) {
	text = record.BeforeUnderscore(strings.ToLower(text))
	switch to {
	case "float":
		return event.Float(event.ToFloat(text)), true
	case "bool":
		isTrue := strings.HasPrefix(text, "true")
		return event.Bool(isTrue), isTrue || strings.HasPrefix(text, "false")
	case "hex":
		n, ok := record.LeadingHex(text)
		return n, ok && n.Float() != 0
	}
	n := event.ToInt(text)
	return n, n.Float() > 0 || n.Float() < 0 && to == "int"
}
