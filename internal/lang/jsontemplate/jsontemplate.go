// Package jsontemplate fills in templates of JSON text, so that no field can change their structure.
package jsontemplate

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/sluice/sluice/event"
)

// Append appends t, filled in from e, as one line of JSON. Inside a string a field's text is
// escaped. Elsewhere it must be one JSON value, or a list of them just after a bracket.
func Append(dst []byte, t event.Template, e *event.Event) ([]byte, error) {
	var misfit error
	var scanned int
	var quoted bool
	text, err := t.AppendEscaped(nil, e, func(text []byte, field string) []byte {
		for ; scanned < len(text); scanned++ {
			switch text[scanned] {
			case '"':
				quoted = !quoted
			case '\\':
				scanned++
			}
		}
		if quoted {
			if scanned > len(text) { // the template's own backslash would undo the field's first escape
				text = append(text, '\\')
			}
			escaped := event.AppendJSONString(nil, field)
			return append(text, escaped[1:len(escaped)-1]...)
		}
		inList := bytes.HasSuffix(bytes.TrimRight(text, " \t\r\n"), []byte("["))
		if fits := json.Valid([]byte(field)) || inList && json.Valid([]byte("["+field+"]")); !fits {
			misfit = fmt.Errorf("%.60q is outside quotes and is not a JSON value", field)
		}
		return append(text, field...)
	})
	if err != nil {
		return dst, err
	}
	if misfit != nil {
		return dst, misfit
	}
	line := bytes.NewBuffer(dst)
	if err := json.Compact(line, text); err != nil {
		return dst, fmt.Errorf("not JSON: %w", err)
	}
	return line.Bytes(), nil
}
