// Package parser is Fluent Bit's filter that parses the text under one key.
package parser

import (
	"context"
	_ "embed"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/text/parser"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	KeyName     string      `opt:"key_name,required" help:"The key, or record accessor, of the text to parse."`
	Parsers     event.Value `opt:"parsers,required" help:"The parser, or a list of them to try in turn. Each is a name or a definition."`
	ReserveData bool        `opt:"reserve_data" default:"false" help:"Keep the record's other keys."`
	PreserveKey bool        `opt:"preserve_key" default:"false" help:"Keep the key that was parsed."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("parser", doc, newFilter).With(plugin.Pure) }

type filter struct {
	Options
	source  record.Accessor
	parsers []*parser.Parser
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	source, _ := record.ParseAccessor(o.KeyName)
	parsers, err := parser.List(o.Parsers, env.Limits)
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("parsers"), "%v", err)
	}
	return &filter{o, source, parsers}, nil
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		text, isText := f.source.Text(e.Root())
		switch {
		case !isText:
		case f.parse(e, text):
			b.Matched(e)
		default:
			b.Fail(e, nil)
		}
	}
	return nil
}

func (f *filter) parse(e *event.Event, text string) bool {
	for _, p := range f.parsers {
		fields, time, ok := p.Parse(e.Arena(), text)
		if !ok {
			continue
		}
		for _, old := range e.Root().Fields() {
			if old.Key == f.KeyName && f.PreserveKey || old.Key != f.KeyName && f.ReserveData {
				fields.Set(e.Arena(), old.Key, old.Value)
			}
		}
		record.Replace(e, fields)
		if !time.IsNull() {
			record.SetTime(e, time)
		}
		return true
	}
	return false
}
