// Package split is the filter that makes an event of each element of an array or piece of a string.
package split

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Field      event.Path `opt:"field" default:"message" help:"The array or string to split."`
	Target     event.Path `opt:"target" help:"The field that takes each piece. Without it the piece replaces the field."`
	Terminator string     `opt:"terminator" default:"\n" help:"The text at which to cut a string; by default a line feed."`
}

const failureTag = "_split_type_failure"

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("split", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

type filter struct{ Options }

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if o.Field.IsZero() {
		env.Errorf(plugin.CodeInvalidOption, env.At("field"), "field is empty").Hintf("name the field to split")
	}
	if o.Target.IsZero() {
		o.Target = o.Field
	}
	env.Reads("field", o.Field)
	env.Sets(o.Target)
	return &filter{o}, nil
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		switch v, _ := e.Get(f.Field); v.Kind() {
		case event.KindString:
			if text := v.Text(); f.divides(text) {
				f.emit(b, e, f.cut(text))
			}
		case event.KindArray:
			f.splitArray(b, e, v)
		default:
			b.Fail(e, fmt.Errorf("%s is of type %s, not a string or an array", f.Field, v.Kind()), failureTag)
		}
	}
	return nil
}

// pieces returns the next piece, or false after the last.
type pieces func() (event.Value, bool)

// divides reports whether Ruby's split(terminator, -1) makes anything but one piece of text.
func (f *filter) divides(text string) bool {
	if f.Terminator == " " {
		return text == "" || strings.IndexFunc(strings.TrimLeftFunc(text, rubystr.IsSpace), rubystr.IsSpace) >= 0
	}
	return text == "" || strings.Contains(text, f.Terminator)
}

// cut finds one piece at a time, since a list of them all can be many times the size of the text.
func (f *filter) cut(text string) pieces {
	return func() (event.Value, bool) {
		if text == "" {
			return event.Null(), false
		}
		var end int
		gap := len(f.Terminator)
		switch f.Terminator {
		case " ":
			end = strings.IndexFunc(text, rubystr.IsSpace)
		case "":
			_, end = utf8.DecodeRuneInString(text)
		default:
			end = strings.Index(text, f.Terminator)
		}
		if end < 0 {
			end, gap = len(text), 0
		}
		piece := text[:end]
		text = text[end+gap:]
		return event.String(piece), true
	}
}

func (f *filter) splitArray(b *plugin.Batch, e *event.Event, v event.Value) {
	template, inPlace := e, f.Target.Equal(f.Field)
	if inPlace {
		e.Remove(f.Field)
		template = e.Clone(b.Arena)
		eventops.Release([]*event.Event{template}, nil) // it is only copied from, while e holds a share
	} else {
		v = v.Freeze() // so that the copies share it
	}
	_ = e.Set(f.Field, v) // a field always takes its own value
	items := v.Items()
	f.emit(b, template, func() (event.Value, bool) {
		if len(items) == 0 {
			return event.Null(), false
		}
		piece := items[0]
		items = items[1:]
		if inPlace { // a stop leaves e with only the pieces that are still to go
			_ = e.Set(f.Field, event.Array(items...))
		}
		return piece, true
	})
}

// emit replaces the event being visited with a copy of template for each piece that is neither null nor empty text.
func (f *filter) emit(b *plugin.Batch, template *event.Event, next pieces) {
	emitted := false
	b.Expand(func() bool {
		piece, ok := next()
		switch {
		case !ok && emitted:
			b.Replace()
		case !ok:
			b.Drop()
		case !piece.IsNull() && !event.Equal(piece, event.String("")):
			child := template.Clone(b.Arena)
			b.Emit(child)
			emitted = true
			if err := child.Set(f.Target, piece); err != nil {
				b.Fail(child, err, plugin.FilterFailureTag)
			} else {
				b.Matched(child)
			}
		}
		return ok
	})
}
