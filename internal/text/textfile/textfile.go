// Package textfile reads the files that people write (configs, patterns, dictionaries) the same
// however their editor saved them.
package textfile

import (
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns the text of a file, as Decode does.
func Read(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, err := Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// EncodingError is the place at which a file stops being UTF-8 text.
type EncodingError struct {
	Line, Column int
	Reason       string
}

func (e *EncodingError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Reason)
}

// Decode returns data as UTF-8 with no byte-order mark and with \n for every line ending. It
// reads UTF-8, and UTF-16 with a byte-order mark. With an *EncodingError it still returns the
// text, so that the line can be shown.
func Decode(data []byte) (string, error) {
	// Without a mark the bytes pass unchanged, so that validate can name the first wrong one.
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return "", err
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	return text, validate(text)
}

func validate(text string) error {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return nil
	}
	line, column := 1, 1
	for i, r := range text {
		switch {
		case r == 0:
			return &EncodingError{line, column, "the file holds a NUL byte: it is binary, UTF-32, or UTF-16 without a byte-order mark; save it as UTF-8"}
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD"):
			return &EncodingError{line, column, fmt.Sprintf("the byte 0x%02X is not UTF-8, so the file may be Latin-1 or Windows-1252; save it as UTF-8", text[i])}
		case r == '\n':
			line, column = line+1, 0
		}
		column++
	}
	return nil
}
