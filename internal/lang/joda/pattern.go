// Package joda reads and writes dates with the pattern letters of Joda-Time, and writes them
// with those of java.time. Logstash configs use both, and results equal Java's, quirks included.
package joda

import (
	"errors"
	"fmt"
	"strings"
)

const jodaLetters = "GCYxweEyDMdaKhHkmsSzZ"

// A token is a run of one pattern letter, or literal text when letter is 0.
type token struct {
	letter byte
	count  int
	text   string
}

// numeric reports whether the token reads digits, which limits the width of a year before it.
func (t token) numeric() bool {
	return strings.IndexByte("CxyYdhHmsSeDwkK", t.letter) >= 0 || t.letter == 'M' && t.count <= 2
}

// Pattern is a compiled Joda-Time pattern. It is safe for concurrent use.
type Pattern struct {
	source string
	tokens []token
}

// Compile reads a Joda-Time pattern such as "dd/MMM/yyyy:HH:mm:ss Z".
// The error names the first letter that means nothing.
func Compile(pattern string) (*Pattern, error) {
	p := &Pattern{source: pattern}
	empty := true
	for i := 0; i < len(pattern); {
		c := pattern[i]
		if !isLetter(c) {
			var text string
			text, i = scanLiteral(pattern, i)
			p.tokens = append(p.tokens, token{text: text})
			empty = empty && text == ""
			continue
		}
		n := runLength(pattern, i)
		if strings.IndexByte(jodaLetters, c) < 0 {
			return nil, fmt.Errorf("date pattern %q: %q is not a Joda-Time field; %s", pattern, pattern[i:i+n], hintFor(c))
		}
		p.tokens = append(p.tokens, token{letter: c, count: n})
		empty = false
		i += n
	}
	if empty {
		return nil, errors.New("the date pattern is empty")
	}
	return p, nil
}

func hintFor(letter byte) string {
	switch letter {
	case 'X':
		return "write Z or ZZ for a zone offset"
	case 'V':
		return "write ZZZ for a zone id"
	case 'u':
		return "write yyyy for the year"
	}
	return fmt.Sprintf("put literal letters in single quotes, as in '%c'", letter)
}

// scanLiteral reads up to the next unquoted letter. A quote left open runs to the end.
func scanLiteral(pattern string, i int) (text string, next int) {
	var b strings.Builder
	for quoted := false; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case strings.HasPrefix(pattern[i:], "''"):
			b.WriteByte(c)
			i++
		case c == '\'':
			quoted = !quoted
		case !quoted && isLetter(c):
			return b.String(), i
		default:
			b.WriteByte(c)
		}
	}
	return b.String(), i
}

func runLength(s string, i int) int {
	n := 1
	for i+n < len(s) && s[i+n] == s[i] {
		n++
	}
	return n
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func isDigit(c byte) bool { return c-'0' < 10 }
