// Package prune is the filter that removes top-level fields by their names or values.
package prune

import (
	"context"
	_ "embed"
	"fmt"
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	WhitelistNames  []string                   `opt:"whitelist_names" help:"Regular expressions. A field whose name matches none is removed."`
	BlacklistNames  []string                   `opt:"blacklist_names" default:"%\\{[^}]+\\}" help:"Regular expressions. A field whose name matches one is removed."`
	WhitelistValues plugin.Map[string, string] `opt:"whitelist_values" help:"Fields, and a regular expression that each one's value must match."`
	BlacklistValues plugin.Map[string, string] `opt:"blacklist_values" help:"Fields, and a regular expression that each one's value must not match."`
	Interpolate     bool                       `opt:"interpolate" default:"false" help:"Read the expressions and the names of fields as templates."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("prune", doc, newFilter).With(plugin.Pure) }

type filter struct {
	names, values []rule
	present       eventops.Sieve // the field of each rule of values
	stepLimit     int

	templated map[string]*regex.Matcher // by the expression that templates gave
	// An event is judged as it arrived, and changed only if nothing failed.
	removed  []string
	narrowed []event.Field
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	env.Sets()
	c := compiler{env, o.Interpolate}
	f := &filter{stepLimit: env.Limits.RegexSteps}
	if len(o.WhitelistNames) > 0 {
		f.names = append(f.names, c.rule("whitelist_names", true, "", o.WhitelistNames...))
	}
	if len(o.BlacklistNames) > 0 {
		f.names = append(f.names, c.rule("blacklist_names", false, "", o.BlacklistNames...))
	}
	for _, entry := range o.WhitelistValues {
		f.values = append(f.values, c.rule("whitelist_values", true, entry.Key, entry.Value))
	}
	for _, entry := range o.BlacklistValues {
		f.values = append(f.values, c.rule("blacklist_values", false, entry.Key, entry.Value))
	}
	fields := make([]event.Path, len(f.values))
	for i, r := range f.values {
		if r.field.template.IsStatic() {
			fields[i] = event.PathOf(r.field.written)
		}
	}
	f.present = eventops.NewSieve(fields)
	return f, nil
}

// Fork gives each worker matchers of its own.
func (f *filter) Fork() plugin.Filter {
	return &filter{names: slices.Clone(f.names), values: slices.Clone(f.values), present: f.present, stepLimit: f.stepLimit}
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		if err := f.judge(e); err != nil {
			b.Fail(e, err, plugin.FilterFailureTag)
		} else {
			for _, field := range f.narrowed {
				e.Root().Set(e.Arena(), field.Key, field.Value)
			}
			for _, key := range f.removed {
				e.Root().Delete(key)
			}
			b.Matched(e)
		}
		clear(f.removed)
		clear(f.narrowed)
		f.removed, f.narrowed = f.removed[:0], f.narrowed[:0]
	}
	return nil
}

func (f *filter) judge(e *event.Event) error {
	for i := range f.names {
		r := &f.names[i]
		m, err := f.matcher(r, e)
		if err != nil {
			return err
		}
		for _, field := range e.Root().Fields() {
			if matched, err := m.Find(field.Key, 0); err != nil {
				return err
			} else if matched != r.whitelist {
				f.removed = append(f.removed, field.Key)
			}
		}
	}
	for i := f.present.Next(e, 0); i < len(f.values); i = f.present.Next(e, i+1) {
		if err := f.judgeValue(&f.values[i], e); err != nil {
			return err
		}
	}
	return nil
}

func (f *filter) judgeValue(r *rule, e *event.Event) error {
	key, err := r.field.fill(e)
	if err != nil {
		return err
	}
	v, _ := e.Root().Get(key)
	if v.IsNull() || event.Equal(v, event.Bool(false)) {
		return nil
	}
	m, err := f.matcher(r, e)
	if err != nil {
		return err
	}
	items := v.Items()
	if v.Kind() != event.KindArray {
		items = []event.Value{v}
	}
	kept := make([]event.Value, 0, 8)
	for _, item := range items {
		text, ok := item.Str()
		if !ok {
			return fmt.Errorf("%s holds a value of type %s, and only strings can be matched", key, item.Kind())
		}
		if matched, err := m.Find(text, 0); err != nil {
			return err
		} else if matched == r.whitelist {
			kept = append(kept, item)
		}
	}
	switch len(kept) {
	case len(items):
	case 0:
		f.removed = append(f.removed, key)
	default:
		f.narrowed = append(f.narrowed, event.Field{Key: key, Value: e.Arena().Array(kept...)})
	}
	return nil
}
