// Package csv is the codec that reads and writes rows of separated values.
package csv

import (
	"cmp"
	_ "embed"
	"errors"
	"sync/atomic"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/text/csvrow"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
)

// Options are the codec's options.
type Options struct {
	Columns          []string                   `opt:"columns" help:"The names of the columns, in order. For writing, the fields to write; without it, all of them."`
	Separator        string                     `opt:"separator" default:"," help:"The text between columns. For a tab, write a real one."`
	QuoteChar        string                     `opt:"quote_char" default:"\"" help:"The character that quotes a value; \\x00 for none."`
	Target           event.Path                 `opt:"target" help:"The field below which the columns go. Without it they become top-level fields."`
	Convert          plugin.Map[string, string] `opt:"convert" help:"Columns and their types: integer, float, boolean, date or date_time."`
	Autogenerate     bool                       `opt:"autogenerate_column_names" default:"true" help:"Call columns without a name column1, column2 and so on, rather than leave them out."`
	Autodetect       bool                       `opt:"autodetect_column_names" default:"false" help:"Without columns, take the names from the first row of each file or connection."`
	SkipEmptyColumns bool                       `opt:"skip_empty_columns" default:"false" help:"Set no field for an empty value."`
	IncludeHeaders   bool                       `opt:"include_headers" default:"false" help:"Write the names of the columns before the first event."`
	framing.Options
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineCodec("csv", doc, newCodec).With(plugin.Pure) }

type codec struct {
	Options
	ecs        bool
	limit      int
	frames     *framing.Format
	dialect    *csvrow.Dialect
	writer     csvrow.Writer
	converters map[string]csvrow.Converter
	detected   *csvrow.HeaderCheck
	headed     atomic.Bool
	// fields are the columns as references, or nil with the reason why they are not.
	fields     []event.Path
	unwritable error
}

func newCodec(o Options, env *plugin.Env) (plugin.Codec, error) {
	if o.QuoteChar == `\x00` {
		o.QuoteChar = "\x00"
	}
	if o.Separator == "" || utf8.RuneCountInString(o.QuoteChar) != 1 {
		return nil, errors.New("separator must not be empty, and quote_char must be one character")
	}
	env.Sets(o.Target, load.Original(), event.MustPath("message"))
	c := &codec{
		Options: o, ecs: env.ECS(), limit: env.Limits.EventBytes, dialect: csvrow.NewDialect(o.Separator, o.QuoteChar),
		frames: framing.LineOptions{Options: o.Options, Delimiter: "\n"}.Format(env), converters: csvrow.NewConverters(o.Convert, env),
	}
	c.writer = csvrow.Writer{Separator: o.Separator, Quote: o.QuoteChar, End: "\n"}
	c.dialect.MaxCells = env.Limits.JSONValues
	c.detected = &csvrow.HeaderCheck{Log: env.Log, Separator: o.Separator, Converters: c.converters}
	for _, name := range o.Columns {
		field, err := event.ParsePath(name)
		c.fields, c.unwritable = append(c.fields, field), cmp.Or(c.unwritable, err)
	}
	return c, nil
}

func (c *codec) Encode(dst []byte, e *event.Event) ([]byte, error) {
	if c.unwritable != nil {
		return dst, c.unwritable
	}
	row := e.Root().Fields()
	if len(c.fields) > 0 {
		row = make([]event.Field, 0, 32)
		for i, field := range c.fields {
			v, _ := e.Get(field)
			row = append(row, event.Field{Key: c.Columns[i], Value: v})
		}
	}
	if c.IncludeHeaders && !c.headed.Swap(true) {
		dst = c.writer.AppendRow(dst, len(row), func(i int) event.Value { return event.String(row[i].Key) })
	}
	return c.writer.AppendRow(dst, len(row), func(i int) event.Value { return row[i].Value }), nil
}
