package elastic

import (
	"errors"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
)

// Dig returns what lies below the keys, or null.
func Dig(v event.Value, keys ...string) event.Value {
	for _, key := range keys {
		v, _ = v.Object().Get(key)
	}
	return v
}

// Rows makes an object of each row of an ES|QL reply, by column name. It leaves out nulls,
// and a column such as name.keyword that is part of another.
func Rows(table event.Value) ([]event.Value, error) {
	if Dig(table, "values").Kind() != event.KindArray {
		return nil, errors.New("the reply is not that of an ES|QL query")
	}
	columns, names := Dig(table, "columns").Items(), []string(nil)
	for _, column := range columns {
		names = append(names, Dig(column, "name").Text())
	}
	objects := make([]event.Value, len(Dig(table, "values").Items()))
	for i := range objects {
		objects[i] = new(event.Object).Value()
	}
	for c, name := range names {
		if slices.ContainsFunc(names, func(other string) bool { return strings.HasPrefix(name, other+".") }) {
			continue
		}
		isDate := Dig(columns[c], "type").Text() == "date"
		for i, row := range Dig(table, "values").Items() {
			if len(row.Items()) != len(names) {
				return nil, errors.New("a row of the reply does not fit its columns")
			}
			v := row.Items()[c]
			if isDate {
				if stamp, ok := event.AsTime(v); ok {
					v = stamp
				}
			}
			if !v.IsNull() {
				objects[i].Object().Set(nil, name, v)
			}
		}
	}
	return objects, nil
}

// Spread sets a field below target for each column of the row, nesting at the dots of its name.
func Spread(e *event.Event, target event.Path, row event.Value) error {
	for _, column := range row.Object().Fields() {
		if err := e.Set(target.Join(strings.Split(column.Key, ".")...), column.Value.Clone(e.Arena())); err != nil {
			return err
		}
	}
	return nil
}
