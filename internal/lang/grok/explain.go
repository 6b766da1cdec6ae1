package grok

import (
	"cmp"
	"sort"
	"strings"
	"time"
	"unicode/utf8"
)

// Progress is how far a pattern got on a text that it does not match.
type Progress struct {
	// Matched is the length of the start of the pattern that matches.
	Matched int
	// Stuck is the piece that does not, and Within names the patterns, outermost first, in whose
	// definitions that piece lies.
	Stuck  string
	Within []string
	// Start and End are the stretch of the text that was matched before the piece.
	Start, End int
}

const (
	explainTimeout = 100 * time.Millisecond
	// explainDepth keeps to the levels that say what a log format expects, above single characters.
	explainDepth = 3
)

// Explain finds the longest start of the pattern that matches text. Where the piece after it is
// a pattern made of other named patterns, it looks inside.
func (l *Library) Explain(pattern, text string) Progress {
	var p Progress
	for prefix := ""; ; {
		cuts := pieceBounds(pattern)
		n := sort.Search(len(cuts)-1, func(i int) bool {
			_, _, ok := l.span(prefix+pattern[:cuts[i+1]], text)
			return !ok
		})
		n = min(n, len(cuts)-2)
		if n < 0 {
			return p
		}
		if prefix += pattern[:cuts[n]]; p.Within == nil {
			p.Matched = cuts[n]
		}
		p.Start, p.End, _ = l.span(prefix, text)
		p.Stuck = pattern[cuts[n]:cuts[n+1]]
		name, body := l.definitionOf(p.Stuck)
		if strings.Count(body, "%{") < 2 || len(pieceBounds(body)) <= 2 || len(p.Within) == explainDepth {
			return p
		}
		pattern, p.Within = body, append(p.Within, name)
	}
}

// definitionOf returns the name of a piece that is one reference, and its text beyond any aliases.
func (l *Library) definitionOf(piece string) (name, text string) {
	const mostAliases = 8
	for range mostAliases {
		r, found := nextReference(piece, 0)
		if !found || r.start > 0 || r.end < len(piece) {
			break
		}
		body, _ := (&expander{library: l}).lookup(r.name, origin{})
		name, text, piece = cmp.Or(name, r.name), body.text, body.text
	}
	return name, text
}

func (l *Library) span(pattern, text string) (start, end int, ok bool) {
	compiled, _ := l.Compile(pattern, true)
	if compiled == nil {
		return 0, 0, false
	}
	m := compiled.Regexp.NewMatcher()
	m.SetTimeout(explainTimeout)
	if found, _ := m.Find(text, 0); !found { // a timeout is no match
		return 0, 0, false
	}
	start, end = m.Group(0)
	return start, end, true
}

// pieceBounds cuts a pattern into references, groups, classes, escapes and characters, each with
// its repeat. A pattern that is a list of alternatives is one piece.
func pieceBounds(pattern string) []int {
	cuts := []int{0}
	for at := 0; at < len(pattern); cuts = append(cuts, at) {
		if pattern[at] == '|' {
			return []int{0, len(pattern)}
		}
		for at = skipAtom(pattern, at); at < len(pattern); at++ {
			if pattern[at] == '{' {
				end := skip(pattern, at+1, func(c byte) bool { return c == ',' || '0' <= c && c <= '9' })
				if end == at+1 || !strings.HasPrefix(pattern[end:], "}") {
					break
				}
				at = end
			} else if strings.IndexByte("?*+", pattern[at]) < 0 {
				break
			}
		}
	}
	return cuts
}

func skipAtom(pattern string, at int) int {
	groups, classes := 0, 0
	for at < len(pattern) {
		_, size := utf8.DecodeRuneInString(pattern[at:])
		switch c := pattern[at]; {
		case c == '%' && strings.HasPrefix(pattern[at:], "%{"):
			if r, ok := nextReference(pattern, at); ok && r.start == at {
				size = r.end - at
			}
		case c == '\\':
			size = escapeLength(pattern[at:])
		case c == '[':
			classes++
		case c == ']' && classes > 0:
			classes--
		case c == '(' && classes == 0:
			groups++
		case c == ')' && classes == 0:
			groups--
		}
		if at += size; groups <= 0 && classes == 0 {
			break
		}
	}
	return at
}

// escapeLength measures the escape that s starts with.
func escapeLength(s string) int {
	if len(s) < 3 {
		return len(s)
	}
	if strings.IndexByte("pPkg", s[1]) >= 0 && (s[2] == '{' || s[2] == '<') {
		return max(strings.IndexAny(s, "}>")+1, 2)
	}
	if digits, ok := map[byte]int{'x': 2, 'u': 4, '0': 2}[s[1]]; ok {
		return min(skip(s, 2, func(c byte) bool { return strings.IndexByte("0123456789abcdefABCDEF", c) >= 0 }), 2+digits)
	}
	_, size := utf8.DecodeRuneInString(s[1:])
	return 1 + size
}
