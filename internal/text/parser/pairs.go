package parser

import (
	"strings"

	"github.com/sluice/sluice/event"
)

// wordLen returns the length of the logfmt key or bare value that text starts with.
func wordLen(text string) int {
	for i, c := range []byte(text) {
		if c <= ' ' || c == '=' || c == '"' {
			return i
		}
	}
	return len(text)
}

// readLogfmt reads key=value pairs. A key with no value is true, or empty text if the parser has types.
// As in Fluent Bit, a parser with types also leaves escapes as they are.
func readLogfmt(a *event.Arena, text string, bareKeys, typed bool) *event.Object {
	fields := a.Object(8)
	for text != "" {
		n := wordLen(text)
		if n == 0 {
			text = text[1:]
			continue
		}
		key := text[:n]
		rest, hasValue := strings.CutPrefix(text[n:], "=")
		if !hasValue && !bareKeys {
			return nil
		}
		var value event.Value
		switch n = wordLen(rest); {
		case hasValue && strings.HasPrefix(rest, `"`):
			var inside string
			inside, text = quoted(rest[1:])
			if !typed {
				inside = unescapeUTF8(a, inside)
			}
			value = event.String(inside)
		case n > 0 || typed:
			value, text = event.String(rest[:n]), rest[n:]
		default:
			value, text = event.Bool(true), rest
		}
		fields.Set(a, key, value)
	}
	return orNil(fields)
}

// quoted reads up to a closing quote, or else to the end.
func quoted(text string) (inside, rest string) {
	end := 0
	for end < len(text) && text[end] != '"' {
		if text[end] == '\\' {
			end++
		}
		end++
	}
	return text[:min(end, len(text))], text[min(end+1, len(text)):]
}

// readLTSV reads label:value pairs between tabs. A text with anything else in it is not parsed, so
// that none of it is lost.
func readLTSV(a *event.Arena, text string) *event.Object {
	fields := a.Object(8)
	for pair := range strings.SplitSeq(strings.TrimRight(text, "\t\r\n"), "\t") {
		label, value, found := strings.Cut(pair, ":")
		if !found || label == "" || strings.ContainsFunc(label, isNotInLabel) {
			return nil
		}
		fields.Set(a, label, event.String(value))
	}
	return orNil(fields)
}

func isNotInLabel(r rune) bool {
	return (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9') && r != '_' && r != '.' && r != '-'
}

func orNil(fields *event.Object) *event.Object {
	if fields.Len() == 0 {
		return nil
	}
	return fields
}
