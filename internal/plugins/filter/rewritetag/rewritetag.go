// Package rewritetag is Fluent Bit's filter that gives records new tags.
package rewritetag

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Rules    []string `opt:"rules" help:"Each is a record accessor, a regular expression, the new tag, and whether to keep the original too. The first that matches applies."`
	Emitter  string   `opt:"emitter,advanced" help:"A name that the copies of this filter share. A record whose tag last came from one of them, and that matches again, is reported as a loop and keeps that tag."`
	LastPass bool     `opt:"last_pass,advanced" default:"false" help:"Report a record that matches as a loop of tags, and leave its tag as it is."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("rewrite_tag", doc, newFilter).With(plugin.Pure) }

type rule struct {
	field   record.Accessor
	pattern *record.Regexp
	tag     record.Template
	keep    bool
}

type filter struct {
	rules    []rule
	emitter  string
	lastPass bool
}

var retagged, emitterPath = event.MustPath(record.RetaggedField), event.MustPath("[@metadata][emitter]")

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	f := &filter{emitter: o.Emitter, lastPass: o.LastPass}
	for _, text := range o.Rules {
		r, err := parseRule(text, env.Limits.RegexSteps)
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.Within("rules", text), "%v", err)
		}
		f.rules = append(f.rules, r)
	}
	return f, nil
}

func parseRule(text string, steps int) (r rule, err error) {
	words := record.Words(text, `"`, "")
	if len(words) != 4 {
		return r, fmt.Errorf("a rule is a key, a regular expression, a tag, and true or false, but this is %d words; put double quotes round one that holds a space", len(words))
	}
	keep := strings.ToLower(words[3])
	r.keep = slices.Contains([]string{"true", "on", "yes"}, keep)
	if !r.keep && !slices.Contains([]string{"false", "off", "no"}, keep) {
		return r, errors.New("a rule ends in true to keep the original record too, or else in false")
	}
	r.field, _ = record.ParseAccessor(words[0])
	r.tag = record.ParseTemplate(words[2])
	r.pattern, err = record.Compile(words[1], steps)
	return r, err
}

// match returns the first rule that matches e, or nil, and appends the tag that it gives.
func (f *filter) match(tag []byte, e *event.Event, s *record.Search) (*rule, []byte) {
	for i := range f.rules {
		r := &f.rules[i]
		text, isText := r.field.Text(e.Root())
		build := func(m *regex.Matcher) {
			captures := func(n int) string { return record.Group(m, text, n) }
			if len(r.pattern.GroupNames()) <= 1 { // as in Fluent Bit, even $0 needs a group
				captures = nil
			}
			tag, _ = r.tag.Append(tag, e, captures)
		}
		if isText && s.Find(r.pattern, text, build) {
			return r, tag
		}
	}
	return nil, tag
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	var tag []byte
	for e := range b.All() {
		var s record.Search
		var r *rule
		e.Remove(retagged)
		r, tag = f.match(tag[:0], e, &s)
		switch {
		case s.Err != nil:
			b.Fail(e, s.Err)
		case r == nil:
		case f.lastPass || f.emitted(e):
			b.Fail(e, fmt.Errorf("the tags form a loop: %q would become %q, so the record goes on under the first; narrow this filter's Match", record.Tag(e), tag))
		case r.keep:
			clone := e.Clone(b.Arena)
			f.retag(b, clone, tag)
			b.Emit(clone)
		default:
			f.retag(b, e, tag)
		}
	}
	return nil
}

// emitted reports whether a record's tag is from a copy of this filter.
func (f *filter) emitted(e *event.Event) bool {
	emitter, _ := e.Text(emitterPath)
	return emitter == f.emitter && emitter != ""
}

func (f *filter) retag(b *plugin.Batch, e *event.Event, tag []byte) {
	if f.emitter != "" {
		_ = e.Set(emitterPath, event.String(f.emitter)) // metadata takes any value
	}
	record.SetTag(e, b.Arena.Text(tag))
	_ = e.Set(retagged, event.Bool(true)) // metadata takes any value
	b.Matched(e)
}
