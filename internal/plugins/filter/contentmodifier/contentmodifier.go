// Package contentmodifier is Fluent Bit's processor that applies one action to one key.
package contentmodifier

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"fmt"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Action  string     `opt:"action,required" enum:"insert,upsert,delete,rename,hash,extract,convert" help:"What to do to the key."`
	Key     string     `opt:"key,required" help:"The key."`
	Value   string     `opt:"value" help:"The text to insert or upsert, or the new name for rename."`
	Pattern string     `opt:"pattern" help:"For extract, a regular expression whose named groups become keys."`
	Type    string     `opt:"converted_type" enum:"string,boolean,int,double" help:"For convert, the new type."`
	Context event.Path `opt:"context" help:"The object that holds the key. Without it, the key is a top-level one."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("content_modifier", doc, newFilter).With(plugin.Pure)
}

type filter struct {
	Options
	pattern *record.Regexp
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	needed := map[string]string{"insert": "value", "upsert": "value", "rename": "value", "extract": "pattern", "convert": "converted_type"}[o.Action]
	if needed != "" && !env.IsSet(needed) {
		return nil, fmt.Errorf("the action %s needs the option %s", o.Action, needed)
	}
	pattern, err := record.Compile(o.Pattern, env.Limits.RegexSteps)
	return &filter{o, pattern}, err
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		if err := f.applyInContext(e); err != nil {
			b.Fail(e, err)
		} else {
			b.Matched(e)
		}
	}
	return nil
}

func (f *filter) applyInContext(e *event.Event) error {
	if f.Context.IsZero() {
		return f.apply(e.Arena(), e.Root())
	}
	held, _ := e.Get(f.Context)
	if held.IsNull() {
		held = e.Arena().Object(1).Value()
	}
	fields := held.Mutable(e.Arena()).Object()
	if fields == nil {
		return fmt.Errorf("%s is no object", f.Context)
	}
	if err := f.apply(e.Arena(), fields); err != nil || fields.Len() == 0 && !e.Has(f.Context) {
		return err
	}
	return e.Set(f.Context, fields.Value())
}

func (f *filter) apply(a *event.Arena, fields *event.Object) error {
	v, found := fields.Get(f.Key)
	switch {
	case f.Action == "upsert", f.Action == "insert" && !found:
		fields.Delete(f.Key) // so that it comes last
		fields.Set(a, f.Key, event.String(f.Value))
	case !found:
	case f.Action == "delete":
		fields.Delete(f.Key)
	case f.Action == "rename":
		*fields = *record.Edit(a, fields, f.rename)
	case f.Action == "hash" && textOf(v) != "":
		sum := sha256.Sum256([]byte(textOf(v)))
		fields.Set(a, f.Key, event.String(hex.EncodeToString(sum[:])))
	case f.Action == "extract" && v.Kind() == event.KindString:
		return f.extract(a, fields, v.Text())
	case f.Action == "convert":
		converted, ok := convert(v, f.Type)
		if !ok {
			return fmt.Errorf("the value of %s cannot become a %s, so it stays as it is", f.Key, f.Type)
		}
		fields.Delete(f.Key)
		fields.Set(a, f.Key, converted)
	}
	return nil
}

// rename leaves any field that has the new key, so that of the two the later one counts.
func (f *filter) rename(field *event.Field) bool {
	if field.Key == f.Key {
		field.Key = f.Value
	}
	return true
}

func (f *filter) extract(a *event.Arena, fields *event.Object, text string) error {
	var s record.Search
	s.Find(f.pattern, text, func(m *regex.Matcher) {
		for n, name := range f.pattern.GroupNames() {
			if name != "" {
				fields.Set(a, name, event.String(record.Group(m, text, n)))
			}
		}
	})
	return s.Err
}
