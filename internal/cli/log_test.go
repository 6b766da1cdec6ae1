package cli

import (
	"strings"
	"testing"
)

func TestTheLogCannotSteerATerminal(t *testing.T) {
	for _, format := range []string{"plain", "json"} {
		for _, control := range []string{"\x1b", "\x7f", "\u009b", "\x9b"} {
			var out strings.Builder
			newLogger(&out, "info", format).Info("a"+control, "key"+control, "value"+control)
			if line := out.String(); strings.Contains(line, control) || strings.Count(line, "\n") != 1 {
				t.Errorf("%s: %q", format, line)
			}
		}
	}
}
