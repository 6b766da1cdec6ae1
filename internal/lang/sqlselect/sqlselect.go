// Package sqlselect runs SELECT on one table in memory, as Derby does for Logstash's jdbc_static.
// An embedded SQLite would add 4 MB to the binary and 1 MB to every idle process, and has other rules
// for LIKE, types and trailing spaces.
package sqlselect

import (
	"slices"

	"github.com/sluice/sluice/event"
)

// Query is a compiled query. It is safe for concurrent use.
type Query struct {
	// Table is the index of the table that it reads, and Placeholders the number of its question marks.
	Table, Placeholders int

	results  []result
	distinct bool
	where    expr
	order    []sortKey
	limit    int // -1 for none
}

type result struct {
	name string
	expr
}

type sortKey struct {
	expr
	descending bool
}

// View is a query with the rows of its table. It is safe for concurrent use.
type View struct {
	*Query
	// rows are sorted by the columns that the query requires to equal something.
	rows [][]event.Value
}

// Over returns the view of rows, whose values are those of Column.Store and must not change.
func (q *Query) Over(rows [][]event.Value) *View {
	if len(q.where.requires) == 0 {
		return &View{q, rows}
	}
	rows = slices.Clone(rows)
	slices.SortStableFunc(rows, func(a, b []event.Value) int {
		for _, required := range q.where.requires {
			if order, _ := compare(a[required.ofRow.index], b[required.ofRow.index]); order != 0 {
				return order
			}
		}
		return 0
	})
	return &View{q, rows}
}

// candidates returns the rows that meet the query's equalities.
func (v *View) candidates(s *scope) [][]event.Value {
	rows := v.rows
	for _, required := range v.where.requires {
		wanted := required.wanted.eval(s)
		order := func(row []event.Value, wanted event.Value) int { return s.compare(row[required.ofRow.index], wanted) }
		first, _ := slices.BinarySearchFunc(rows, wanted, order)
		rows = rows[first:]
		end, _ := slices.BinarySearchFunc(rows, wanted, func(row []event.Value, wanted event.Value) int { return 2*order(row, wanted) - 1 })
		rows = rows[:end]
	}
	return rows
}

// Run returns an object for each row of the result, from a.
func (v *View) Run(a *event.Arena, parameters []event.Value) ([]event.Value, error) {
	s := &scope{parameters: parameters}
	var found [][]event.Value
	for _, s.row = range v.candidates(s) {
		if v.where.eval(s).Bool() {
			found = append(found, s.row)
		}
		if s.err != nil || len(found) == v.limit && v.order == nil && !v.distinct {
			break
		}
	}
	if v.order != nil {
		slices.SortStableFunc(found, func(first, second []event.Value) int { return v.compareRows(s, first, second) })
	}
	var objects []event.Value
	seen := map[string]bool{}
	for _, s.row = range found {
		if len(objects) == v.limit {
			break
		}
		o := a.Object(len(v.results))
		for _, r := range v.results {
			o.Set(a, r.name, r.eval(s))
		}
		if v.distinct {
			key := o.Value().Text()
			if seen[key] {
				continue
			}
			seen[key] = true
		}
		objects = append(objects, o.Value())
	}
	return objects, s.err
}

func (v *View) compareRows(s *scope, first, second []event.Value) int {
	for _, key := range v.order {
		s.row = first
		a := key.eval(s)
		s.row = second
		order := s.compare(a, key.eval(s))
		if key.descending {
			order = -order
		}
		if order != 0 {
			return order
		}
	}
	return 0
}
