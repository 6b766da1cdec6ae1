package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// scanner is a place in the source. Ruby's tokens depend on the grammar, so the parser reads the
// text itself, with these helpers.
type scanner struct {
	src string
	i   int
	// resume maps the end of a line that opens here documents to the place after their bodies.
	resume map[int]int
}

func lacks(at int, what string) { panic(&Error{Offset: at, Lacks: what}) }

func malformed(at int, format string, args ...any) {
	panic(&Error{Offset: at, Message: fmt.Sprintf(format, args...)})
}

func (s *scanner) unexpected(wanted string) {
	if s.i >= len(s.src) {
		malformed(s.i, "expected %s, but the code ends here", wanted)
	}
	found := s.word()
	if found == "" {
		r, _ := utf8.DecodeRuneInString(s.src[s.i:])
		found = string(r)
	}
	malformed(s.i, "expected %s, not %q", wanted, found)
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 || c == '_' || c >= utf8.RuneSelf }
func isWord(c byte) bool   { return isLetter(c) || isDigit(c) }
func isSpace(c byte) bool  { return c == ' ' || '\t' <= c && c <= '\r' }

func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

func isKeyword(word string) bool {
	switch word {
	case "alias", "and", "begin", "BEGIN", "break", "case", "class", "def", "defined?", "do", "else", "elsif", "end", "END", "ensure",
		"false", "for", "if", "in", "module", "next", "nil", "not", "or", "redo", "rescue", "retry", "return", "self", "super", "then",
		"true", "undef", "unless", "until", "when", "while", "yield":
		return true
	}
	return false
}

// peek returns the byte n places ahead, or 0 outside the source.
func (s *scanner) peek(n int) byte {
	if uint(s.i+n) < uint(len(s.src)) {
		return s.src[s.i+n]
	}
	return 0
}

func (s *scanner) sees(text string) bool { return strings.HasPrefix(s.src[s.i:], text) }

func (s *scanner) lineEnd() int {
	if n := strings.IndexByte(s.src[s.i:], '\n'); n >= 0 {
		return s.i + n
	}
	return len(s.src)
}

// skip passes blanks and a comment, but not the end of the line.
func (s *scanner) skip() {
	for {
		switch c := s.peek(0); {
		case c != '\n' && isSpace(c):
			s.i++
		case c == '\\' && s.peek(1) == '\n':
			s.i++
			s.newline()
		case c == '#':
			s.i = s.lineEnd()
		case c == '=' && (s.i == 0 || s.peek(-1) == '\n') && s.sees("=begin"):
			n := strings.Index(s.src[s.i:], "\n=end")
			if n < 0 {
				malformed(s.i, "this =begin is never closed")
			}
			s.i += n + 1
			s.i = s.lineEnd()
		case c == '\\' && s.sees("\\\r\n"):
			s.i += len("\\\r")
			s.newline()
		default:
			return
		}
	}
}

func (s *scanner) newline() {
	if after, ok := s.resume[s.i]; ok {
		s.i = after
	} else {
		s.i++
	}
}

func (s *scanner) skipLines() {
	for s.skip(); s.peek(0) == '\n'; s.skip() {
		s.newline()
	}
}

// skipSeparators passes line ends and semicolons, and reports whether there was one.
func (s *scanner) skipSeparators() (found bool) {
	for s.skip(); s.peek(0) == '\n' || s.peek(0) == ';'; s.skip() {
		s.newline()
		found = true
	}
	return found
}

// name returns the letters and digits that start n places ahead.
func (s *scanner) name(n int) string {
	end := n
	for isWord(s.peek(end)) {
		end++
	}
	if end == n {
		return ""
	}
	return s.src[s.i+n : s.i+end]
}

// word returns the identifier that comes next, with its ? or !, and does not pass it.
func (s *scanner) word() string {
	if !isLetter(s.peek(0)) {
		return ""
	}
	n := len(s.name(0))
	if oneOf(s.peek(n), "?!") && (s.peek(n+1) != '=' || oneOf(s.peek(n+2), "=~>")) {
		n++
	}
	return s.src[s.i : s.i+n]
}

// label returns the name of the `name:` that comes next, or "".
func (s *scanner) label() string {
	word := s.word()
	if word != "" && s.peek(len(word)) == ':' && s.peek(len(word)+1) != ':' {
		return word
	}
	return ""
}

// take passes the punctuation or the keyword if it comes next on the line.
func (s *scanner) take(text string) bool {
	s.skip()
	if !s.sees(text) || isLetter(text[0]) && s.word() != text {
		return false
	}
	s.i += len(text)
	return true
}

func (s *scanner) expect(text string) {
	s.skipLines()
	if !s.take(text) {
		s.unexpected("`" + text + "`")
	}
}

// operator returns the operator that comes next, with the = of an assignment, and does not pass it.
func (s *scanner) operator() string {
	for _, op := range [...]string{"**=", "<<=", ">>=", "&&=", "||=", "<=>", "===", "...", "**", "<<", ">>", "&&", "||", "==", "!=", "=~", "!~",
		"<=", ">=", "=>", "..", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^=", "&."} {
		if s.sees(op) {
			return op
		}
	}
	if oneOf(s.peek(0), "+-*/%<>&|^=!~") {
		return s.src[s.i : s.i+1]
	}
	return ""
}

// methodName passes the name of a method, which may be an operator.
func (s *scanner) methodName() string {
	name := s.word()
	for _, op := range [...]string{"[]=", "[]", "+@", "-@", "<=>", "===", "==", "=~", "!=", "!~", "<<", ">>", "<=", ">=", "**",
		"+", "-", "*", "/", "%", "<", ">", "&", "|", "^", "!", "~"} {
		if name == "" && s.sees(op) {
			name = op
		}
	}
	if name == "" {
		s.unexpected("the name of a method")
	}
	s.i += len(name)
	return name
}

// atEnd reports whether what comes next closes a list of statements.
func (s *scanner) atEnd() bool {
	switch s.word() {
	case "end", "else", "elsif", "when", "in", "rescue", "ensure":
		return true
	}
	return s.i >= len(s.src) || oneOf(s.peek(0), ")}]")
}

// startsValue reports whether an operand comes next on the line.
func (s *scanner) startsValue() bool {
	s.skip()
	switch s.word() {
	case "if", "unless", "while", "until", "and", "or", "then", "do":
		return s.label() != ""
	}
	if s.peek(0) == ':' {
		return !isSpace(s.peek(1))
	}
	return s.label() != "" || !s.atEnd() && !oneOf(s.peek(0), "\n;,.=?|>^")
}

// startsArgument reports whether arguments without parentheses follow the name that was just passed.
func (s *scanner) startsArgument() bool {
	start := s.i
	defer func() { s.i = start }()
	if !s.startsValue() {
		return false
	}
	op := s.operator()
	switch {
	case s.i == start:
		return oneOf(s.peek(0), `"'@$`) || s.peek(-1) == '?' && (isWord(s.peek(0)) || s.peek(0) == ':')
	case s.peek(0) == '{':
		return false
	case op == "" || op == "!" || op == "~":
		return true
	case op == "<<":
		return s.startsHereDocument()
	case op == "**" || len(op) == 1 && op != "<":
		return !isSpace(s.peek(len(op)))
	}
	return false
}

func (s *scanner) startsHereDocument() bool {
	n := 2
	if oneOf(s.peek(n), "~-") {
		n++
	}
	return s.sees("<<") && (isLetter(s.peek(n)) || oneOf(s.peek(n), `"'`))
}
