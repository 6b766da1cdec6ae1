package sqlselect

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
)

// scope is what an expression reads. err is the latest failure, whose value was null.
type scope struct {
	row, parameters []event.Value
	err             error
}

// expr is a compiled expression. A condition is true, false, or null for unknown.
type expr struct {
	eval     func(*scope) event.Value
	readsRow bool
	// column and index are set if it is a bare column.
	column *Column
	index  int
	// requires are equalities that hold in every row for which it is true.
	requires []equality
}

// equality says that a value of the row equals one that does not depend on the row.
type equality struct{ ofRow, wanted expr }

func derive(eval func(*scope) event.Value, from ...expr) expr {
	return expr{eval: eval, readsRow: slices.ContainsFunc(from, func(e expr) bool { return e.readsRow })}
}

func constant(v event.Value) expr { return derive(func(*scope) event.Value { return v }) }

func parameter(i int) expr { return derive(func(s *scope) event.Value { return s.parameters[i] }) }

// junction gives decisive if either side does, and otherwise unknown if either side is.
func junction(a, b expr, decisive bool) expr {
	return derive(func(s *scope) event.Value {
		first := a.eval(s)
		if !first.IsNull() && first.Bool() == decisive {
			return first
		}
		second := b.eval(s)
		if second.IsNull() || second.Bool() == decisive {
			return second
		}
		return first
	}, a, b)
}

func or(a, b expr) expr { return junction(a, b, true) }

func and(a, b expr) expr {
	e := junction(a, b, false)
	e.requires = slices.Concat(a.requires, b.requires)
	return e
}

func not(a expr) expr {
	return derive(func(s *scope) event.Value {
		if v := a.eval(s); !v.IsNull() {
			return event.Bool(!v.Bool())
		}
		return event.Null()
	}, a)
}

// fitted returns e in the type of other, if that is a column and e is not of the row.
func fitted(e, other expr) expr {
	if other.column == nil || e.readsRow {
		return e
	}
	return derive(func(s *scope) event.Value {
		v, err := other.column.comparable(e.eval(s))
		if err != nil {
			s.err = err
		}
		return v
	})
}

func (s *scope) compare(a, b event.Value) int {
	order, ok := compare(a, b)
	if !ok {
		s.err = fmt.Errorf("cannot compare %.60s with %.60s", a, b)
	}
	return order
}

func comparison(operator string, a, b expr) expr {
	a, b = fitted(a, b), fitted(b, a)
	operator = strings.Replace(operator, "!=", "<>", 1)
	less, equal, greater := strings.Contains(operator, "<"), strings.Contains(operator, "="), strings.Contains(operator, ">")
	e := derive(func(s *scope) event.Value {
		first, second := a.eval(s), b.eval(s)
		if first.IsNull() || second.IsNull() {
			return event.Null()
		}
		order := s.compare(first, second)
		return event.Bool(less && order < 0 || equal && order == 0 || greater && order > 0)
	}, a, b)
	if operator == "=" && a.column != nil && !b.readsRow {
		e.requires = []equality{{a, b}}
	} else if operator == "=" && b.column != nil && !a.readsRow {
		e.requires = []equality{{b, a}}
	}
	return e
}

// onText applies f to the text of two values, unless either is null.
func onText(a, b expr, f func(a, b string) event.Value) expr {
	return derive(func(s *scope) event.Value {
		first, second := a.eval(s), b.eval(s)
		if first.IsNull() || second.IsNull() {
			return event.Null()
		}
		return f(first.Text(), second.Text())
	}, a, b)
}

func coalesce(list []expr) expr {
	return derive(func(s *scope) event.Value {
		for _, e := range list {
			if v := e.eval(s); !v.IsNull() {
				return v
			}
		}
		return event.Null()
	}, list...)
}

// like matches text with a pattern in which % is any text and _ any one character.
func like(text, pattern string) bool {
	// After a mismatch, the latest % takes one more character, and matching goes on behind it.
	var afterPercent, untaken string
	sawPercent := false
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		switch {
		case strings.HasPrefix(pattern, "%"):
			pattern = pattern[1:]
			afterPercent, untaken, sawPercent = pattern, text, true
		case strings.HasPrefix(pattern, "_"):
			text, pattern = text[size:], pattern[1:]
		case strings.HasPrefix(pattern, text[:size]):
			text, pattern = text[size:], pattern[size:]
		case sawPercent:
			_, size = utf8.DecodeRuneInString(untaken)
			untaken = untaken[size:]
			text, pattern = untaken, afterPercent
		default:
			return false
		}
	}
	return strings.Trim(pattern, "%") == ""
}
