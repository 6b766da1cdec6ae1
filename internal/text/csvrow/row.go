// Package csvrow reads rows of separated values, and types their cells, as Ruby's CSV does.
package csvrow

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sluice/sluice/event"
)

// ErrOpenQuote is wrapped by the error for a row that ends inside a quoted value.
var ErrOpenQuote = errors.New("no closing quote")

// Dialect reads rows as Ruby's CSV does. encoding/csv cannot stand in: it has no other quote, no
// longer separator, and does not tell an empty value from a quoted one.
type Dialect struct {
	// MaxCells bounds the values of a row. Zero is no bound.
	MaxCells int

	separator, quote string
	// stops are the bytes at which an unquoted value may end.
	stops [256]bool
}

// NewDialect returns the dialect with that separator and quote, neither of which may be empty.
func NewDialect(separator, quote string) *Dialect {
	d := &Dialect{separator: separator, quote: quote}
	for _, c := range []byte{separator[0], quote[0], '\r', '\n'} {
		d.stops[c] = true
	}
	return d
}

// starts is strings.HasPrefix without a call for the usual prefix of one byte.
func starts(s, prefix string) bool {
	return s != "" && s[0] == prefix[0] && (len(prefix) == 1 || strings.HasPrefix(s, prefix))
}

func atRowEnd(s string) bool { return s == "" || s[0] == '\n' || s[0] == '\r' }

// AppendRow appends the values of the first row of s. One that is empty and not quoted is null.
// rest starts at the row's line ending or, after an error, at the fault.
func (d *Dialect) AppendRow(cells []event.Value, s string, a *event.Arena) (row []event.Value, rest string, err error) {
	if atRowEnd(s) {
		return cells, s, nil
	}
	for {
		var v event.Value
		if starts(s, d.quote) {
			var closed bool
			if v, rest, closed = d.quoted(s[len(d.quote):], a); !closed {
				return cells, s, fmt.Errorf("column %d has %w", len(cells)+1, ErrOpenQuote)
			}
			s = rest
		} else if n := d.unquoted(s); n > 0 {
			v, s = event.String(s[:n]), s[n:]
		}
		cells = append(cells, v)
		switch {
		case d.MaxCells > 0 && len(cells) > d.MaxCells:
			return cells, s, fmt.Errorf("more than %d columns would not fit in memory (the setting limits.memory)", d.MaxCells)
		case starts(s, d.separator):
			s = s[len(d.separator):]
		case atRowEnd(s):
			return cells, s, nil
		default:
			return cells, s, fmt.Errorf("column %d has a quote in the middle of its value", len(cells))
		}
	}
}

// unquoted returns the length of the value with which s starts.
func (d *Dialect) unquoted(s string) int {
	stops := &d.stops
	for i := range len(s) {
		if stops[s[i]] && (starts(s[i:], d.separator) || starts(s[i:], d.quote) || atRowEnd(s[i:])) {
			return i
		}
	}
	return len(s)
}

// quoted reads from after an opening quote. Two quotes stand for one.
func (d *Dialect) quoted(s string, a *event.Arena) (v event.Value, rest string, closed bool) {
	var stack [128]byte
	unescaped := stack[:0]
	for {
		end := strings.Index(s, d.quote)
		if end < 0 {
			return v, "", false
		}
		after := end + len(d.quote)
		switch {
		case starts(s[after:], d.quote):
			unescaped, s = append(unescaped, s[:after]...), s[after+len(d.quote):]
		case len(unescaped) == 0:
			return event.String(s[:end]), s[after:], true
		default:
			return event.String(a.Text(append(unescaped, s[:end]...))), s[after:], true
		}
	}
}
