// Package split is the filter that makes an event of each element of an array or piece of a string.
package split

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/internal/plugin"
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
func Spec() plugin.Spec { return plugin.DefineFilter("split", doc, newFilter) }

type filter struct{ Options }

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if o.Field.IsZero() {
		env.Errorf(graph.CodeInvalidOption, env.At("field"), "field is empty").Hintf("name the field to split")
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
			if pieces := f.cut(v.Text()); pieces != nil {
				f.emit(b, e, pieces)
			}
		case event.KindArray:
			if f.Target.Equal(f.Field) {
				e.Remove(f.Field)
			} else {
				v = v.Freeze()        // so that the copies share it
				_ = e.Set(f.Field, v) // a field always takes its own value
			}
			f.emit(b, e, v.Items())
		default:
			b.Fail(e, fmt.Errorf("%s is of type %s, not a string or an array", f.Field, v.Kind()), failureTag)
		}
	}
	return nil
}

// cut returns nil for text that Ruby's split(terminator, -1) leaves in one piece.
func (f *filter) cut(text string) []event.Value {
	switch {
	case text == "":
		return []event.Value{}
	case f.Terminator != " " && !strings.Contains(text, f.Terminator):
		return nil
	}
	pieces := rubystr.AppendSplit([]event.Value{}, text, f.Terminator)
	if f.Terminator == " " && (len(pieces) == 0 || len(pieces) == 1 && !rubystr.IsSpace(text[len(text)-1])) {
		return nil
	}
	return pieces
}

// emit replaces e with a copy for each piece that is neither null nor empty text.
func (f *filter) emit(b *plugin.Batch, e *event.Event, pieces []event.Value) {
	emitted := false
	for _, piece := range pieces {
		if piece.IsNull() || event.Equal(piece, event.String("")) {
			continue
		}
		child := e.Clone(b.Arena)
		b.Emit(child)
		emitted = true
		if err := child.Set(f.Target, piece); err != nil {
			b.Fail(child, err, plugin.FilterFailureTag)
		} else {
			b.Matched(child)
		}
	}
	if emitted {
		b.Replace()
	} else {
		b.Drop()
	}
}
