package cond

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/lang/regex"
)

// A test is false whenever it fails.
type test func(*event.Event) (bool, error)

func always(result bool) test { return func(*event.Event) (bool, error) { return result, nil } }

func not(t test) test {
	return func(e *event.Event) (bool, error) {
		ok, err := t(e)
		return !ok && err == nil, err
	}
}

// chain runs tests until one gives the decisive result: true for `or`, false for `and`.
func chain(decisive bool, tests []test) test {
	return func(e *event.Event) (bool, error) {
		for _, t := range tests {
			if ok, err := t(e); ok == decisive || err != nil {
				return ok, err
			}
		}
		return !decisive, nil
	}
}

func xor(left, right test) test {
	return func(e *event.Event) (bool, error) {
		a, err := left(e)
		if err != nil {
			return false, err
		}
		b, err := right(e)
		return a != b && err == nil, err
	}
}

func truthy(v event.Value) bool {
	switch v.Kind() {
	case event.KindNull, event.KindBool:
		return v.Bool()
	case event.KindString:
		s, _ := v.Str()
		return s != "" && s != "false"
	}
	return true
}

func fieldTruthy(field event.Path) test {
	return func(e *event.Event) (bool, error) {
		v, _ := e.Get(field)
		return truthy(v), nil
	}
}

func fieldEquals(field event.Path, want event.Value) test {
	if text, ok := want.Str(); ok {
		return func(e *event.Event) (bool, error) {
			s, ok := e.Text(field)
			return ok && s == text, nil
		}
	}
	if number, ok := want.Int(); ok {
		return func(e *event.Event) (bool, error) {
			v, _ := e.Get(field)
			n, ok := v.Int()
			return ok && n == number, nil
		}
	}
	return func(e *event.Event) (bool, error) {
		v, _ := e.Get(field)
		return event.Equal(v, want), nil
	}
}

func fieldsEqual(left, right event.Path) test {
	return func(e *event.Event) (bool, error) {
		a, hasA := e.Get(left)
		b, hasB := e.Get(right)
		return hasA == hasB && event.Equal(a, b), nil
	}
}

// ordering is <, <=, > or >=.
type ordering struct {
	op                 string
	below, same, above bool
	sides              [2]side
}

// side is a field, or a constant if field is zero.
type side struct {
	field    event.Path
	constant event.Value
}

func (s *side) get(e *event.Event) (event.Value, bool) {
	if s.field.IsZero() {
		return s.constant, true
	}
	return e.Get(s.field)
}

func (o *ordering) test(e *event.Event) (bool, error) {
	a, hasA := o.sides[0].get(e)
	b, hasB := o.sides[1].get(e)
	var order int
	switch {
	case a.IsNumber() && b.IsNumber():
		order = eventops.CompareNumbers(a, b)
	case a.Kind() == event.KindString && b.Kind() == event.KindString:
		x, _ := a.Str()
		y, _ := b.Str()
		order = strings.Compare(x, y)
	case a.Kind() == event.KindTime && b.Kind() == event.KindTime:
		x, _ := a.Time()
		y, _ := b.Time()
		order = x.Compare(y)
	default:
		return false, &mismatch{o, [2]event.Kind{a.Kind(), b.Kind()}, [2]bool{hasA, hasB}}
	}
	return order < 0 && o.below || order == 0 && o.same || order > 0 && o.above, nil
}

// mismatch puts off wording its message, since it may happen to every event and be logged for few.
type mismatch struct {
	ordering *ordering
	kinds    [2]event.Kind
	present  [2]bool
}

func (m *mismatch) Error() string {
	var sides [2]string
	for i, s := range m.ordering.sides {
		switch {
		case s.field.IsZero():
			sides[i] = "a constant " + m.kinds[i].String()
		case m.present[i]:
			sides[i] = fmt.Sprintf("%s (%s)", s.field, m.kinds[i])
		default:
			sides[i] = fmt.Sprintf("%s (missing)", s.field)
		}
	}
	return fmt.Sprintf("%s cannot compare %s with %s", m.ordering.op, sides[0], sides[1])
}

// matcher returns a function that is true for the strings that re matches.
func matcher(re *regex.Regexp, steps int) func(event.Value) (bool, error) {
	pool := &sync.Pool{New: func() any {
		m := re.NewMatcher()
		m.SetStepLimit(steps)
		return m
	}}
	return func(v event.Value) (bool, error) {
		s, ok := v.Str()
		if !ok {
			return false, nil
		}
		m := pool.Get().(*regex.Matcher)
		ok, err := m.Find(s, 0)
		pool.Put(m)
		if err != nil {
			return false, fmt.Errorf("%w; simplify it, or raise limits.regex_steps", err)
		}
		return ok, nil
	}
}

func fieldMatches(field event.Path, matches func(event.Value) (bool, error)) test {
	return func(e *event.Event) (bool, error) {
		v, _ := e.Get(field)
		return matches(v)
	}
}

// contains reports whether item is a substring or an element of whole.
func contains(whole, item event.Value) bool {
	if s, ok := whole.Str(); ok {
		part, ok := item.Str()
		return ok && strings.Contains(s, part)
	}
	if text, ok := item.Str(); ok {
		for _, v := range whole.Items() {
			if s, ok := v.Str(); ok && s == text {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc(whole.Items(), func(v event.Value) bool { return event.Equal(v, item) })
}

func constantInField(item event.Value, field event.Path) test {
	return func(e *event.Event) (bool, error) {
		whole, _ := e.Get(field)
		return contains(whole, item), nil
	}
}

func fieldInText(field event.Path, text string) test {
	return func(e *event.Event) (bool, error) {
		s, ok := e.Text(field)
		return ok && strings.Contains(text, s), nil
	}
}

func fieldInField(left, right event.Path) test {
	missing := errors.New("cannot look for " + left.String() + " (missing) in the list " + right.String())
	return func(e *event.Event) (bool, error) {
		item, hasItem := e.Get(left)
		whole, hasWhole := e.Get(right)
		switch {
		case !hasItem && len(whole.Items()) > 0:
			return false, missing
		case !hasItem || !hasWhole || item.Kind() == event.KindArray || item.Kind() == event.KindObject:
			return false, nil
		}
		return contains(whole, item) || event.Equal(item, whole), nil
	}
}

// fieldInList compares texts, as Logstash does, so that 1 is in ["1", "2"].
func fieldInList(field event.Path, items []event.Value) test {
	texts, integers, floats := make(map[string]bool, len(items)), map[int64]bool{}, map[uint64]bool{}
	containers := false
	for _, item := range items {
		text := string(item.AppendJavaText(nil))
		texts[text] = true
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text {
			integers[n] = true
		}
		if f, err := strconv.ParseFloat(text, 64); err == nil && string(eventops.AppendRubyFloat(nil, f)) == text {
			floats[math.Float64bits(f)] = true
		}
		containers = containers || strings.IndexAny(text, "[{") == 0
	}
	return func(e *event.Event) (bool, error) {
		v, exists := e.Get(field)
		switch v.Kind() {
		case event.KindString:
			s, _ := v.Str()
			return texts[s], nil
		case event.KindInt:
			n, _ := v.Int()
			return integers[n], nil
		case event.KindNull:
			return exists && texts[""], nil
		case event.KindBool:
			return texts[strconv.FormatBool(v.Bool())], nil
		case event.KindFloat:
			return floats[math.Float64bits(v.Float())], nil
		case event.KindDecimal:
			return false, nil // Ruby spells 2.5 of this kind 0.25e1
		case event.KindArray, event.KindObject:
			return containers && texts[string(v.AppendJavaText(nil))], nil
		}
		return texts[v.Text()], nil
	}
}
