// Package dissect is the filter that cuts text into fields at fixed delimiters.
package dissect

import (
	"context"
	_ "embed"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Mapping      plugin.Map[event.Path, string] `opt:"mapping" help:"Fields, and the pattern to cut each by."`
	Convert      plugin.Map[event.Path, string] `opt:"convert_datatype" help:"Fields to make numbers of afterwards: int or float."`
	TagOnFailure []string                       `opt:"tag_on_failure" default:"_dissectfailure" help:"Tags for an event whose text does not fit."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("dissect", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

type mapping struct {
	source event.Path
	*pattern
}

type conversion struct {
	field             event.Path
	whole             bool
	nullTag, wrongTag string
}

type filter struct {
	mappings    []mapping
	conversions []conversion
	tags        []string
	scratch
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	f := &filter{tags: o.TagOnFailure}
	env.Sets()
	for _, entry := range o.Mapping {
		if entry.Value == "" {
			continue
		}
		at := env.Within("mapping", entry.Value)
		p, err := parsePattern(entry.Value)
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, at, "in the mapping of %s, %v", entry.Key, err).
				Hintf("write %%{name}, %%{+append}, %%{?skip} or %%{&indirect}, with delimiters between them")
			continue
		}
		if err := p.hopeless(); err != nil {
			env.Warnf(plugin.CodeSuspicious, at, "in the mapping of %s, %v", entry.Key, err).Hintf("as in Logstash, this fails for every event that reaches it")
		}
		f.declare(env, mapping{entry.Key, p})
		f.mappings = append(f.mappings, mapping{entry.Key, p})
	}
	for _, entry := range o.Convert {
		whole, suffix := strings.EqualFold(entry.Value, "int"), "_"+entry.Key.String()+"_"+entry.Value
		if !whole && !strings.EqualFold(entry.Value, "float") {
			env.Errorf(plugin.CodeInvalidOption, env.Within("convert_datatype", entry.Value), "convert_datatype has no type %q", entry.Value).Hintf("write int or float")
		}
		f.conversions = append(f.conversions, conversion{entry.Key, whole, "_dataconversionnullvalue" + suffix, "_dataconversionuncoercible" + suffix})
	}
	return f, nil
}

// declare tells `check` what m touches, and whether it depends on the mappings before it.
func (f *filter) declare(env *plugin.Env, m mapping) {
	sets, fed := m.sets(), false
	env.Sets(sets...)
	for _, earlier := range f.mappings {
		theirs := earlier.sets()
		feeds := overlaps(theirs, m.source)
		fed = fed || feeds || slices.ContainsFunc(theirs, event.Path.IsZero)
		clash := feeds || overlaps(sets, earlier.source) || slices.ContainsFunc(sets, func(p event.Path) bool { return overlaps(theirs, p) })
		if clash {
			load.SiteOf(env).WarnOrder("mapping", m.source.String(), earlier.source.String())
		}
	}
	if !fed {
		env.Reads("mapping", m.source)
	}
}

func overlaps(fields []event.Path, p event.Path) bool {
	return !p.IsZero() && slices.ContainsFunc(fields, func(q event.Path) bool { return !q.IsZero() && (p.Inside(q) || q.Inside(p)) })
}

// Fork gives each worker scratch memory of its own.
func (f *filter) Fork() plugin.Filter {
	return &filter{mappings: f.mappings, conversions: f.conversions, tags: f.tags}
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		if err := f.apply(b, e); err != nil {
			b.Fail(e, err, f.tags...)
		}
	}
	clear(f.values[:cap(f.values)])
	return nil
}

// apply goes on after text that does not fit, and stops at a field that cannot be set.
func (f *filter) apply(b *plugin.Batch, e *event.Event) error {
	for _, m := range f.mappings {
		source, exists := e.Get(m.source)
		if !exists {
			b.Fail(e, nil)
			continue
		}
		if !m.cut(&f.scratch, source.Text()) {
			b.Fail(e, nil, f.tags...)
			continue
		}
		if err := m.store(&f.scratch, e); err != nil {
			return err
		}
		if err := b.Decorate(e); err != nil {
			return err
		}
	}
	for i := range f.conversions {
		c := &f.conversions[i]
		v, _ := e.Get(c.field)
		if v.IsNull() {
			b.Fail(e, nil, c.nullTag)
		} else if number, ok := c.number(javaText(v)); !ok {
			b.Fail(e, nil, c.wrongTag)
		} else if err := e.Set(c.field, number); err != nil {
			return err
		}
	}
	return nil
}

// number reads text as Java's BigDecimal does.
func (c *conversion) number(text string) (event.Value, bool) {
	if c.whole && text != "" && rubystr.AllDigits(text) {
		return event.ToInt(text), true
	}
	v, ok := event.Decimal(text)
	if ok && c.whole {
		return rubystr.Truncate(text)
	}
	return v, ok
}

func javaText(v event.Value) string {
	if text, ok := v.Str(); ok {
		return text
	}
	return string(v.AppendJavaText(nil))
}
