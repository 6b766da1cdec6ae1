package csv

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/event"
)

// dialect reads rows as Ruby's CSV does. encoding/csv cannot stand in: it has no other quote, no
// longer separator, and does not tell an empty value from a quoted one.
type dialect struct {
	separator, quote string
	// stops are the bytes at which an unquoted value may end.
	stops [256]bool
}

func newDialect(separator, quote string) *dialect {
	d := &dialect{separator: separator, quote: quote}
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

// appendRow appends the values of the first row of s. One that is empty and not quoted is null.
func (d *dialect) appendRow(cells []event.Value, s string, a *event.Arena) ([]event.Value, error) {
	if atRowEnd(s) {
		return cells, nil
	}
	for {
		var v event.Value
		if starts(s, d.quote) {
			var closed bool
			if v, s, closed = d.quoted(s[len(d.quote):], a); !closed {
				return cells, fmt.Errorf("column %d has no closing quote", len(cells)+1)
			}
		} else if n := d.unquoted(s); n > 0 {
			v, s = event.String(s[:n]), s[n:]
		}
		switch cells = append(cells, v); {
		case starts(s, d.separator):
			s = s[len(d.separator):]
		case atRowEnd(s):
			return cells, nil
		default:
			return cells, fmt.Errorf("column %d has a quote in the middle of its value", len(cells))
		}
	}
}

// unquoted returns the length of the value with which s starts.
func (d *dialect) unquoted(s string) int {
	stops := &d.stops
	for i := range len(s) {
		if stops[s[i]] && (starts(s[i:], d.separator) || starts(s[i:], d.quote) || atRowEnd(s[i:])) {
			return i
		}
	}
	return len(s)
}

// quoted reads from after an opening quote. Two quotes stand for one.
func (d *dialect) quoted(s string, a *event.Arena) (v event.Value, rest string, closed bool) {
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
