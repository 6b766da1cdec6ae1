// Package mutate is the filter that renames, replaces, converts and edits fields.
package mutate

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cache"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options, in the order in which they run. Fields are kept as text
// because a malformed one is an error only for the events that reach it, as in Logstash.
type Options struct {
	Coerce       plugin.Map[string, event.Value] `opt:"coerce" help:"Templates for fields that exist and are null."`
	Rename       plugin.Map[string, event.Value] `opt:"rename" help:"Fields and their new names. Both may be templates."`
	Update       plugin.Map[string, event.Value] `opt:"update" help:"Templates for fields that exist."`
	Replace      plugin.Map[string, event.Value] `opt:"replace" help:"Templates for fields, whether they exist or not."`
	Convert      plugin.Map[string, string]      `opt:"convert" help:"Fields and their new types: integer, integer_eu, float, float_eu, string or boolean."`
	Gsub         []string                        `opt:"gsub" help:"Triples of field, regular expression and replacement. The last two may be templates."`
	Uppercase    []string                        `opt:"uppercase" type:"list of field" help:"Fields to put in upper case."`
	Capitalize   []string                        `opt:"capitalize" type:"list of field" help:"Fields to put in lower case with a capital first letter."`
	Lowercase    []string                        `opt:"lowercase" type:"list of field" help:"Fields to put in lower case."`
	Strip        []string                        `opt:"strip" type:"list of field" help:"Fields to rid of white space at both ends."`
	Split        plugin.Map[string, string]      `opt:"split" help:"Strings to make arrays of, and the text at which to cut each."`
	Join         plugin.Map[string, string]      `opt:"join" help:"Arrays to make strings of, and the text to put between the elements."`
	Merge        plugin.Map[string, []string]    `opt:"merge" help:"Fields, and the field or fields to merge into each."`
	Copy         plugin.Map[string, event.Value] `opt:"copy" help:"Fields, and where to put a copy of each."`
	TagOnFailure string                          `opt:"tag_on_failure" default:"_mutate_error" help:"The tag for an event on which an operation fails."`
	Remove       struct{}                        `opt:"remove" refused:"Logstash removed it; use remove_field"`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("mutate", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

// step is one entry of one option.
type step struct {
	option, field string
	run           operation
}

type operation func(*scratch, *event.Event) error

// scratch is the memory that one worker's operations reuse.
type scratch struct {
	bytes    []byte
	values   []event.Value
	patterns []patternCache // by the number of the gsub triple
	growth   load.Growth
}

// maxKeptScratch is the most scratch memory that a worker keeps between batches.
const maxKeptScratch = 1 << 20

func newScratch(patterns, limit int) scratch {
	return scratch{patterns: make([]patternCache, patterns), growth: load.Growth{Limit: limit}}
}

type filter struct {
	steps     []step
	needed    eventops.Sieve // the field of each step without which it does nothing; nil if there are few
	tag       string
	allowance *cache.Allowance // nil unless a gsub has a templated expression
	scratch
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	env.Sets()
	p := planner{env: env}
	p.templates("coerce", o.Coerce, func(v event.Value, exists bool) bool { return exists && v.IsNull() })
	p.rename(o.Rename)
	p.templates("update", o.Update, func(_ event.Value, exists bool) bool { return exists })
	p.templates("replace", o.Replace, nil)
	p.convert(o.Convert)
	p.gsub(o.Gsub)
	p.recase("uppercase", o.Uppercase, rubystr.Upcase)
	p.recase("capitalize", o.Capitalize, rubystr.Capitalize)
	p.recase("lowercase", o.Lowercase, rubystr.Downcase)
	p.strip(o.Strip)
	p.split(o.Split)
	p.join(o.Join)
	p.merge(o.Merge)
	p.copy(o.Copy)
	f := &filter{steps: p.steps, tag: o.TagOnFailure, allowance: p.allowance, scratch: newScratch(len(o.Gsub)/3, env.Limits.EventBytes)}
	if len(p.steps) >= minSieved {
		f.needed = eventops.NewSieve(p.needs)
	}
	return f, nil
}

// Fork gives each worker scratch memory of its own.
func (f *filter) Fork() plugin.Filter {
	return &filter{steps: f.steps, needed: f.needed, tag: f.tag, scratch: newScratch(len(f.patterns), f.growth.Limit)}
}

// Close gives the memory of the cached expressions back to the budget.
func (f *filter) Close() error {
	if f.allowance == nil {
		return nil
	}
	return f.allowance.Close()
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		err := f.apply(e)
		if err == nil {
			err = b.Decorate(e)
		}
		if err != nil {
			b.Fail(e, err, f.tag)
		}
	}
	if cap(f.bytes)+cap(f.values)*elementBytes > maxKeptScratch {
		f.bytes, f.values = nil, nil
	}
	clear(f.values[:cap(f.values)])
	return nil
}

// minSieved is the fewest steps for which it pays to pass over those that have nothing to do.
const minSieved = 5

// next returns the first step, from the given one on, that may change e.
func (f *filter) next(e *event.Event, from int) int {
	if f.needed == nil {
		return from
	}
	return f.needed.Next(e, from)
}

func (f *filter) apply(e *event.Event) error {
	f.growth.Reset()
	for i := f.next(e, 0); i < len(f.steps); i = f.next(e, i+1) {
		s := &f.steps[i]
		if err := s.run(&f.scratch, e); err != nil {
			return fmt.Errorf("%s %s: %w", s.option, s.field, err)
		}
	}
	return nil
}
