// Package screen makes text fit for a terminal: harmless, measured and coloured.
package screen

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Safe spells out as Go escapes all that could steer a terminal or hide text: control and format
// characters, and bytes that are not UTF-8.
func Safe(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if piece := text[:size]; unicode.IsPrint(r) && (r != utf8.RuneError || size > 1) {
			out.WriteString(piece)
		} else {
			quoted := strconv.Quote(piece)
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return out.String()
}

// SafeJSON is Safe for JSON. The result has the same value, and keeps the line breaks between tokens.
func SafeJSON(text []byte) string {
	var out strings.Builder
	for _, r := range string(text) {
		if unicode.IsPrint(r) || r == '\n' {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

func cells(r rune) int {
	if unicode.In(r, unicode.Mn, unicode.Me) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// Width returns the columns that safe text takes.
func Width(text string) (n int) {
	for _, r := range text {
		n += cells(r)
	}
	return n
}

// Head returns safe text, or if it is wider than columns, its start and an ellipsis.
func Head(text string, columns int) string {
	if Width(text) <= columns {
		return text
	}
	for i, r := range text {
		columns -= cells(r)
		if columns < 1 {
			return text[:i] + "…"
		}
	}
	return text
}

// Tail is Head for the end of the text.
func Tail(text string, columns int) string {
	if Width(text) <= columns {
		return text
	}
	for i := len(text); i > 0; {
		r, size := utf8.DecodeLastRuneInString(text[:i])
		columns -= cells(r)
		if columns < 1 {
			return "…" + text[i:]
		}
		i -= size
	}
	return text
}

// Pad returns safe text cut or filled to the given columns.
func Pad(text string, columns int) string {
	text = Head(text, columns)
	return text + strings.Repeat(" ", max(0, columns-Width(text)))
}

// Wrap breaks safe text at spaces into lines of at most the given columns, but for longer words.
func Wrap(text string, columns int) (lines []string) {
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && Width(lines[last])+1+Width(word) <= columns {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// Style is the parameter of an ANSI graphic rendition. The empty one is plain.
type Style string

// The styles.
const (
	Bold    Style = "1"
	Dim     Style = "2"
	Inverse Style = "7"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
)

// Colour says whether styles are shown.
type Colour bool

// Paint returns text in the style, or as it is if colour is off.
func (c Colour) Paint(style Style, text string) string {
	if !c || style == "" || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}
