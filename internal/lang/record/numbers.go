package record

import (
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
)

// BeforeUnderscore prepares text for event.ToInt and event.ToFloat, which as in Ruby read on past
// an underscore. In Fluent Bit a number ends there.
func BeforeUnderscore(text string) string {
	text, _, _ = strings.Cut(text, "_")
	return text
}

// LeadingHex returns the hexadecimal number that text starts with, and whether there is one.
func LeadingHex(text string) (event.Value, bool) {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
	digits = strings.TrimSuffix(digits, strings.TrimLeft(digits, "0123456789abcdef"))
	n, err := strconv.ParseUint(digits, 16, 64)
	return event.ToInt(strconv.FormatUint(n, 10)), err == nil
}
