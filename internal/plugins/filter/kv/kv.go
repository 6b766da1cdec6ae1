// Package kv is the filter that parses key=value pairs.
package kv

import (
	"context"
	_ "embed"
	"errors"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options. "Characters" are written as inside the brackets of a regular
// expression.
type Options struct {
	Source            event.Path                      `opt:"source" default:"message" help:"The field that holds the text, or an array of texts."`
	Target            event.Path                      `opt:"target" help:"The field that the pairs replace. Without it they become top-level fields."`
	FieldSplit        string                          `opt:"field_split" default:" " help:"The characters that separate pairs."`
	FieldSplitPattern string                          `opt:"field_split_pattern" help:"A regular expression that separates pairs, instead of field_split."`
	ValueSplit        string                          `opt:"value_split" default:"=" help:"The characters that separate a key from its value."`
	ValueSplitPattern string                          `opt:"value_split_pattern" help:"A regular expression that separates a key from its value, instead of value_split."`
	Whitespace        string                          `opt:"whitespace" default:"lenient" enum:"lenient,strict" help:"Whether spaces may stand round the separator of key and value."`
	IncludeBrackets   bool                            `opt:"include_brackets" default:"true" help:"Read (), [] and <> round a value as quotes."`
	TrimKey           string                          `opt:"trim_key" alias:"trimkey" help:"Characters to remove from both ends of a key."`
	TrimValue         string                          `opt:"trim_value" alias:"trim" help:"Characters to remove from both ends of a value."`
	RemoveCharKey     string                          `opt:"remove_char_key" help:"Characters to remove from anywhere in a key."`
	RemoveCharValue   string                          `opt:"remove_char_value" help:"Characters to remove from anywhere in a value."`
	TransformKey      string                          `opt:"transform_key" enum:"lowercase,uppercase,capitalize" help:"A change of case for keys."`
	TransformValue    string                          `opt:"transform_value" enum:"lowercase,uppercase,capitalize" help:"A change of case for values."`
	IncludeKeys       []event.Template                `opt:"include_keys" help:"The only keys to keep, as they are after trimming and before the prefix."`
	ExcludeKeys       []event.Template                `opt:"exclude_keys" help:"Keys to leave out."`
	Prefix            event.Template                  `opt:"prefix" help:"Text to put before each key."`
	DefaultKeys       plugin.Map[string, event.Value] `opt:"default_keys" help:"Pairs to add when the text lacks their keys."`
	AllowDuplicates   bool                            `opt:"allow_duplicate_values" default:"true" help:"Keep a value that its key already has."`
	AllowEmpty        bool                            `opt:"allow_empty_values" default:"false" help:"Keep pairs whose value is empty."`
	Recursive         bool                            `opt:"recursive" default:"false" help:"Parse each value for further pairs."`
	Timeout           time.Duration                   `opt:"timeout_millis,advanced" default:"30000" unit:"ms" help:"The time allowed for one event; 0 for no limit."`
	TagOnTimeout      string                          `opt:"tag_on_timeout,advanced" default:"_kv_filter_timeout" help:"The tag for an event that takes too long."`
	TagOnFailure      []string                        `opt:"tag_on_failure" default:"_kv_filter_error" help:"Tags for an event in which a pair cannot be stored."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("kv", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

// config is what the workers share.
type config struct {
	Options
	grammar          *grammar
	key, value       cleaner
	include, exclude keySet
	limits           plugin.Limits
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if o.Source.IsZero() {
		env.Errorf(plugin.CodeInvalidOption, env.At("source"), "source is empty").Hintf("name the field that holds the text")
	}
	if len(o.DefaultKeys) == 0 {
		env.Reads("source", o.Source)
	}
	env.Sets(o.Target)
	c := &config{
		Options: o, grammar: newGrammar(&o, env), limits: env.Limits,
		key:     newCleaner(env, "key", o.TrimKey, o.RemoveCharKey, o.TransformKey),
		value:   newCleaner(env, "value", o.TrimValue, o.RemoveCharValue, o.TransformValue),
		include: newKeySet(o.IncludeKeys), exclude: newKeySet(o.ExcludeKeys),
	}
	return &filter{config: c}, nil
}

type filter struct {
	*config
	matchers map[*regex.Regexp]*regex.Matcher
	levels   []*pairs // by depth of recursion
	bytes    []byte

	// These belong to the event being parsed.
	event              *event.Event
	prefix             string
	included, excluded []string // what the templates among the keys gave
	searches, values   int
	growth             load.Growth
	deadline           time.Time
}

// Fork gives each worker scratch memory of its own.
func (f *filter) Fork() plugin.Filter { return &filter{config: f.config} }

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		found, err := f.parseEvent(e)
		if err == nil && len(found.entries)+len(f.DefaultKeys) > 0 {
			if err = f.store(e, found); err == nil {
				err = b.Decorate(e)
			}
		}
		if errors.Is(err, regex.ErrTimeout) {
			b.Fail(e, err, f.TagOnTimeout)
		} else if err != nil {
			b.Fail(e, err, f.TagOnFailure...)
		}
	}
	f.event = nil
	for _, level := range f.levels {
		level.release()
	}
	return nil
}

func (f *filter) parseEvent(e *event.Event) (found *pairs, err error) {
	f.event, f.searches, f.values, f.deadline = e, 0, 0, time.Time{}
	f.growth = load.Growth{Limit: f.limits.EventBytes}
	if f.prefix, err = f.Prefix.Text(e); err != nil {
		return nil, err
	}
	if f.included, err = f.include.fill(f.included[:0], e); err != nil {
		return nil, err
	}
	if f.excluded, err = f.exclude.fill(f.excluded[:0], e); err != nil {
		return nil, err
	}
	found = f.level(0)
	source, _ := e.Get(f.Source)
	if text, ok := source.Str(); ok {
		return found, f.parse(found, text, 0)
	}
	for _, item := range source.Items() {
		text, _ := item.Str()
		if err := f.parse(found, text, 0); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// spareFields is room for what later filters add to the target, which would otherwise be copied whole.
const spareFields = 2

func (f *filter) store(e *event.Event, found *pairs) error {
	a := e.Arena()
	if !f.Target.IsZero() {
		o := found.object(a, len(f.DefaultKeys)+spareFields)
		for _, d := range f.DefaultKeys {
			if found.find(d.Key) == nil {
				o.Set(a, d.Key, d.Value)
			}
		}
		return e.Set(f.Target, o.Value())
	}
	for _, d := range f.DefaultKeys {
		if found.find(d.Key) == nil {
			if err := e.SetRef(d.Key, d.Value); err != nil {
				return err
			}
		}
	}
	for i := range found.entries {
		if err := e.SetRef(found.entries[i].key, found.entries[i].value(a)); err != nil {
			return err
		}
	}
	return nil
}
