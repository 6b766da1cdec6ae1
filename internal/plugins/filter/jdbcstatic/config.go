package jdbcstatic

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/sqlselect"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// hash is one item of an option that is a list of hashes.
type hash struct {
	*event.Object
	option string
	env    *plugin.Env
}

// hashes returns the items of an option, and reports keys that are missing or unknown.
func hashes(env *plugin.Env, option string, items []event.Value, required []string, optional ...string) (all []hash) {
	known := slices.Concat(required, optional)
	for i, item := range items {
		h := hash{item.Object(), option, env}
		for _, f := range h.Fields() {
			if !slices.Contains(known, f.Key) {
				h.invalid(f.Key, "it has no key %q", f.Key).Hintf("%s", spelling.Hint(f.Key, known, "it takes "+strings.Join(known, ", ")))
			}
		}
		if slices.ContainsFunc(required, func(key string) bool { return h.text(key) == "" }) {
			env.Errorf(plugin.CodeMissingOption, env.At(option), "item %d of %s must be a hash with %s", i+1, option, strings.Join(required, " and "))
			continue
		}
		all = append(all, h)
	}
	return all
}

func (h hash) value(key string) event.Value {
	v, _ := h.Get(key)
	return v
}

func (h hash) text(key string) string { return h.value(key).Text() }

// texts returns a list, or one text as a list, or otherwise if the key is not written.
func (h hash) texts(key string, otherwise []string) (list []string) {
	v := h.value(key)
	if v.IsNull() {
		return otherwise
	}
	if v.Kind() != event.KindArray {
		return []string{v.Text()}
	}
	for _, item := range v.Items() {
		list = append(list, item.Text())
	}
	return list
}

// invalid reports an error at the place of the written text.
func (h hash) invalid(written, format string, args ...any) *plugin.Problem {
	return h.env.Errorf(plugin.CodeInvalidOption, h.env.Within(h.option, written), h.option+": "+format, args...)
}

func findTable(tables []sqlselect.Table, name string) int {
	return slices.IndexFunc(tables, func(t sqlselect.Table) bool { return strings.EqualFold(t.Name, name) })
}

func readTables(o Options, env *plugin.Env) (tables []sqlselect.Table) {
	// A table is new at each start and each lookup makes its own index, so the optional keys change nothing.
	for _, h := range hashes(env, "local_db_objects", o.Tables, []string{"name", "columns"}, "index_columns", "preserve_existing") {
		table := sqlselect.Table{Name: h.text("name")}
		if findTable(tables, table.Name) >= 0 {
			h.invalid(table.Name, "there are two tables named %s", table.Name)
		}
		for _, pair := range h.value("columns").Items() {
			if len(pair.Items()) != 2 {
				table.Columns = nil
				break
			}
			column, err := sqlselect.NewColumn(pair.Items()[0].Text(), pair.Items()[1].Text())
			if err != nil {
				h.invalid(pair.Items()[1].Text(), "%v", err)
			}
			table.Columns = append(table.Columns, column)
		}
		if table.Columns == nil {
			h.invalid("columns", `the columns of %s must be pairs, such as [["ip", "varchar(15)"]]`, table.Name)
		}
		tables = append(tables, table)
	}
	return tables
}

func readLoaders(o Options, tables []sqlselect.Table, env *plugin.Env) (loaders []loader) {
	for _, h := range hashes(env, "loaders", o.Loaders, []string{"query", "local_table"}, "id", "max_rows") {
		name := h.text("local_table")
		l := loader{id: cmp.Or(h.text("id"), name), query: h.text("query"), table: findTable(tables, name)}
		if l.table < 0 {
			h.invalid(name, "local_db_objects has no table %s", name)
		}
		var err error
		if l.maxRows, err = strconv.Atoi(cmp.Or(h.text("max_rows"), "1000000")); err != nil {
			h.invalid("max_rows", "max_rows takes a whole number")
		}
		loaders = append(loaders, l)
	}
	return loaders
}

func readLookups(o Options, tables []sqlselect.Table, env *plugin.Env) (lookups []*lookup) {
	for i, h := range hashes(env, "local_lookups", o.Lookups, []string{"query"},
		"id", "target", "parameters", "prepared_parameters", "default_hash", "tag_on_failure", "tag_on_default_use") {
		l := &lookup{
			id:           cmp.Or(h.text("id"), "lookup-"+strconv.Itoa(i+1)),
			tagOnFailure: h.texts("tag_on_failure", o.TagOnFailure), tagOnDefaultUse: h.texts("tag_on_default_use", o.TagOnDefaultUse),
		}
		l.target = h.path(cmp.Or(h.text("target"), l.id))
		if !l.target.IsZero() {
			env.Sets(l.target)
		}
		if defaults := h.value("default_hash"); defaults.Object().Len() > 0 {
			l.defaults = event.Array(defaults).Freeze()
		}
		l.compile(h, tables)
		lookups = append(lookups, l)
	}
	return lookups
}

func (h hash) path(reference string) event.Path {
	field, err := event.ParsePath(reference)
	if err != nil {
		h.invalid(reference, "%v", err)
	}
	return field
}

func (l *lookup) compile(h hash, tables []sqlselect.Table) {
	var names []string
	sources := h.texts("prepared_parameters", nil)
	placeholders := len(sources)
	for _, f := range h.value("parameters").Object().Fields() {
		names, sources = append(names, f.Key), append(sources, f.Value.Text())
	}
	for _, source := range sources {
		p := parameter{template: event.ParseTemplate(source)}
		if p.template.IsStatic() {
			p.field = h.path(source)
		}
		l.parameters = append(l.parameters, p)
	}
	text := h.text("query")
	var err error
	l.query, err = sqlselect.Compile(text, tables, names)
	switch {
	case placeholders > 0 && names != nil:
		h.invalid("prepared_parameters", "parameters and prepared_parameters exclude each other")
	case err != nil:
		h.invalid(text, "the query of %s: %v", l.id, err).Hintf("a lookup selects from one local table; join, group and compute in the loader's query")
	case l.query.Placeholders != placeholders:
		h.invalid(text, "the query of %s has %d placeholders, and there are %d prepared_parameters", l.id, l.query.Placeholders, placeholders)
	}
}
