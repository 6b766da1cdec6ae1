package elasticsearch

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lookup"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/internal/wire/elastic"
	"github.com/sluice/sluice/plugin"
)

// esql is the filter for ES|QL, whose queries take the values of fields as parameters.
type esql struct {
	*cluster
	parameters []parameter
}

// parameter is a field of the event, or if that is unset a constant.
type parameter struct {
	name     string
	field    event.Path
	constant event.Value
}

func newESQL(c *cluster, env *plugin.Env) *esql {
	f := &esql{cluster: c}
	for _, hash := range append([]event.Value{c.QueryParams}, c.QueryParams.Items()...) {
		if hash.Object() == nil {
			continue
		}
		for _, entry := range hash.Object().Fields() {
			p := parameter{name: entry.Key, constant: entry.Value}
			if ref, _ := entry.Value.Str(); strings.HasPrefix(ref, "[") && strings.HasSuffix(ref, "]") {
				var err error
				if p.field, err = event.ParsePath(ref); err != nil {
					env.Errorf(plugin.CodeInvalidOption, env.Within("query_params", ref), "query_params: %v", err)
				}
			}
			f.parameters = append(f.parameters, p)
		}
	}
	for _, placeholder := range regexp.MustCompile(`\?[A-Za-z_]\w*`).FindAllString(c.Query.String(), -1) {
		if !slices.ContainsFunc(f.parameters, func(p parameter) bool { return p.name == placeholder[1:] }) {
			env.Errorf(plugin.CodeInvalidOption, env.At("query"), "query_params has no value for %s", placeholder)
		}
	}
	env.Sets(c.Target, event.PathOf(event.MetadataKey, "total_values"))
	return f
}

func (f *esql) Process(ctx context.Context, b *plugin.Batch) error {
	each, distinct := lookup.Gather[[]event.Value](b.Peek(), f.build)
	lookup.Run(distinct, concurrency, func(body []byte) ([]event.Value, error) {
		table, err := f.post(ctx, elastic.Request{Target: "/_query?format=json&drop_null_columns=true", Body: body})
		if err != nil {
			return nil, err
		}
		return elastic.Rows(table)
	})
	lookup.Apply(b, each, f.TagOnFailure, func(e *event.Event, rows []event.Value) (err error) {
		if len(rows) > 0 {
			err = errors.Join(e.Set(event.PathOf(event.MetadataKey, "total_values"), event.Int(int64(len(rows)))), f.store(e, rows))
		}
		if err == nil {
			b.Matched(e)
		}
		return err
	})
	return nil
}

func (f *esql) build(e *event.Event) (string, []byte, error) {
	values := make([]event.Value, len(f.parameters))
	for i, p := range f.parameters {
		v, named := p.constant, new(event.Object)
		if !p.field.IsZero() {
			v, _ = e.Get(p.field)
		}
		named.Set(nil, p.name, v)
		values[i] = named.Value()
	}
	body := append(event.AppendJSONString([]byte(`{"query":`), f.Query.String()), `,"params":`...)
	body = append(event.Array(values...).AppendJSON(body), '}')
	return textview.Of(body), body, nil
}

func (f *esql) store(e *event.Event, rows []event.Value) error {
	if f.Target.IsZero() {
		return elastic.Spread(e, event.Path{}, rows[0])
	}
	nested := make([]event.Value, len(rows))
	for i, row := range rows {
		holder := event.Restore(e.Arena(), e.Arena().Object(row.Object().Len()), nil)
		if err := elastic.Spread(holder, event.Path{}, row); err != nil {
			return err
		}
		nested[i] = holder.Root().Value()
	}
	return e.Set(f.Target, event.Array(nested...))
}
