package grok

import "strings"

// reference is one %{NAME:field:type=definition} in a pattern.
type reference struct {
	start, end int    // of the whole reference
	name       string // NAME
	label      string // NAME:field:type, or as much of it as was written
	// definition is the text after "=", which starts at definitionAt.
	definition   string
	definitionAt int
	// ignored is whatever else stands before the closing brace.
	ignored string
}

// Logstash's names are of the range A-z, which takes in [ \ ] ^ _ and the backquote.
func isNameByte(c byte) bool { return 'A' <= c && c <= 'z' || '0' <= c && c <= '9' }

func isFieldByte(c byte) bool { return isNameByte(c) || strings.IndexByte("@:.-", c) >= 0 }

func skip(text string, at int, accept func(byte) bool) int {
	for at < len(text) && accept(text[at]) {
		at++
	}
	return at
}

// nextReference finds the first reference at or after from. A "%{" that has no name or is never
// closed is ordinary text.
func nextReference(text string, from int) (reference, bool) {
	for {
		i := strings.Index(text[from:], "%{")
		if i < 0 {
			return reference{}, false
		}
		from += i + 2
		if from < len(text) && isNameByte(text[from]) {
			return readReference(text, from)
		}
	}
}

func readReference(text string, nameAt int) (reference, bool) {
	at := skip(text, nameAt, isNameByte)
	r := reference{start: nameAt - 2, name: text[nameAt:at]}
	if at+1 < len(text) && text[at] == ':' && isFieldByte(text[at+1]) {
		at = skip(text, at, isFieldByte)
	}
	r.label = text[nameAt:at]
	rest := text[at:]
	if strings.HasPrefix(rest, "=") {
		if n := closingBrace(rest); n > 1 {
			r.definition, r.definitionAt, r.end = rest[1:n], at+1, at+n+1
			return r, true
		}
	}
	var closed bool
	r.ignored, _, closed = strings.Cut(rest, "}")
	r.end = at + len(r.ignored) + 1
	return r, closed
}

// closingBrace returns the offset of the first "}" that is neither escaped nor paired, or -1.
func closingBrace(text string) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '{':
			depth++
		case '}':
			if depth == 0 {
				return i
			}
			depth--
		}
	}
	return -1
}
