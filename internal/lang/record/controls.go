package record

import (
	"errors"
	"fmt"

	"github.com/sluice/sluice/event"
)

// NextJSON is the decoder's Next for a text in which, as in Fluent Bit, a string may hold a tab, a
// colour's escape or any other control character as it is. Those in rest may have been escaped.
func NextJSON(d *event.JSONDecoder, a *event.Arena, text string) (v event.Value, rest string, err error) {
	v, rest, err = d.Next(a, text)
	if IsAtControl(err, text) {
		return d.Next(a, EscapeControls(text))
	}
	return v, rest, err
}

// IsAtControl reports whether err says that the JSON of text goes wrong at a control character.
func IsAtControl(err error, text string) bool {
	fault, failed := errors.AsType[*event.JSONError](err)
	return failed && fault.Offset < len(text) && text[fault.Offset] < ' '
}

// EscapeControls returns JSON with the control characters in its strings escaped.
func EscapeControls(text string) string {
	out := make([]byte, 0, len(text))
	var inString, escaped bool
	for _, c := range []byte(text) {
		if inString && !escaped && c < ' ' {
			out = fmt.Appendf(out, `\u%04x`, c)
			continue
		}
		inString = inString != (c == '"' && !escaped)
		escaped = c == '\\' && !escaped
		out = append(out, c)
	}
	return string(out)
}
