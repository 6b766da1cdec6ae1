// Package dedot is the filter de_dot, which takes the dots out of the names of fields.
package dedot

import (
	"context"
	_ "embed"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Fields       []event.Path `opt:"fields" help:"The fields to rename. Without it, all top-level fields."`
	Separator    string       `opt:"separator" default:"_" help:"The text that replaces each dot."`
	Nested       bool         `opt:"nested" default:"false" help:"Make each dot a level of nesting instead."`
	Recursive    bool         `opt:"recursive" default:"false" help:"Also rename the fields of objects, at every depth."`
	TagOnFailure string       `opt:"tag_on_failure" default:"_de_dot_error" help:"The tag for an event in which a field cannot be renamed."`
}

const nesting = "]["

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("de_dot", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

type filter struct {
	Options
	everyField bool
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if strings.Contains(o.Separator, ".") {
		env.Errorf(plugin.CodeInvalidOption, env.At("separator"), "separator cannot hold a dot").Hintf("use other text, such as _")
	}
	if o.Nested {
		o.Separator = nesting
	}
	return &filter{o, !env.IsSet("fields")}, nil
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		err := f.apply(e)
		if err == nil {
			err = b.Decorate(e)
		}
		if err != nil {
			b.Fail(e, err, f.TagOnFailure)
		}
	}
	return nil
}

func (f *filter) apply(e *event.Event) error {
	if f.everyField {
		return f.renameWithin(e, event.Path{}, e.Root())
	}
	for _, field := range f.Fields {
		if err := f.rename(e, field); err != nil {
			return err
		}
	}
	return nil
}

func dotted(key string) bool { return strings.IndexByte(key, '.') >= 0 }

// renameWithin renames the fields of o, which is at parent.
func (f *filter) renameWithin(e *event.Event, parent event.Path, o *event.Object) error {
	keys := make([]string, 0, 16)
	for _, field := range o.Fields() {
		if dotted(field.Key) || f.Recursive && field.Value.Kind() == event.KindObject {
			keys = append(keys, field.Key)
		}
	}
	for _, key := range keys {
		if err := f.rename(e, parent.Join(key)); err != nil {
			return err
		}
	}
	return nil
}

func (f *filter) rename(e *event.Event, field event.Path) error {
	v, exists := e.Get(field)
	if !exists {
		return nil
	}
	keys := field.Keys()
	if first := slices.IndexFunc(keys, dotted); first >= 0 {
		renamed, err := event.ParsePath(strings.ReplaceAll("["+strings.Join(keys, nesting)+"]", ".", f.Separator))
		if err != nil {
			return err
		}
		if err := e.Set(renamed, v); err != nil {
			return err
		}
		e.Remove(event.PathOf(keys[:first+1]...))
		field = renamed
	}
	if f.Recursive {
		return f.renameWithin(e, field, v.Object())
	}
	return nil
}
