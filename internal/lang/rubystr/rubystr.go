// Package rubystr holds the methods of Ruby's String on which the results of Logstash's filters
// depend. Each returns its argument, or a part of it, where it can, and otherwise allocates from
// the arena, which may be nil.
package rubystr

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/sluice/sluice/event"
)

// IsSpace reports whether c is ASCII white space.
func IsSpace[C byte | rune](c C) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// Strip removes ASCII white space and NUL from both ends.
func Strip(s string) string {
	for s != "" && (s[0] == 0 || IsSpace(s[0])) {
		s = s[1:]
	}
	for n := len(s) - 1; n >= 0 && (s[n] == 0 || IsSpace(s[n])); n-- {
		s = s[:n]
	}
	return s
}

// Upcase uses Unicode's full mapping, in which ß becomes SS.
func Upcase(a *event.Arena, s string) string {
	if out, ok := flipASCII(a, s, 'a', 'a'); ok {
		return out
	}
	return cases.Upper(language.Und).String(s)
}

// Downcase uses Unicode's full mapping, without the rule for a final sigma.
func Downcase(a *event.Arena, s string) string {
	if out, ok := flipASCII(a, s, 'A', 'A'); ok {
		return out
	}
	return strings.Map(unicode.ToLower, strings.ReplaceAll(s, "İ", "i\u0307"))
}

// Capitalize puts the first character in title case and the rest in lower case.
func Capitalize(a *event.Arena, s string) string {
	if out, ok := flipASCII(a, s, 'a', 'A'); ok {
		return out
	}
	_, size := utf8.DecodeRuneInString(s)
	return cases.Title(language.Und).String(s[:size]) + Downcase(a, s[size:])
}

// flipASCII changes the case of the first byte if it is in the alphabet that starts at first, and
// of the others if they are in the one that starts at rest. It reports false unless s is ASCII.
func flipASCII(a *event.Arena, s string, first, rest byte) (string, bool) {
	var stack [128]byte
	var out []byte
	alphabet := first
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return "", false
		}
		if s[i]-alphabet < 26 {
			if out == nil {
				out = append(stack[:0], s...)
			}
			out[i] ^= 0x20
		}
		alphabet = rest
	}
	if out == nil {
		return s, true
	}
	return a.Text(out), true
}

// AppendSplit appends the pieces of s between the occurrences of sep, without the empty ones at
// the end. One space stands for any run of white space, and the empty text splits characters.
func AppendSplit(dst []event.Value, s, sep string) []event.Value {
	if sep == " " {
		for word := range strings.FieldsFuncSeq(s, IsSpace) {
			dst = append(dst, event.String(word))
		}
		return dst
	}
	kept := len(dst)
	for piece := range strings.SplitSeq(s, sep) {
		dst = append(dst, event.String(piece))
		if piece != "" {
			kept = len(dst)
		}
	}
	return dst[:kept]
}
