// Package jdbcstreaming is the filter that adds the rows of an SQL query to each event.
package jdbcstreaming

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cache"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/lookup"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/internal/wire/sqldb"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	sqldb.Options
	Statement       string                          `opt:"statement,required" help:"The query, in which :name stands for a parameter."`
	Parameters      plugin.Map[string, string]      `opt:"parameters" help:"Each parameter's name, and the field or template that gives its value."`
	Target          event.Path                      `opt:"target,required" help:"The field that takes the rows, as an array of objects."`
	DefaultHash     plugin.Map[string, event.Value] `opt:"default_hash" help:"The one row to store when the query gives none, or fails."`
	TagOnFailure    []string                        `opt:"tag_on_failure" default:"_jdbcstreamingfailure" help:"Tags for an event whose query failed."`
	TagOnDefaultUse []string                        `opt:"tag_on_default_use" default:"_jdbcstreamingdefaultsused" help:"Tags for an event that got default_hash."`
	UseCache        bool                            `opt:"use_cache" default:"true" help:"Remember the rows for each set of parameters."`
	CacheExpiration time.Duration                   `opt:"cache_expiration" default:"5" min:"0" help:"How long they are remembered."`
	CacheSize       int                             `opt:"cache_size" default:"500" min:"0" help:"How many sets are remembered."`
	Timeout         time.Duration                   `opt:"timeout" default:"10" min:"0.001" help:"How long one query may take, connecting included."`

	UsePrepared    bool          `opt:"use_prepared_statements,advanced" default:"false" help:"Write each parameter as ?, and give it in prepared_statement_bind_values."`
	BindValues     []event.Value `opt:"prepared_statement_bind_values,advanced" help:"For each ?: a field in square brackets, a template or a constant."`
	WarnOnConstant bool          `opt:"prepared_statement_warn_on_constant_usage,advanced" default:"true" help:"Warn of a bind value that is constant text, and may be meant as a field."`
	PreparedName   struct{}      `opt:"prepared_statement_name" ignored:"statements need no name"`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("jdbc_streaming", doc, newFilter) }

type filter struct {
	Options
	*sqldb.DB
	statement  *sqldb.Statement
	parameters []parameter
	defaults   event.Value
	cache      *cache.Cache[string, result]
	allowance  *cache.Allowance
	breaker    lookup.Breaker
	maxBytes   int
}

// parameter is a field, or else a template, or else a constant.
type parameter struct {
	field    event.Path
	template event.Template
	constant event.Value
}

// result is the rows as a frozen array, or null if there are none.
type result struct {
	rows event.Value
	err  error
}

type call = lookup.Call[[]event.Value, event.Value]

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	f := &filter{Options: o, DB: o.New(env, time.Local), maxBytes: env.Limits.EventBytes, allowance: cache.NewAllowance(env)}
	if f.DB == nil {
		return f, nil
	}
	if o.UsePrepared {
		f.compilePositional(env)
	} else {
		var names []string
		for _, p := range o.Parameters {
			names, f.parameters = append(names, p.Key), append(f.parameters, compileParameter(env, "parameters", p.Value))
		}
		f.statement = f.Named(o.Statement, names)
	}
	row := new(event.Object)
	for _, column := range o.DefaultHash {
		row.Set(nil, column.Key, column.Value)
	}
	f.defaults = event.Array(row.Value()).Freeze()
	if !o.UseCache {
		o.CacheSize = 0
	}
	f.cache = cache.NewExpiring[string, result](o.CacheSize, o.CacheExpiration, f.allowance)
	env.Sets(o.Target)
	return f, nil
}

func (f *filter) Close() error { return errors.Join(f.DB.Close(), f.allowance.Close()) }

func (f *filter) compilePositional(env *plugin.Env) {
	const option = "prepared_statement_bind_values"
	f.statement = f.Positional(f.Statement)
	if f.statement.Placeholders() != len(f.BindValues) {
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "the statement has %d placeholders, and there are %d bind values", f.statement.Placeholders(), len(f.BindValues))
	}
	for _, v := range f.BindValues {
		text, isText := v.Str()
		text = strings.TrimSpace(text)
		if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
			f.parameters = append(f.parameters, compileParameter(env, option, text))
		} else if t := event.ParseTemplate(v.Text()); isText && !t.IsStatic() {
			f.parameters = append(f.parameters, parameter{template: t})
		} else {
			f.parameters = append(f.parameters, parameter{constant: v})
			if isText && f.WarnOnConstant {
				env.Warnf(plugin.CodeSuspicious, env.Within(option, text), "the bind value %q is a constant", text).Hintf("write a field as [%s]", text)
			}
		}
	}
}

func compileParameter(env *plugin.Env, option, text string) parameter {
	if t := event.ParseTemplate(text); !t.IsStatic() {
		return parameter{template: t}
	}
	field, err := event.ParsePath(text)
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.Within(option, text), "%s: %v", option, err)
	} else {
		env.Reads(option, field)
	}
	return parameter{field: field}
}

func (f *filter) Process(ctx context.Context, b *plugin.Batch) error {
	each, distinct := lookup.Gather[event.Value](b.Peek(), f.values)
	distinct = slices.DeleteFunc(distinct, func(c *call) bool {
		r, known := f.cache.Get(c.Key)
		c.Answer, c.Err = r.rows, r.err
		return known
	})
	lookup.Run(distinct, f.Connections, func(values []event.Value) (event.Value, error) { return f.query(ctx, values) })
	for _, c := range distinct {
		f.cache.Put(strings.Clone(c.Key), result{c.Answer, c.Err}, len(c.Key)+load.ValueBytes(c.Answer))
	}
	for e := range b.All() {
		rows := each[0].Answer
		if err := each[0].Err; err != nil {
			b.Fail(e, err, f.TagOnFailure...)
		}
		each = each[1:]
		if rows.IsNull() {
			e.Tag(f.TagOnDefaultUse...)
			rows = f.defaults
		}
		if err := e.Set(f.Target, rows); err != nil {
			b.Fail(e, err, f.TagOnFailure...)
		} else {
			b.Matched(e)
		}
	}
	return nil
}

// values returns e's parameters, and a key that tells them from all others.
func (f *filter) values(e *event.Event) (string, []event.Value, error) {
	values, key := make([]event.Value, len(f.parameters)), []byte{'.'}
	for i, p := range f.parameters {
		values[i] = p.constant
		if !p.field.IsZero() {
			values[i], _ = e.Get(p.field)
		} else if !p.template.IsStatic() {
			text, err := p.template.Text(e)
			if err != nil {
				return "", nil, err
			}
			values[i] = event.String(text)
		}
		key = append(values[i].AppendInspect(append(key, byte(values[i].Kind()))), ',')
	}
	return textview.Of(key), values, nil
}

var errTooLarge = errors.New("the rows are larger than limits.event_bytes")

func (f *filter) query(ctx context.Context, values []event.Value) (event.Value, error) {
	var rows []event.Value
	size := 0
	err := f.breaker.Do(func() error {
		ctx, cancel := context.WithTimeout(ctx, f.Timeout)
		defer cancel()
		return f.Query(ctx, f.statement, values, func(row *event.Object) error {
			size += event.Restore(nil, row, nil).Size()
			if size > f.maxBytes {
				return errTooLarge
			}
			rows = append(rows, row.Value())
			return nil
		})
	})
	if err != nil || len(rows) == 0 {
		return event.Null(), err
	}
	return event.Array(rows...).Freeze(), nil
}
