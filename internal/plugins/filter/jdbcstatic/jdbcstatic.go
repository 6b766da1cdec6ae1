// Package jdbcstatic is the filter that looks events up in tables which it copies from a database.
package jdbcstatic

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/sqlselect"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/schedule"
	"github.com/sluice/sluice/internal/wire/sqldb"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	sqldb.Options
	Tables          []event.Value `opt:"local_db_objects" type:"list of hash" help:"The local tables, each with a name, and columns as pairs of a name and an SQL type."`
	Loaders         []event.Value `opt:"loaders" type:"list of hash" help:"What fills them: each has a query on the database and its local_table, and may have an id and max_rows, by default a million."`
	Lookups         []event.Value `opt:"local_lookups,required" type:"list of hash" help:"Each has a query on a local table, parameters or prepared_parameters, and a target, or else an id that serves as one. It may have default_hash, tag_on_failure and tag_on_default_use."`
	Schedule        string        `opt:"loader_schedule" help:"A cron line that says when the tables are loaded again. Without it, they are loaded once."`
	TagOnFailure    []string      `opt:"tag_on_failure" default:"_jdbcstaticfailure" help:"Tags for an event whose lookup failed, or that lacks a parameter."`
	TagOnDefaultUse []string      `opt:"tag_on_default_use" default:"_jdbcstaticdefaultsused" help:"Tags for an event that got a default_hash."`
	Staging         struct{}      `opt:"staging_directory" ignored:"rows go straight into memory"`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("jdbc_static", doc, newFilter) }

type filter struct {
	*copies
	lookups  []*lookup
	maxBytes int
}

// lookup is one of local_lookups.
type lookup struct {
	id                            string
	query                         *sqlselect.Query
	parameters                    []parameter
	target                        event.Path
	defaults                      event.Value // null without default_hash
	tagOnFailure, tagOnDefaultUse []string
}

// parameter is a field, or if that is unset a template.
type parameter struct {
	field    event.Path
	template event.Template
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	c := &copies{db: o.New(env, time.Local), tables: readTables(o, env), memory: env.Memory(plugin.State), log: env.Log, loaded: make(chan struct{})}
	c.loaders = readLoaders(o, c.tables, env)
	f := &filter{copies: c, lookups: readLookups(o, c.tables, env), maxBytes: env.Limits.EventBytes}
	for _, l := range f.lookups {
		c.queries = append(c.queries, l.query)
	}
	if o.Schedule != "" {
		when, err := schedule.Parse("cron", o.Schedule)
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("loader_schedule"), "loader_schedule: %v", err)
		}
		c.when = &when
	}
	return f, nil
}

func (f *filter) Process(ctx context.Context, b *plugin.Batch) error {
	select {
	case <-f.loaded:
	case <-ctx.Done():
		return nil // the events come again at the next start
	}
	views := *f.views.Load()
	for e := range b.All() {
		matched := true
		for i, l := range f.lookups {
			if err := l.enhance(e, views[i], f.maxBytes); errors.Is(err, errNoParameter) {
				b.Fail(e, nil, l.tagOnFailure...)
				matched = false
			} else if err != nil {
				b.Fail(e, fmt.Errorf("the lookup %s: %w", l.id, err), l.tagOnFailure...)
				matched = false
			}
		}
		if matched {
			b.Matched(e)
		}
	}
	return nil
}

var errNoParameter = errors.New("the event lacks a parameter")

func (l *lookup) enhance(e *event.Event, view *sqlselect.View, maxBytes int) error {
	values := make([]event.Value, len(l.parameters))
	for i, p := range l.parameters {
		var ok bool
		if values[i], ok = p.of(e); !ok {
			return errNoParameter
		}
	}
	rows, err := view.Run(e.Arena(), values)
	if err != nil {
		return err
	}
	if len(rows) == 0 && !l.defaults.IsNull() {
		e.Tag(l.tagOnDefaultUse...)
		return e.Set(l.target, l.defaults)
	}
	found := event.Array(rows...)
	if load.ValueBytes(found) > maxBytes {
		return event.TooLarge(maxBytes)
	}
	return e.Set(l.target, found)
}

// of reports false for a field that is missing or no scalar, and a template that e fills in nowhere.
func (p parameter) of(e *event.Event) (event.Value, bool) {
	if p.field.IsZero() {
		text, err := p.template.Text(e)
		return event.String(text), err == nil && text != p.template.String()
	}
	v, _ := e.Get(p.field)
	return v, !v.IsNull() && v.Kind() != event.KindArray && v.Kind() != event.KindObject
}
