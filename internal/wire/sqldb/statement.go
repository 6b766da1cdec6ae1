package sqldb

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice/sluice/event"
)

// Statement is SQL with placeholders, safe for concurrent use. Values are always bound, so no text
// of theirs is ever part of the SQL.
type Statement struct {
	dialect dialect
	zone    *time.Location
	holes   []*hole
	tail    string
}

// hole is a placeholder and the SQL before it.
type hole struct {
	before    string
	parameter int
	// asText says that PostgreSQL could not tell the type of a string here from its context.
	asText atomic.Bool
}

// Named compiles SQL in which :name stands for the value at that name's index.
func (db *DB) Named(text string, names []string) *Statement {
	return db.compile(text, func(rest string, _ int) (parameter, length int) {
		if rest[0] != ':' {
			return -1, 0
		}
		name := rest[1 : 1+wordLen(rest[1:])]
		return slices.Index(names, name), 1 + len(name)
	})
}

// Positional compiles SQL in which each ? stands for the next value.
func (db *DB) Positional(text string) *Statement {
	return db.compile(text, func(rest string, found int) (parameter, length int) {
		if rest[0] != '?' {
			return -1, 0
		}
		return found, 1
	})
}

// Placeholders returns how many the statement has, outside quotes and comments.
func (s *Statement) Placeholders() int { return len(s.holes) }

func (db *DB) compile(text string, placeholder func(rest string, found int) (parameter, length int)) *Statement {
	s, start := &Statement{dialect: db.dialect, zone: db.zone}, 0
	for i := 0; i < len(text); {
		if parameter, length := placeholder(text[i:], len(s.holes)); parameter >= 0 {
			s.holes = append(s.holes, &hole{before: text[start:i], parameter: parameter})
			i += length
			start = i
		} else {
			i += s.tokenLen(text[i:])
		}
	}
	s.tail = text[start:]
	return s
}

func wordLen(text string) int {
	return len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '_' || r >= 0x80 || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
	}))
}

// tokenLen returns the length of the quoted text, comment, cast or word that text starts with, or 1.
func (s *Statement) tokenLen(text string) int {
	through := func(from int, end string) int {
		if n := strings.Index(text[from:], end); n >= 0 {
			return from + n + len(end)
		}
		return len(text)
	}
	switch c := text[0]; {
	case c == '\'' || c == '"' || c == '`':
		return quotedLen(text, s.dialect == mySQL && c != '`')
	case s.dialect == sqlServer && c == '[':
		return through(1, "]")
	case s.dialect == postgres && c|0x20 == 'e' && strings.HasPrefix(text[1:], "'"):
		return 1 + quotedLen(text[1:], true)
	case s.dialect == postgres && c == '$' && strings.HasPrefix(text[1+wordLen(text[1:]):], "$"):
		tag := text[:2+wordLen(text[1:])]
		return through(len(tag), tag)
	case strings.HasPrefix(text, "--"), c == '#' && s.dialect == mySQL:
		return through(1, "\n")
	case strings.HasPrefix(text, "/*"):
		return through(2, "*/")
	case strings.HasPrefix(text, "::"):
		return 2
	}
	return max(wordLen(text), 1)
}

func quotedLen(text string, backslashes bool) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i + 1
		} else if backslashes && text[i] == '\\' {
			i++
		}
	}
	return len(text)
}

// binding is a statement for one set of values.
type binding struct {
	text      strings.Builder
	arguments []any
	untyped   []*hole // for each argument, its hole if it was sent without a type
}

func (s *Statement) bind(values []event.Value) (*binding, error) {
	b := new(binding)
	for _, h := range s.holes {
		b.text.WriteString(h.before)
		if err := s.write(b, h, values[h.parameter]); err != nil {
			return nil, err
		}
	}
	b.text.WriteString(s.tail)
	return b, nil
}

// write adds a value. An array is a list in parentheses, as IN takes one.
func (s *Statement) write(b *binding, h *hole, v event.Value) error {
	switch v.Kind() {
	case event.KindObject:
		return errors.New("an object cannot be a parameter of a statement")
	case event.KindNull:
		b.text.WriteString("NULL")
	case event.KindArray:
		items, separator := v.Items(), "("
		if len(items) == 0 {
			items = []event.Value{event.Null()}
		}
		for _, item := range items {
			b.text.WriteString(separator)
			if err := s.write(b, h, item); err != nil {
				return err
			}
			separator = ", "
		}
		b.text.WriteString(")")
	default:
		s.writeScalar(b, h, v)
	}
	return nil
}

func (s *Statement) writeScalar(b *binding, h *hole, v event.Value) {
	switch s.dialect {
	case postgres:
		s.writePostgres(b, h, v)
	case sqlServer:
		b.arguments = append(b.arguments, sqlServerArgument(v, s.zone))
		b.text.WriteString("@p" + strconv.Itoa(len(b.arguments)))
	default:
		b.arguments = append(b.arguments, argument(v))
		b.text.WriteString("?")
	}
}

// writePostgres gives a parameter the type that PostgreSQL would give the same literal.
func (s *Statement) writePostgres(b *binding, h *hole, v event.Value) {
	text, cast := v.Text(), ""
	switch n, isInt := v.Int(); {
	case isInt && math.MinInt32 <= n && n <= math.MaxInt32:
		cast = "::integer"
	case isInt:
		cast = "::bigint"
	case v.IsNumber():
		cast = "::numeric"
	case v.Kind() == event.KindBool:
		cast = "::boolean"
	case h.asText.Load():
		cast = "::text"
	}
	if t, ok := v.Time(); ok {
		text = t.In(s.zone).Format("2006-01-02 15:04:05.999999-07:00")
	}
	if cast != "" {
		h = nil
	}
	b.arguments, b.untyped = append(b.arguments, text), append(b.untyped, h)
	b.text.WriteString("$" + strconv.Itoa(len(b.arguments)) + cast)
}

func argument(v event.Value) any {
	switch v.Kind() {
	case event.KindInt:
		n, _ := v.Int()
		return n
	case event.KindFloat:
		return v.Float()
	case event.KindBool:
		return v.Bool()
	case event.KindTime:
		t, _ := v.Time()
		return t
	}
	return v.Text()
}

// learnType reports whether err asks for the type of a parameter, which the next binding gives.
func (s *Statement) learnType(err error, b *binding) bool {
	const indeterminateType = "42P18"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || refusal.Code != indeterminateType {
		return false
	}
	var n int
	_, number, _ := strings.Cut(refusal.Message, "$")
	if _, err := fmt.Sscanf(number, "%d", &n); err != nil || n < 1 || n > len(b.untyped) || b.untyped[n-1] == nil {
		return false
	}
	b.untyped[n-1].asText.Store(true)
	return true
}
