// Package textfile reads the files that people write (configs, patterns, dictionaries) the same
// however their editor saved them.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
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
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		order = binary.BigEndian
	}
	text := string(data)
	if order != nil {
		if len(data)%2 != 0 {
			return "", errors.New("the file starts as UTF-16 but has an odd number of bytes")
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		text = string(utf16.Decode(units))
	}
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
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
			return &EncodingError{line, column, "the file holds a NUL byte: it is binary, or UTF-16 without a byte-order mark; save it as UTF-8"}
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD"):
			return &EncodingError{line, column, fmt.Sprintf("the byte 0x%02X is not UTF-8, so the file may be Latin-1 or Windows-1252; save it as UTF-8", text[i])}
		case r == '\n':
			line, column = line+1, 0
		}
		column++
	}
	return nil
}
