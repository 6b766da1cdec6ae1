// Package csv is the filter that parses one row of separated values.
package csv

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/csvrow"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Source           event.Path                 `opt:"source" default:"message" help:"The field that holds the row."`
	Target           event.Path                 `opt:"target" help:"The field below which the columns go. Without it they become top-level fields."`
	Columns          []string                   `opt:"columns" help:"The names of the columns, in order."`
	Separator        string                     `opt:"separator" default:"," help:"The text between columns. For a tab, write a real one."`
	QuoteChar        string                     `opt:"quote_char" default:"\"" help:"The character that quotes a value; \\x00 for none."`
	Convert          plugin.Map[string, string] `opt:"convert" help:"Columns and their types: integer, float, boolean, date or date_time."`
	Autogenerate     bool                       `opt:"autogenerate_column_names" default:"true" help:"Call columns without a name column1, column2 and so on, rather than leave them out."`
	Autodetect       bool                       `opt:"autodetect_column_names" default:"false" help:"Without columns, take the names from the first row, and drop it."`
	SkipHeader       bool                       `opt:"skip_header" default:"false" help:"Drop each row that equals the names of the columns."`
	SkipEmptyColumns bool                       `opt:"skip_empty_columns" default:"false" help:"Set no field for an empty value."`
	SkipEmptyRows    bool                       `opt:"skip_empty_rows" default:"false" help:"Tag an empty row _csvskippedemptyfield rather than _csvparsefailure."`
}

const (
	failureTag = "_csvparsefailure"
	skippedTag = "_csvskippedemptyfield"
	// maxKeptColumns bounds what a worker keeps after a freak row.
	maxKeptColumns = 1024
)

var errEmptyRow = errors.New("the row is empty; see the option skip_empty_rows")

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("csv", doc, newFilter).With(plugin.Pure) }

// config is what the workers share.
type config struct {
	Options
	dialect    *csvrow.Dialect
	unusable   error // why no row can be read
	converters map[string]csvrow.Converter
	// header is nil while the names are yet to be detected.
	header   atomic.Pointer[header]
	detector *detector
}

type header struct {
	names   []event.Value // strings, or null for a column without one
	columns []column
}

type column struct {
	field     event.Path // zero for a column that is left out
	malformed error
	convert   csvrow.Converter
}

type filter struct {
	*config
	cells     []event.Value
	generated []column // by position, beyond the header
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if o.Source.IsZero() {
		env.Errorf(plugin.CodeInvalidOption, env.At("source"), "source is empty").Hintf("name the field that holds the row")
	}
	if o.QuoteChar == `\x00` {
		o.QuoteChar = "\x00"
	}
	c := &config{Options: o, converters: csvrow.NewConverters(o.Convert, env)}
	c.detector = newDetector(c, env)
	warn := func(at plugin.Pos, err error) error {
		env.Warnf(plugin.CodeSuspicious, at, "%v", err).Hintf("as in Logstash, each row that this affects is tagged %s", failureTag)
		return err
	}
	switch {
	case utf8.RuneCountInString(o.QuoteChar) != 1:
		c.unusable = warn(env.At("quote_char"), fmt.Errorf("quote_char must be one character, not %q", o.QuoteChar))
	case o.Separator == "":
		c.unusable = warn(env.At("separator"), errors.New("separator is empty"))
	default:
		c.dialect = csvrow.NewDialect(o.Separator, o.QuoteChar)
		c.dialect.MaxCells = env.Limits.JSONValues
	}
	if o.Separator == `\t` {
		env.Warnf(plugin.CodeSuspicious, env.At("separator"), "separator is a backslash and a t, not a tab").
			Hintf("write a real tab, or turn on the setting config.support_escapes")
	}
	env.Reads("source", o.Source)
	if len(o.Columns) == 0 && o.Autodetect {
		env.Declare(plugin.NeedsOrder)
	}
	if len(o.Columns) > 0 || !o.Autodetect {
		h := c.newHeader(event.Strings(o.Columns...).Items())
		for i, col := range h.columns {
			if col.malformed != nil {
				_ = warn(env.Within("columns", o.Columns[i]), col.malformed)
			}
			env.Sets(col.field)
		}
		c.header.Store(h)
	}
	if o.Autogenerate || len(o.Columns) == 0 {
		env.Sets(o.Target)
	}
	return &filter{config: c}, nil
}

func (c *config) newHeader(names []event.Value) *header {
	h := &header{names: names, columns: make([]column, len(names))}
	for i, name := range names {
		if name.IsNull() {
			h.columns[i] = c.unnamed(i)
		} else {
			h.columns[i] = c.named(name.Text())
		}
	}
	return h
}

func (c *config) named(name string) column {
	ref := name
	if !strings.HasPrefix(name, "[") {
		ref = "[" + name + "]"
	}
	field, err := event.ParsePath(ref)
	if err != nil {
		return column{malformed: fmt.Errorf("the column %.60q cannot name a field; write name or [outer][inner]", name)}
	}
	return column{field: c.Target.Join(field.Keys()...), convert: c.converters[name]}
}

func (c *config) unnamed(i int) column {
	if !c.Autogenerate {
		return column{}
	}
	return c.named("column" + strconv.Itoa(i+1))
}

// Fork gives each worker scratch memory of its own.
func (f *filter) Fork() plugin.Filter { return &filter{config: f.config} }

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		source, _ := e.Get(f.Source)
		if source.IsNull() || source.Kind() == event.KindBool && !source.Bool() {
			continue
		}
		if err := f.row(b, e, source); err != nil {
			b.Fail(e, err, failureTag)
		}
	}
	if cap(f.cells) > maxKeptColumns {
		f.cells = nil
	}
	clear(f.cells[:cap(f.cells)])
	return nil
}

func (f *filter) row(b *plugin.Batch, e *event.Event, source event.Value) (err error) {
	text, ok := source.Str()
	if !ok {
		return fmt.Errorf("%s is of type %s, not a string", f.Source, source.Kind())
	}
	if f.unusable != nil {
		return f.unusable
	}
	text = strings.TrimPrefix(text, "\uFEFF")
	if f.cells, _, err = f.dialect.AppendRow(f.cells[:0], text, e.Arena()); err != nil {
		return err
	}
	if f.header.Load() == nil && (len(f.cells) == 0 || f.detect(e, text, f.cells)) {
		b.Drop()
		return nil
	}
	h := f.header.Load()
	switch empty := text == "" || text == "\r"; {
	case empty && f.SkipEmptyRows:
		e.Tag(skippedTag)
	case empty:
		return errEmptyRow
	case f.SkipHeader && len(h.names) > 0 && slices.EqualFunc(h.names, f.cells, event.Equal):
		b.Drop()
	default:
		if err := f.store(e, h); err != nil {
			return err
		}
		return b.Decorate(e)
	}
	return nil
}

func (f *filter) store(e *event.Event, h *header) (err error) {
	for i, v := range f.cells {
		if f.SkipEmptyColumns && v.Text() == "" {
			continue
		}
		col := f.column(h, i)
		if col.malformed != nil {
			return col.malformed
		}
		if col.field.IsZero() {
			continue
		}
		if col.convert != nil {
			if v, err = col.convert(e.Arena(), v); err != nil {
				return fmt.Errorf("column %d: %w", i+1, err)
			}
		}
		if err := e.Set(col.field, v); err != nil {
			return err
		}
	}
	return nil
}

func (f *filter) column(h *header, i int) *column {
	if i < len(h.columns) {
		return &h.columns[i]
	}
	if i >= maxKeptColumns {
		return new(f.unnamed(i))
	}
	for len(f.generated) <= i {
		f.generated = append(f.generated, f.unnamed(len(f.generated)))
	}
	return &f.generated[i]
}
