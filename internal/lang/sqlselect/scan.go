package sqlselect

import (
	"fmt"
	"strings"
	"unicode"
)

// scanner reads the tokens of a query. After its first error there are no more of them.
type scanner struct {
	tokens []string
	err    error
}

func newScanner(text string) scanner {
	var s scanner
	for text = strings.TrimSpace(text); text != ""; {
		n := tokenLen(text)
		if n < 0 {
			s.failf("%.20s is never closed", text)
			break
		}
		if !strings.HasPrefix(text, "--") && !strings.HasPrefix(text, "/*") {
			s.tokens = append(s.tokens, text[:n])
		}
		text = strings.TrimSpace(text[n:])
	}
	return s
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// tokenLen returns the length of the token or comment that text starts with, or -1 if it has no end.
func tokenLen(text string) int {
	switch c := text[0]; {
	case c == '\'' || c == '"':
		for i := 1; i < len(text); i++ {
			if text[i] != c {
				continue
			}
			if i+1 == len(text) || text[i+1] != c {
				return i + 1
			}
			i++ // two quotes stand for one
		}
		return -1
	case strings.HasPrefix(text, "--"):
		return strings.Index(text+"\n", "\n")
	case strings.HasPrefix(text, "/*"):
		if end := strings.Index(text[2:], "*/"); end >= 0 {
			return end + len("/**/")
		}
		return -1
	case c >= '0' && c <= '9':
		return len(text) - len(strings.TrimLeft(text, ".0123456789"))
	case c == ':':
		return len(text) - len(strings.TrimLeftFunc(text[1:], inWord))
	}
	for _, operator := range []string{"<>", "<=", ">=", "!=", "||"} {
		if strings.HasPrefix(text, operator) {
			return len(operator)
		}
	}
	return max(len(text)-len(strings.TrimLeftFunc(text, inWord)), 1)
}

func unquote(token string) string {
	quote := token[:1]
	return strings.ReplaceAll(token[1:len(token)-1], quote+quote, quote)
}

func (s *scanner) failf(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
	s.tokens = nil
}

// peek returns the next token, or "" at the end.
func (s *scanner) peek() string {
	if len(s.tokens) == 0 {
		return ""
	}
	return s.tokens[0]
}

func (s *scanner) next() string {
	token := s.peek()
	s.tokens = s.tokens[min(1, len(s.tokens)):]
	return token
}

// take passes the next token if it is one of the words, and reports whether it was.
func (s *scanner) take(words ...string) bool {
	for _, word := range words {
		if strings.EqualFold(s.peek(), word) {
			s.next()
			return true
		}
	}
	return false
}

func (s *scanner) expect(words ...string) {
	if !s.take(words...) {
		s.unexpected(words[0])
	}
}

func (s *scanner) unexpected(wanted string) {
	if s.peek() == "" {
		s.failf("it ends where %s should follow", wanted)
	} else {
		s.failf("%s is not supported where %s should follow", s.peek(), wanted)
	}
}

const reserved = " select distinct from where and or not in is like between order by asc desc fetch offset limit as null " +
	"join inner left right cross on group having union case "

// atName reports whether the next token is the name of a table or a column.
func (s *scanner) atName() bool {
	token := s.peek()
	if token == "" || token[0] == '"' {
		return token != ""
	}
	return !unicode.IsDigit(rune(token[0])) && strings.TrimFunc(token, inWord) == "" && !strings.Contains(reserved, " "+strings.ToLower(token)+" ")
}

// name returns the next name, in lower case.
func (s *scanner) name() string {
	if !s.atName() {
		s.unexpected("a name")
		return ""
	}
	token := s.next()
	if token[0] == '"' {
		token = unquote(token)
	}
	return strings.ToLower(token)
}

// alias returns the name that follows, with or without AS, or "".
func (s *scanner) alias() string {
	if s.take("AS") || s.atName() {
		return s.name()
	}
	return ""
}
