package config

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/sluice/sluice/plugin"
)

// window is the most characters of a source line that are shown.
const window = 120

// Render writes each problem for a person to read: its place and message, its source line with a
// caret, and its hint. What looks like a secret is masked, and control characters are replaced.
func Render(w io.Writer, problems plugin.Problems, sources []Source, colour bool) {
	paint := func(code, text string) string {
		if !colour {
			return text
		}
		return "\x1b[" + code + "m" + text + "\x1b[0m"
	}
	files := map[string][]string{}
	var out strings.Builder
	for _, p := range problems {
		tint := "1;31"
		switch p.Severity {
		case plugin.SeverityWarning:
			tint = "1;33"
		case plugin.SeverityInfo:
			tint = "1;36"
		}
		if place := p.Pos.String(); place != "" {
			out.WriteString(paint("1", printable(place)+":") + " ")
		}
		fmt.Fprintf(&out, "%s %s\n", paint(tint, string(p.Severity)+":"), printable(p.Message))
		lines, known := files[p.File]
		if !known {
			lines = maskedLines(sources, p.File)
			files[p.File] = lines
		}
		if 0 < p.Line && p.Line <= len(lines) {
			number := strconv.Itoa(p.Line)
			text, lead := excerpt(lines[p.Line-1], p.Column)
			fmt.Fprintf(&out, "  %s %s\n", paint("2", number+" |"), text)
			fmt.Fprintf(&out, "  %s %s%s\n", paint("2", strings.Repeat(" ", len(number))+" |"), lead, paint(tint, "^"))
		}
		if p.Hint != "" {
			fmt.Fprintf(&out, "  %s %s\n", paint("36", "hint:"), printable(p.Hint))
		}
	}
	_, _ = io.WriteString(w, out.String()) // there is nowhere to report that errors cannot be shown
}

func maskedLines(sources []Source, name string) []string {
	for _, s := range sources {
		if s.Name == name {
			return strings.Split(mask(maskPaths(s.Text)), "\n")
		}
	}
	return nil
}

// excerpt returns the part of a masked line around a column, and the blanks that reach the column.
func excerpt(line string, column int) (text, lead string) {
	var shown []rune
	caret, n, last := -1, 0, rune(0)
	for _, r := range strings.TrimSuffix(line, "\r") {
		if r != masked {
			shown = append(shown, r)
		} else if last != masked {
			shown = append(shown, '*', '*', '*')
		}
		n, last = n+1, r
		if n == column {
			caret = len(shown) - 1
		} else if caret >= 0 && len(shown) > caret+window {
			break
		}
	}
	if caret < 0 {
		caret = len(shown)
	}
	start := max(0, min(caret-window/2, len(shown)-window))
	end := min(len(shown), start+window)
	before, text := string(shown[start:caret]), string(shown[start:end])
	if start > 0 {
		before, text = "..."+before, "..."+text
	}
	if end < len(shown) {
		text += "..."
	}
	return printable(text), blanks(before)
}

// blanks returns white space that a terminal shows as wide as text.
func blanks(text string) string {
	var out strings.Builder
	for _, r := range text {
		kind := width.LookupRune(r).Kind()
		switch {
		case r == '\t':
			out.WriteByte('\t')
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			out.WriteString("  ")
		default:
			out.WriteByte(' ')
		}
	}
	return out.String()
}

// printable keeps a config's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
