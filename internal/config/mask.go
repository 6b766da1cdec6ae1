package config

import (
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/cond"
)

// masked stands for one hidden character. It is a noncharacter, which no text should hold.
const masked = '\uFDD0'

// mask hides what looks like a secret, in either syntax and however broken, character for
// character so that lines and columns stay as they are. It errs towards hiding.
func mask(text string) string {
	var out strings.Builder
	shown := 0
	for at := 0; at < len(text); {
		var start, end int
		n := nameLen(text[at:])
		after := text[at+n:]
		switch {
		case n == 0:
			n = 1
		case strings.HasPrefix(after, "://"):
			start, end = userInfo(after)
		case graph.SecretName(text[at : at+n]):
			start, end = secretValue(after, text[:at])
		}
		at += n
		if start == end || isVariable(text[at+start:at+end]) {
			continue
		}
		out.WriteString(text[shown : at+start])
		out.WriteString(strings.Map(func(r rune) rune {
			if r == '\n' {
				return r
			}
			return masked
		}, text[at+start:at+end]))
		at += end
		shown = at
	}
	return out.String() + text[shown:]
}

func nameLen(text string) int {
	n := cond.WordLen(text)
	for n > 0 && n < len(text) && text[n] == '-' {
		n += 1 + cond.WordLen(text[n+1:])
	}
	return n
}

// isVariable reports whether a value is just ${NAME}, which gives nothing away.
func isVariable(value string) bool {
	name, ok := strings.CutPrefix(value, "${")
	return ok && name[cond.WordLen(name):] == "}"
}

// until returns the offset of the first of chars in text, from start on, or the end of text.
func until(text string, start int, chars string) int {
	if n := strings.IndexAny(text[start:], chars); n >= 0 {
		return start + n
	}
	return len(text)
}

// userInfo finds the user and password in what follows a URL's scheme.
func userInfo(text string) (start, end int) {
	const longest = 2048
	text = text[:min(len(text), longest)]
	start = len("://")
	return start, max(start, strings.LastIndexByte(text[:until(text, start, " \t\n\"',")], '@'))
}

// secretValue finds the value in the text after a secret's name.
func secretValue(text, before string) (start, end int) {
	rest := text
	if strings.IndexAny(rest, `"'`) == 0 {
		rest = rest[1:]
	}
	quotedName := len(rest) < len(text)
	rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r == ' ' || r == '\t' || cond.IsOddSpace(r) })
	value := strings.TrimLeft(rest, "=>:-")
	if quotedName && value == rest {
		value = strings.TrimPrefix(rest, ",") // a flat list that stands for a hash
	}
	separated := len(value) < len(rest)
	value = strings.TrimLeftFunc(value[cond.SpaceLen(value):], func(r rune) bool { return r == ' ' || cond.IsOddSpace(r) })
	start = len(text) - len(value)
	switch {
	case value == "" || strings.HasPrefix(value, "{") || strings.HasPrefix(value, "component:"): // a block, or a vertex with such an id
		return 0, 0
	case value[0] == '"' || value[0] == '\'':
		// A stray quote does not end the secret. Without a closing quote, the rest of the line is secret.
		n := cond.QuotedLen(value)
		if n == 0 || n < len(value) && strings.IndexByte(" \t\n,]}", value[n]) < 0 {
			return start + 1, until(text, start, "\n")
		}
		return start + 1, start + n - 1
	case !separated:
		return 0, 0
	case value[0] == '|' || value[0] == '>':
		return start, blockEnd(text, start, len(before)-strings.LastIndexByte(before, '\n')-1)
	case value[0] == '[':
		return start + 1, until(text, start, "]")
	case strings.HasPrefix(value, "${"):
		return start, min(len(text), until(text, start, "}\n")+1)
	}
	return start, until(text, start, "\n")
}

// blockEnd returns the end of a YAML block scalar whose key has the given indentation.
func blockEnd(text string, start, indent int) int {
	end := until(text, start, "\n")
	for end < len(text) {
		next := until(text, end+1, "\n")
		line := text[end+1 : next]
		if body := strings.TrimLeft(line, " \t"); body != "" && len(line)-len(body) <= indent {
			break
		}
		end = next
	}
	return end
}
