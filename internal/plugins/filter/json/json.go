// Package json is the filter that parses a field as JSON.
package json

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Source       event.Path `opt:"source,required" help:"The field that holds the JSON text."`
	Target       event.Path `opt:"target" help:"The field that takes the result. Without it, an object's keys become top-level fields."`
	TagOnFailure []string   `opt:"tag_on_failure" default:"_jsonparsefailure" help:"Tags for an event whose text cannot be used."`
	SkipInvalid  bool       `opt:"skip_on_invalid_json" default:"false" help:"Leave an event untagged if its text is not JSON."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("json", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

type filter struct {
	Options
	decoder event.JSONDecoder
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	env.Reads("source", o.Source)
	env.Sets(o.Target)
	return &filter{o, *env.Limits.JSON(true)}, nil
}

// Fork gives each worker a decoder of its own.
func (f *filter) Fork() plugin.Filter {
	fork := *f
	return &fork
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		source, _ := e.Get(f.Source)
		if source.IsNull() || event.Equal(source, event.Bool(false)) {
			continue
		}
		parsed, err := f.parse(b.Arena, source)
		if err != nil && f.SkipInvalid {
			continue
		}
		if err == nil {
			err = f.store(e, parsed)
		}
		if err == nil {
			err = b.Decorate(e)
		}
		if err != nil {
			b.Fail(e, err, f.TagOnFailure...)
		}
	}
	return nil
}

// parse reads source as Logstash does: blank text is null, and of several values the last counts.
func (f *filter) parse(a *event.Arena, source event.Value) (v event.Value, err error) {
	text, ok := source.Str()
	if !ok {
		return v, fmt.Errorf("%s is of type %s, not a string", f.Source, source.Kind())
	}
	for text = strings.TrimLeft(text, " \t\r\n"); text != ""; {
		v, text, err = f.decoder.Next(a, text)
	}
	return v, err
}

var (
	timestampPath  = event.MustPath(event.TimestampKey)
	unreadableTime = event.MustPath("_" + event.TimestampKey)
	errNotObject   = errors.New("JSON that is not an object needs the option target")
)

func (f *filter) store(e *event.Event, parsed event.Value) error {
	if !f.Target.IsZero() {
		return e.Set(f.Target, parsed)
	}
	object := parsed.Object()
	if object == nil {
		return errNotObject
	}
	stamp, _ := object.Delete(event.TimestampKey)
	for _, field := range object.Fields() {
		if err := e.SetRef(field.Key, field.Value); err != nil {
			return err
		}
	}
	if stamp.IsNull() || event.Equal(stamp, event.Bool(false)) {
		return nil
	}
	if t, ok := event.AsTime(stamp); ok {
		return e.Set(timestampPath, t)
	}
	e.Tag("_timestampparsefailure")
	return errors.Join(e.Set(timestampPath, event.Now()), e.Set(unreadableTime, event.String(stamp.Text())))
}
