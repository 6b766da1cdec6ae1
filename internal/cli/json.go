package cli

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/sluice/sluice/internal/cli/screen"
)

// printJSON writes v indented, and printJSONLine on one line.
func printJSON(w io.Writer, v any) error     { return writeJSON(w, v, "  ") }
func printJSONLine(w io.Writer, v any) error { return writeJSON(w, v, "") }

// writeJSON writes JSON that cannot steer a terminal.
func writeJSON(w io.Writer, v any, indent string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	_, err := io.WriteString(w, screen.SafeJSON(text.Bytes()))
	return err
}
